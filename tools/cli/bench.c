// wavetile bench: times a spec's kernel, or a launch description.
#include <stdlib.h>

#include "tools/cli/bench_launch.h"
#include "tools/cli/describe.h"
#include "tools/cli/operands.h"
#include "tools/cli/report.h"
#include "tools/cli/source.h"
#include "tools/cli/speed.h"
#include "tools/cli/tuned.h"

#define ROW "%-10s "

// Takes over `result`, which has the keys that name what was timed.
static int report(const cli_arguments *arguments, const harness_device *device,
                  const cli_speed *speed, json_t *result) {
    const char *name = device->sim ? "simulator" : device->info.name;
    if (arguments->json) {
        json_object_set_new(result, "device", cli_json_text(name));
        json_object_update_new(result, cli_json_speed(speed));
        return cli_print_json(result);
    }
    json_decref(result);
    printf(ROW "%s (%s, %d CUs)\n", "device", name, device->info.target_id, device->cus);
    cli_print_speed(speed, ROW);
    return CLI_OK;
}

static int bench_problem(const cli_arguments *arguments, harness_kernel *kernel,
                         harness_problem *problem, const char *source) {
    const int64_t *sizes = problem->values.sizes;
    wt_hint hint = cli_hint_of(kernel->spec, sizes);
    wt_error error;
    cli_speed speed;
    int status = cli_prepare(arguments, kernel, &hint, source);
    if (status)
        return status;
    cli_progress("timing", -1);
    if (cli_speed_of_problem(problem, &speed, &error))
        return cli_fail(&error);
    cli_progress_clear();
    if (!arguments->json) {
        printf(ROW "%s, ", "kernel", kernel->spec->name);
        cli_print_sizes(kernel->spec, sizes);
        printf("\n" ROW, "plan");
        cli_print_plan(&kernel->plan);
        printf("\n" ROW "%.*s\n", "compiler", cli_compiler_length(kernel->binary.compiler),
               kernel->binary.compiler);
    }
    const harness_device *device = kernel->device;
    json_t *result =
        cli_json_variant(kernel->spec, &kernel->plan, device->info.target_id, device->cus);
    json_object_set_new(result, "sizes", cli_json_sizes(kernel->spec, sizes));
    json_object_set_new(result, "compiler", cli_json_text(kernel->binary.compiler));
    return report(arguments, device, &speed, result);
}

static int bench_on(const cli_arguments *arguments, const harness_device *device,
                    const int64_t sizes[WT_INDEX_COUNT], const char *source) {
    harness_kernel kernel;
    wt_error error;
    int status = CLI_OK;
    if (harness_kernel_parse(&kernel, device, arguments->file, arguments->text, arguments->length,
                             cli_value(arguments, "kernel"), &error)) {
        status = cli_fail(&error);
    } else {
        harness_problem problem;
        harness_problem_init(&problem, &kernel, sizes);
        status = cli_apply_operands(arguments, &problem);
        if (status == CLI_OK)
            status = bench_problem(arguments, &kernel, &problem, source);
        harness_problem_free(&problem);
    }
    harness_kernel_free(&kernel);
    return status;
}

static int bench_spec(const cli_arguments *arguments) {
    int64_t sizes[WT_INDEX_COUNT];
    const char *source_path = cli_value(arguments, "source");
    cli_source source = {0};
    int status = cli_exact_sizes(arguments, sizes);
    if (status == CLI_OK && source_path)
        status = cli_read_source(arguments, source_path, &source);
    harness_device_request request = arguments->device;
    if (!request.arch && source.target)
        request.arch = source.target->name;
    harness_device device;
    wt_error error;
    if (status == CLI_OK && harness_device_open(&request, &device, &error)) {
        status = cli_fail(&error);
    } else if (status == CLI_OK) {
        status = bench_on(arguments, &device, sizes, source.text);
        harness_device_close(&device);
    }
    free(source.text);
    return status;
}

static int bench_description(const cli_arguments *arguments, const char *path,
                             const foreign_description *description) {
    co_target_id target = co_target_format(description->target);
    harness_device_request request = arguments->device;
    request.arch = request.arch ? request.arch : target.text;
    // A description that counts CUs is about one product, which the GPU at hand need not be.
    if (request.kind != HARNESS_GPU && !request.cus)
        request.cus = (int)description->compute_units;
    harness_device device;
    wt_error error;
    if (harness_device_open(&request, &device, &error))
        return cli_fail(&error);
    cli_speed speed;
    int status = cli_bench_launch(description, &device, &speed, &error) ? cli_fail(&error) : CLI_OK;
    if (status == CLI_OK && !arguments->json)
        printf(ROW "%s\n", "launch", path);
    if (status == CLI_OK)
        status = report(arguments, &device, &speed,
                        json_pack("{so ss si}", "launch", cli_json_text(path), "arch",
                                  device.info.target_id, "cus", device.cus));
    harness_device_close(&device);
    return status;
}

static int bench(const cli_arguments *arguments) {
    static const char *const for_specs[] = {"text",   "kernel", "size",     "source", "set",
                                            "stride", "offset", "in-place", "tuning"};
    const char *path = cli_value(arguments, "launch");
    if (!path)
        return bench_spec(arguments);
    for (size_t i = 0; i < sizeof for_specs / sizeof *for_specs; i++)
        if (cli_value(arguments, for_specs[i]))
            return CLI_REFUSE("--%s is for a spec, and does not go with --launch", for_specs[i]);
    co_error error;
    foreign_description *description = foreign_read(path, &error);
    if (!description)
        return CLI_REFUSE("%s", error.text);
    int status = bench_description(arguments, path, description);
    foreign_free(description);
    return status;
}

static const cli_option options[] = {
    {"launch", 0, "FILE", "time a launch description, in place of a spec"},
    {"source", 0, "F.hip", "time an edited copy of gen's output"},
    CLI_OPERAND_OPTIONS,
    {0},
};

const cli_command cli_bench = {
    .name = "bench",
    .summary = "time a kernel, and show what bounds it",
    .usage = "SPEC --size SIZES [--arch TARGET] | --launch FILE",
    .description =
        "Measures the time on a GPU, with random inputs and cold caches. Without one the\n"
        "simulator predicts it, and shows where the cycles go. No result is checked.",
    .example = "wavetile bench docs/examples/dense.wt --kernel gemm_bf16 --arch gfx942 \\\n"
               "    --size m=4096,n=4096,k=4096",
    .shared = CLI_SPEC | CLI_DEVICE | CLI_TUNING,
    .options = options,
    .run = bench,
};
