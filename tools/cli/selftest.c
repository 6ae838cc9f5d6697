// wavetile selftest: puts each case through `run` and `bench`, with one plan for all its steps.
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "gen/text.h"
#include "tools/cli/describe.h"
#include "tools/cli/files.h"
#include "tools/cli/report.h"
#include "tools/cli/selftest.h"

enum {
    DEFAULT_TIMEOUT = 300,
    MAX_TIMEOUT = 86400,
    MAX_CASES = 64,
    MAX_GPUS = 64,
    TEXT_BYTES = 2048
};

typedef struct {
    const cli_arguments *arguments;
    uint64_t chosen; // a bit per case
    bool is_quick;
    int64_t timeout;
    bool is_simulator;
    const wt_target *target;
    wt_device info;
    int index, cus;
    json_t *findings;
} selftest;

// One case on its way.
typedef struct {
    const selftest *test;
    const selftest_case *of;
    char spec[TEXT_BYTES]; // with the schedule that pins its plan
    json_t *kernel;        // what is found of it
} trial;

// The request

static int choose_case(const char *name, size_t length, uint64_t *chosen) {
    char names[TEXT_BYTES] = "";
    for (int i = 0; selftest_cases[i].name; i++) {
        const char *known = selftest_cases[i].name;
        if (strlen(known) == length && strncasecmp(known, name, length) == 0) {
            *chosen |= 1ULL << i;
            return CLI_OK;
        }
        wt_append(names, sizeof names, ", ", "%s", known);
    }
    return CLI_REFUSE("--only names no kernel '%.*s'; they are %s", (int)length, name, names);
}

static int choose_cases(const cli_arguments *arguments, uint64_t *chosen) {
    for (int i = 0; i < arguments->given_count; i++) {
        if (strcmp(arguments->given[i].option->name, "only") != 0)
            continue;
        for (const char *name = arguments->given[i].value; name;) {
            name += strspn(name, " ");
            const char *comma = strchr(name, ',');
            if (choose_case(name, strcspn(name, ","), chosen))
                return CLI_BAD_REQUEST;
            name = comma ? comma + 1 : NULL;
        }
    }
    for (int i = 0; selftest_cases[i].name && !cli_value(arguments, "only"); i++)
        *chosen |= 1ULL << i;
    return CLI_OK;
}

// Unlike the other commands, it never takes the simulator unasked.
static int open_device(harness_device_request request, harness_device *device) {
    wt_error error;
    if (request.kind == HARNESS_SIMULATOR)
        return harness_device_open(&request, device, &error) ? cli_fail(&error) : CLI_OK;
    bool takes_any = request.kind == HARNESS_GPU_OR_SIMULATOR;
    request.kind = HARNESS_GPU;
    wt_status status = harness_device_open(&request, device, &error);
    // A later GPU may suit where the first does not. If none does, the first's reason stands.
    while (takes_any && status == WT_BAD_REQUEST && ++request.index < MAX_GPUS)
        if (harness_device_open(&request, device, &(wt_error){0}) == WT_OK)
            status = WT_OK;
    if (status == WT_OK && !device->sim)
        return CLI_OK;
    harness_device_close(device);
    if (status && request.arch && strcmp(request.arch, wt_targets[WT_SM_90].name) == 0)
        return CLI_REFUSE("there is no GPU to test: %s", error.message);
    return CLI_REFUSE("there is no GPU to test: %s\nWith --device sim it checks the kernels on the "
                      "simulator, and measures nothing.",
                      status ? error.message : "the HIP library is the simulator");
}

static int examine_device(selftest *test) {
    harness_device device;
    int status = open_device(test->arguments->device, &device);
    if (status)
        return status;
    test->is_simulator = device.sim;
    test->target = device.target;
    test->info = device.info;
    test->index = device.index;
    test->cus = device.cus;
    char version[32];
    json_t *hip = cli_json_text(device.sim ? NULL : wt_hip_version(device.hip, version));
    // clang-format off
    test->findings = json_pack("{ss ss so sb so si so sb sb si s[]}",
        "version", wt_version(),
        "build", wt_build_id,
        "device", cli_json_text(device.sim ? "simulator" : device.info.name),
        "on_gpu", !device.sim,
        "arch", cli_json_text(device.info.target_id),
        "cus", device.cus,
        "hip", hip,
        "quick", test->is_quick,
        "finished", false,
        "chosen", __builtin_popcountll(test->chosen),
        "kernels");
    // clang-format on
    harness_device_close(&device);
    return test->findings ? CLI_OK : CLI_FAIL("out of memory");
}

