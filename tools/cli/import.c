#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tools/cli/files.h"
#include "tools/cli/report.h"
#include "tools/import/log.h"

static int read_fp8(const cli_arguments *arguments, import_fp8 *fp8) {
    const char *given = cli_value(arguments, "fp8");
    if (given && strcasecmp(given, "ocp") == 0)
        *fp8 = IMPORT_FP8_OCP;
    else if (given && strcasecmp(given, "fnuz") == 0)
        *fp8 = IMPORT_FP8_FNUZ;
    else if (given)
        return CLI_REFUSE("--fp8 takes ocp or fnuz, not '%s'", given);
    return CLI_OK;
}

static int read_log(const char *path, import_fp8 fp8, import_log *log) {
    bool from_stdin = strcmp(path, "-") == 0;
    FILE *in = from_stdin ? stdin : fopen(path, "rbe");
    int status = CLI_OK;
    if (!in || !import_read(in, fp8, log))
        status = errno == ENOMEM ? CLI_FAIL("out of memory")
                                 : CLI_REFUSE("cannot read %s: %s", path, strerror(errno));
    if (in && !from_stdin)
        fclose(in);
    return status;
}

static void report_problems(const char *file, const import_log *log) {
    int64_t unlisted = log->inexpressible + log->cut_short;
    for (const import_problem *each = log->problems; each < log->problems + log->problem_count;
         each++) {
        char more[64] = "";
        if (each->calls > 1)
            snprintf(more, sizeof more, " (and %" PRId64 " more like it)", each->calls - 1);
        (each->verdict == IMPORT_CUT_SHORT ? cli_warn : cli_print_error)(
            "%s:%" PRId64 ": left out%s: %s", file, each->line, more, each->cause.message);
        unlisted -= each->calls;
    }
    if (unlisted > 0)
        cli_print_error("%s: %" PRId64 " more calls are left out for other reasons", file,
                        unlisted);
}

// `path` is NULL if the spec went to no file. It is then part of the result.
static int print_result(const import_log *log, const char *path, const char *spec) {
    json_t *kernels = json_array(), *problems = json_array();
    for (int i = 0; i < log->kernel_count; i++)
        json_array_append_new(kernels, json_pack("{ss sI sI}", "name", log->kernels[i]->name,
                                                 "line", (json_int_t)log->kernels[i]->line, "calls",
                                                 (json_int_t)log->kernels[i]->calls));
    for (int i = 0; i < log->problem_count; i++)
        json_array_append_new(problems, json_pack("{so sI sI}", "reason",
                                                  cli_json_text(log->problems[i].cause.message),
                                                  "line", (json_int_t)log->problems[i].line,
                                                  "calls", (json_int_t)log->problems[i].calls));
    return cli_print_json(json_pack("{so so so}", "kernels", kernels, "left_out", problems,
                                    path ? "output" : "spec", cli_json_text(path ? path : spec)));
}

static int write_spec(const cli_arguments *arguments, const char *file, const import_log *log,
                      const char *path) {
    if (log->ambiguous.line)
        return CLI_REFUSE("%s:%" PRId64 ": %s; add --fp8 fnuz if the log is from an MI300 "
                          "(gfx942) and never says f8_fnuz_r, or else --fp8 ocp",
                          file, log->ambiguous.line, log->ambiguous.cause.message);
    report_problems(file, log);
    if (log->kernel_count == 0 && log->problem_count > 0)
        return CLI_REFUSE("%s: no call is left to import", file);
    if (log->kernel_count == 0)
        return CLI_REFUSE("%s has no hipblaslt-bench command; run the application with "
                          "HIPBLASLT_LOG_MASK=32, and without HIPBLASLT_LOG_LEVEL",
                          file);
    char *spec = import_spec(log);
    if (!spec)
        return CLI_FAIL("out of memory");
    int status = CLI_OK;
    if (path || !arguments->json)
        status = cli_write_bytes(path ? path : "-", spec, strlen(spec));
    if (status == CLI_OK && arguments->json)
        status = print_result(log, path, spec);
    free(spec);
    return status == CLI_OK && log->inexpressible > 0 ? CLI_FAILED : status;
}

static int import(const cli_arguments *arguments) {
    if (arguments->operand_count == 0)
        return CLI_REFUSE("import needs a log: a file, or - for standard input");
    const char *input = arguments->operands[0], *path = cli_value(arguments, "output");
    if (path && strcmp(path, "-") == 0)
        path = NULL;
    import_fp8 fp8 = IMPORT_FP8_UNKNOWN;
    if (read_fp8(arguments, &fp8) || (path && cli_check_output(path, input)))
        return CLI_BAD_REQUEST;
    import_log log = {0};
    int status = read_log(input, fp8, &log);
    if (status == CLI_OK)
        status =
            write_spec(arguments, strcmp(input, "-") == 0 ? CLI_STDIN_NAME : input, &log, path);
    import_free(&log);
    return status;
}

const cli_command cli_import = {
    .name = "import",
    .summary = "turn a hipBLASLt log into specs",
    .usage = "LOG [--fp8 ocp|fnuz] [-o FILE.wt]",
    .description =
        "Reads the hipblaslt-bench lines that an application logs with\n"
        "HIPBLASLT_LOG_MASK=32, and writes one kernel for each distinct operation, with\n"
        "its sizes as hints. Other lines are skipped. A call that no spec can express is\n"
        "named and left out, and the status is then 1.\n"
        "\n"
        "LOG is a file, or - for standard input.",
    .example = "wavetile import docs/examples/hipblaslt.log -o model.wt",
    .max_operands = 1,
    .options =
        (const cli_option[]){
            {"fp8", 0, "ocp|fnuz", "what f8_r and bf8_r mean, where a line leaves it open"},
            {"output", 'o', "FILE", "where to write (default: standard output)"},
            {0},
        },
    .run = import,
};
