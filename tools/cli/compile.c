#include "tools/cli/describe.h"
#include "tools/cli/files.h"
#include "tools/cli/report.h"

static int print_result(const cli_arguments *arguments, const wt_plan *plan,
                        const wt_binary *binary, const char *path) {
    json_t *result =
        cli_json_variant(&arguments->spec, plan, arguments->device.arch, arguments->device.cus);
    json_object_set_new(result, "compiler", cli_json_text(binary->compiler));
    json_object_set_new(result, "cache_hit", json_boolean(binary->cache_hit));
    json_object_set_new(result, "record", cli_json_record(&binary->record));
    json_object_set_new(result, "output", cli_json_text(path));
    json_object_set_new(result, "bytes", json_integer((json_int_t)binary->code_bytes));
    return cli_print_json(result);
}

static int compile(const cli_arguments *arguments) {
    const char *path = cli_value(arguments, "output");
    if (!path)
        return CLI_REFUSE("compile needs a file for the code object: -o FILE.co");
    wt_plan plan;
    wt_binary binary;
    int status = cli_check_binary_output(arguments, path);
    if (status || (status = cli_plan(arguments, &plan)) ||
        (status = cli_build(arguments, &plan, &binary)))
        return status;
    status = cli_write_bytes(path, binary.code, binary.code_bytes);
    if (status == CLI_OK && arguments->json)
        status = print_result(arguments, &plan, &binary, path);
    wt_binary_free(&binary);
    return status;
}

const cli_command cli_compile = {
    .name = "compile",
    .summary = "write a kernel's code object",
    .usage = "SPEC --arch TARGET [--size SIZES] -o FILE.co",
    .description = "Compiles what gen would write, through the cache, into a plain ELF file for\n"
                   "hipModuleLoad. It needs no GPU. --json adds the launch record.",
    .example = "wavetile compile docs/examples/dense.wt --kernel gemm_bf16 --arch gfx942 -o g.co",
    .shared = CLI_SPEC | CLI_TARGET | CLI_TUNING,
    .options =
        (const cli_option[]){
            {"output", 'o', "FILE", "where to write"},
            {0},
        },
    .run = compile,
};