// One case

static void fail(trial *t, const char *command, const char *why) {
    json_object_set_new(t->kernel, "result", json_string("failed"));
    json_array_append_new(json_object_get(t->kernel, "failures"),
                          json_pack("{ss so}", "command", command, "error", cli_json_text(why)));
}

static bool pin_plan(trial *t) {
    wt_spec spec;
    wt_request request = {.spec = &spec, .target = t->test->target, .cus = t->test->cus};
    wt_plan plan;
    wt_diagnostic diagnostic;
    int length = snprintf(t->spec, sizeof t->spec, "kernel %s; %s; ", t->of->name, t->of->spec);
    bool is_parsed = wt_spec_parse(t->spec, (size_t)length, NULL, &spec, &diagnostic);
    bool is_planned = is_parsed && wt_hint_parse(t->of->full, &request.hint, &diagnostic) &&
                      wt_plan_best(&request, &plan, &diagnostic);
    if (is_parsed)
        wt_spec_free(&spec);
    FILE *out = is_planned ? fmemopen(t->spec + length, sizeof t->spec - length, "w") : NULL;
    if (!out) {
        fail(t, "planning", is_planned ? "out of memory" : diagnostic.message);
        return false;
    }
    wt_schedule schedule = wt_plan_schedule(&plan);
    wt_schedule_print(out, &schedule);
    fclose(out);
    json_object_set_new(t->kernel, "spec", json_string(t->spec));
    json_object_set_new(t->kernel, "plan", cli_json_plan(&plan));
    return true;
}

// Returns what the command found, or NULL if it failed.
static json_t *take_step(trial *t, const char *verb, const char *sizes, bool on_simulator) {
    const selftest *test = t->test;
    char device[16] = "sim", cus[16], label[80], failure[TEXT_BYTES], line[2 * TEXT_BYTES];
    if (!on_simulator)
        snprintf(device, sizeof device, "%d", test->index);
    snprintf(cus, sizeof cus, "%d", test->cus);
    snprintf(label, sizeof label, "%s: %s at %s", t->of->name, verb, sizes);
    cli_progress(label, -1);
    const char *arch = test->info.target_id;
    json_t *result = selftest_run_child((const char *[]){"wavetile", verb, "-e", t->spec, "--size",
                                                         sizes, "--device", device, "--arch", arch,
                                                         "--cus", cus, "--json", NULL},
                                        (int)test->timeout, failure, sizeof failure);
    if (json_object_get(result, "compiler"))
        json_object_set(test->findings, "compiler", json_object_get(result, "compiler"));
    if (!*failure)
        return result;
    json_decref(result);
    snprintf(line, sizeof line, "wavetile %s -e '%s' --size %s --device %s --arch %s --cus %s",
             verb, t->spec, sizes, device, arch, cus);
    fail(t, line, failure);
    return NULL;
}

static bool check_at(trial *t, const char *sizes) {
    json_t *result = take_step(t, "run", sizes, t->test->is_simulator);
    if (!result)
        return false;
    json_array_append_new(
        json_object_get(t->kernel, "checked"),
        json_pack("{ss sO?}", "sizes", sizes, "checks", json_object_get(result, "checks")));
    json_decref(result);
    return true;
}

// A time is filed under what bench itself calls it, measured or simulated.
static void time_at(trial *t, const char *sizes, bool on_simulator) {
    static const char *const repeated[] = {"kernel", "arch",     "cus",   "plan",
                                           "sizes",  "compiler", "device"};
    json_t *result = take_step(t, "bench", sizes, on_simulator);
    const char *source = json_string_value(json_object_get(result, "source"));
    for (size_t i = 0; i < sizeof repeated / sizeof *repeated; i++)
        json_object_del(result, repeated[i]);
    if (source)
        json_object_set(t->kernel, source, result);
    json_decref(result);
}

static json_t *try_case(const selftest *test, const selftest_case *of) {
    const char *timed = test->is_quick ? of->small : of->full;
    bool is_refused = of->refused >> test->target->id & 1;
    trial t = {
        .test = test,
        .of = of,
        .kernel = json_pack("{ss ss ss s[] sn sn s[]}", "name", of->name, "result",
                            is_refused ? "unsupported" : "passed", "sizes", timed, "checked",
                            "measured", "simulated", "failures"),
    };
    if (is_refused || !pin_plan(&t))
        return t.kernel;
    // A race may show only with the whole GPU at work, which would take the simulator too long.
    bool is_right =
        check_at(&t, of->small) && (test->is_simulator || test->is_quick || check_at(&t, of->full));
    if (is_right && !test->is_simulator)
        time_at(&t, timed, false);
    if (is_right && test->target->vendor == WT_AMD)
        time_at(&t, timed, true);
    return t.kernel;
}

