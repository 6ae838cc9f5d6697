// The report is Markdown, to be pasted into an issue, with columns that also line up as plain text.
#include <ctype.h>
#include <string.h>

#include "tools/cli/selftest.h"

#define COLUMNS "| %-14s | %-30s | %-22s | %-11s | %12s |"
#define GPU_COLUMNS " %11s | %6s | %16s |"

typedef struct {
    char text[48];
} cell;

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static double number_of(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static bool flag_of(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

void selftest_print_heading(FILE *out, const json_t *findings) {
    bool on_gpu = flag_of(findings, "on_gpu"), is_quick = flag_of(findings, "quick");
    fprintf(out, "# wavetile selftest\n\n- Device: %s (%s, %.0f CUs)\n",
            text_of(findings, "device"), text_of(findings, "arch"), number_of(findings, "cus"));
    if (*text_of(findings, "hip"))
        fprintf(out, "- HIP: %s\n", text_of(findings, "hip"));
    fprintf(out, "- wavetile: %s, build %s\n", text_of(findings, "version"),
            text_of(findings, "build"));
    fprintf(out, "- Checked: %s\n",
            is_quick ? "at the sizes below, which are too small to show a kernel's speed"
            : on_gpu ? "at the sizes below, and at small ones that cut the tiles"
                     : "at small sizes that cut the tiles, and not at those below");
    if (!on_gpu)
        fputs("- No GPU was used. Every time is the simulator's prediction.\n", out);
    fprintf(out, "\n" COLUMNS, "Kernel", "Sizes", "Plan", "Result", "Simulated us");
    if (on_gpu)
        fprintf(out, GPU_COLUMNS, "Measured us", "Error", "Measured TFLOP/s");
    fprintf(out, "\n" COLUMNS, "---", "---", "---", "---", "---:");
    if (on_gpu)
        fprintf(out, GPU_COLUMNS, "---:", "---:", "---:");
    fputc('\n', out);
}

static cell figure(const char *format, bool is_known, double value) {
    cell c = {"-"};
    if (is_known)
        snprintf(c.text, sizeof c.text, format, value);
    return c;
}

void selftest_print_row(FILE *out, const json_t *findings, const json_t *kernel) {
    const json_t *plan = json_object_get(kernel, "plan");
    const json_t *measured = json_object_get(kernel, "measured");
    double us = number_of(measured, "us"), tflops = number_of(measured, "tflops");
    double predicted = number_of(json_object_get(kernel, "simulated"), "us");
    cell choice;
    snprintf(choice.text, sizeof choice.text, "%s %s", text_of(plan, "pipeline"),
             text_of(plan, "tile"));
    const char *result = text_of(kernel, "result");
    fprintf(out, COLUMNS, text_of(kernel, "name"), text_of(kernel, "sizes"), choice.text,
            strcmp(result, "failed") == 0 ? "FAILED" : result,
            figure("%.1f", predicted > 0, predicted).text);
    if (flag_of(findings, "on_gpu"))
        fprintf(out, GPU_COLUMNS, figure("%.1f", us > 0, us).text,
                figure("%+.0f%%", us > 0 && predicted > 0, 100 * (predicted / us - 1)).text,
                figure("%.1f", tflops > 0, tflops).text);
    fputc('\n', out);
}

// An indented block stays text in Markdown, whatever it holds.
static void print_block(FILE *out, const char *text) {
    fputs("\n    ", out);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c == '\n')
            fputs("\n    ", out);
        else
            fputc(iscntrl(*c) && *c != '\t' ? '?' : *c, out);
    }
    fputc('\n', out);
}

static void print_failures(FILE *out, const json_t *kernel) {
    size_t i = 0;
    const json_t *failure = NULL;
    json_array_foreach(json_object_get(kernel, "failures"), i, failure) {
        fprintf(out, "\n## %s failed\n", text_of(kernel, "name"));
        print_block(out, text_of(failure, "command"));
        print_block(out, text_of(failure, "error"));
    }
}

// A check that could hardly have failed says so.
static void print_doubts(FILE *out, const json_t *kernel) {
    size_t i = 0, k = 0;
    const json_t *run = NULL, *check = NULL;
    json_array_foreach(json_object_get(kernel, "checked"), i, run) {
        json_array_foreach(json_object_get(run, "checks"), k, check) {
            if (json_array_size(json_object_get(check, "unchecked_outputs")) ||
                json_array_size(json_object_get(check, "weak_outputs")))
                fprintf(out, "- The check of %s on %s inputs at %s says little of an output.\n",
                        text_of(kernel, "name"), text_of(check, "inputs"), text_of(run, "sizes"));
        }
    }
}

static int count_results(const json_t *kernels, const char *result) {
    int count = 0;
    for (size_t i = 0; i < json_array_size(kernels); i++)
        count += strcmp(text_of(json_array_get(kernels, i), "result"), result) == 0;
    return count;
}

static void print_model(FILE *out, const json_t *findings) {
    const json_t *kernels = json_object_get(findings, "kernels"), *simulated = NULL;
    for (size_t i = 0; i < json_array_size(kernels) && !json_is_object(simulated); i++)
        simulated = json_object_get(json_array_get(kernels, i), "simulated");
    if (!json_is_object(simulated))
        return;
    if (json_is_number(json_object_get(findings, "median_error")))
        fprintf(out,
                "- Error is simulated over measured time, less 1. Its median size is %.0f%%.\n",
                100 * number_of(findings, "median_error"));
    double expected = number_of(simulated, "model_median_error");
    fprintf(out, "- The timing model is %s. ", text_of(simulated, "model"));
    if (expected > 0)
        fprintf(out, "Its calibration for this device has a median error of %.0f%%.\n",
                100 * expected);
    else
        fputs("It has no calibration for this device.\n", out);
}

void selftest_print_ending(FILE *out, const json_t *findings) {
    const json_t *kernels = json_object_get(findings, "kernels");
    fprintf(out, "\n- %d passed, %d failed", count_results(kernels, "passed"),
            count_results(kernels, "failed"));
    if (count_results(kernels, "unsupported"))
        fprintf(out, ", %d unsupported on this target", count_results(kernels, "unsupported"));
    fputs(".\n", out);
    if (!flag_of(findings, "finished"))
        fprintf(out, "- The test has not finished: these are %zu of %.0f kernels.\n",
                json_array_size(kernels), number_of(findings, "chosen"));
    if (*text_of(findings, "compiler"))
        fprintf(out, "- Compiler: %s\n", text_of(findings, "compiler"));
    print_model(out, findings);
    for (size_t i = 0; i < json_array_size(kernels); i++)
        print_doubts(out, json_array_get(kernels, i));
    for (size_t i = 0; i < json_array_size(kernels); i++)
        print_failures(out, json_array_get(kernels, i));
}

bool selftest_write_report(FILE *out, const void *findings) {
    const json_t *kernels = json_object_get(findings, "kernels");
    selftest_print_heading(out, findings);
    for (size_t i = 0; i < json_array_size(kernels); i++)
        selftest_print_row(out, findings, json_array_get(kernels, i));
    selftest_print_ending(out, findings);
    return !ferror(out);
}
