#include <stdlib.h>
#include <string.h>

#include "tools/cli/describe.h"
#include "tools/cli/files.h"
#include "tools/cli/report.h"

// `path` is NULL if the source went to no file. It is then part of the result.
static int print_result(const cli_arguments *arguments, const wt_plan *plan, const char *path,
                        const char *source) {
    wt_record record;
    wt_record_make(&arguments->spec, plan, &record);
    json_t *options = json_array();
    for (const char *const *option = wt_compiler_options; *option; option++)
        json_array_append_new(options, json_string(*option));

    json_t *result =
        cli_json_variant(&arguments->spec, plan, arguments->device.arch, arguments->device.cus);
    json_object_set_new(result, "compiler_options", options);
    json_object_set_new(result, "record", cli_json_record(&record));
    json_object_set_new(result, path ? "output" : "source", cli_json_text(path ? path : source));
    return cli_print_json(result);
}

static int gen(const cli_arguments *arguments) {
    const char *path = cli_value(arguments, "output");
    if (path && strcmp(path, "-") == 0)
        path = NULL;
    wt_plan plan;
    int status = path ? cli_check_output(path, arguments->file) : CLI_OK;
    if (status || (status = cli_plan(arguments, &plan)))
        return status;

    char *source = wt_emit(&arguments->spec, &plan);
    if (!source)
        return CLI_FAIL("out of memory");
    if (path || !arguments->json)
        status = cli_write_bytes(path ? path : "-", source, strlen(source));
    if (status == CLI_OK && arguments->json)
        status = print_result(arguments, &plan, path, source);
    free(source);
    return status;
}

const cli_command cli_gen = {
    .name = "gen",
    .summary = "write a kernel's HIP source",
    .usage = "SPEC --arch TARGET [--size SIZES] [-o FILE.hip]",
    .description = "Writes one self-contained HIP file: the variant that is best at --size, which\n"
                   "is right at every size. It needs no ROCm. --json adds the launch record.",
    .example = "wavetile gen docs/examples/dense.wt --kernel gemm_bf16 --arch gfx942 -o gemm.hip",
    .shared = CLI_SPEC | CLI_TARGET | CLI_TUNING,
    .options =
        (const cli_option[]){
            {"output", 'o', "FILE", "where to write (default: standard output)"},
            {0},
        },
    .run = gen,
};