// All of them

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double time_of(const json_t *kernel, const char *source) {
    return json_number_value(json_object_get(json_object_get(kernel, source), "us"));
}

// Returns how many kernels failed.
static int sum_up(json_t *findings) {
    double errors[MAX_CASES];
    int timed = 0, failed = 0;
    size_t i = 0;
    const json_t *kernel = NULL;
    json_array_foreach(json_object_get(findings, "kernels"), i, kernel) {
        double measured = time_of(kernel, "measured"), simulated = time_of(kernel, "simulated");
        if (measured > 0 && simulated > 0)
            errors[timed++] = fabs(simulated / measured - 1);
        failed += json_array_size(json_object_get(kernel, "failures")) > 0;
    }
    qsort(errors, (size_t)timed, sizeof *errors, ascending);
    json_object_set_new(findings, "median_error",
                        timed ? json_real((errors[(timed - 1) / 2] + errors[timed / 2]) / 2)
                              : json_null());
    json_object_set_new(findings, "ok", json_boolean(!failed));
    json_object_set_new(findings, "finished", json_true());
    return failed;
}

// The file is rewritten after each kernel, in case the next one takes the machine down.
static int try_cases(const selftest *test, const char *path) {
    bool prints = !test->arguments->json;
    int status = CLI_OK;
    if (prints)
        selftest_print_heading(stdout, test->findings);
    for (int i = 0; selftest_cases[i].name; i++) {
        if (!(test->chosen >> i & 1))
            continue;
        fflush(stdout);
        if (path && status == CLI_OK)
            status = cli_write_file(path, selftest_write_report, test->findings);
        json_t *kernel = try_case(test, &selftest_cases[i]);
        cli_progress_clear();
        if (prints)
            selftest_print_row(stdout, test->findings, kernel);
        json_array_append_new(json_object_get(test->findings, "kernels"), kernel);
    }
    int failed = sum_up(test->findings);
    if (prints)
        selftest_print_ending(stdout, test->findings);
    else
        cli_print_json(json_incref(test->findings));
    status = path ? cli_write_file(path, selftest_write_report, test->findings) : CLI_OK;
    return failed ? CLI_FAIL("%d of %d kernels failed", failed, __builtin_popcountll(test->chosen))
                  : status;
}

static int run_selftest(const cli_arguments *arguments) {
    selftest test = {.arguments = arguments,
                     .is_quick = cli_value(arguments, "quick"),
                     .timeout = DEFAULT_TIMEOUT};
    const char *path = cli_value(arguments, "output");
    if (path && strcmp(path, "-") == 0)
        return CLI_REFUSE("-o needs a file; the report goes to standard output in any case");
    int status = choose_cases(arguments, &test.chosen);
    if (status == CLI_OK)
        status = cli_integer(arguments, "timeout", 1, MAX_TIMEOUT, &test.timeout);
    if (status == CLI_OK && path)
        status = cli_check_output(path, NULL);
    if (status == CLI_OK)
        status = examine_device(&test);
    unsetenv("WAVETILE_TUNING"); // reports are of the planner's choices, so that they compare
    if (status == CLI_OK)
        status = try_cases(&test, path);
    json_decref(test.findings);
    return status;
}

const cli_command cli_selftest = {
    .name = "selftest",
    .summary = "check and time every family of kernels on this GPU",
    .usage = "[-o REPORT.md] [OPTIONS]",
    .description =
        "Checks one kernel of each family against the float64 reference, times it, and\n"
        "reports the measured time beside the simulator's. A kernel that fails, crashes\n"
        "or hangs is reported, and the rest go on. It needs a GPU; with --device sim it\n"
        "only checks and predicts.",
    .example = "wavetile selftest -o report.md",
    .shared = CLI_DEVICE,
    .options =
        (const cli_option[]){
            {"output", 'o', "FILE", "also keep the report there, as it grows"},
            {"only", 0, "NAME,...", "just these kernels of the report"},
            {"quick", 0, NULL, "check and time at the small sizes alone"},
            {"timeout", 0, "SECONDS", "for each step of a kernel (default: 300)"},
            {0},
        },
    .run = run_selftest,
};
