#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/error.h"
#include "tools/cli/describe.h"
#include "tools/cli/files.h"
#include "tools/cli/operands.h"
#include "tools/cli/report.h"
#include "tools/cli/source.h"
#include "tools/cli/tensors.h"
#include "tools/cli/tuned.h"

// The kernel runs once per kind of input.
typedef struct {
    const char *key, *label; // in JSON and in text
    bool seeded;
    ref_input_kind kind;
} input_kind;

static const input_kind small_integers = {"integers", "small integers", true, REF_SMALL_INTEGERS};
static const input_kind random_values = {"random", "random values", true, REF_RANDOM};
static const input_kind from_file = {.key = "file", .label = "your inputs"};

typedef struct {
    const cli_arguments *arguments;
    bool check;
    int64_t seed;
    const char *outputs;
    cli_inputs inputs;
    cli_source source;
    int64_t sizes[WT_INDEX_COUNT];
    harness_device device;
    harness_kernel kernel;
    harness_problem problem;
    json_t *result; // once the kernel is loaded
} run_state;

// The request

static int check_outputs(const cli_arguments *arguments, const char *path) {
    if (strcmp(path, "-") == 0)
        return CLI_REFUSE("--outputs needs a file, since the report goes to standard output");
    for (int i = 0; i < arguments->given_count; i++)
        if (strcmp(arguments->given[i].option->name, "inputs") == 0 &&
            cli_check_output(path, arguments->given[i].value))
            return CLI_BAD_REQUEST;
    if (cli_check_output(path, arguments->file) ||
        cli_check_output(path, cli_value(arguments, "source")))
        return CLI_BAD_REQUEST;
    return CLI_OK;
}

static int read_request(run_state *run) {
    const cli_arguments *arguments = run->arguments;
    const char *inputs = cli_value(arguments, "inputs"), *source = cli_value(arguments, "source");
    run->check = !cli_value(arguments, "no-check");
    run->outputs = cli_value(arguments, "outputs");
    run->seed = 1;
    int status = cli_integer(arguments, "seed", 0, INT64_MAX, &run->seed);
    if (status == CLI_OK && run->outputs)
        status = check_outputs(arguments, run->outputs);
    if (status == CLI_OK && source)
        status = cli_read_source(arguments, source, &run->source);
    if (status)
        return status;
    return inputs ? cli_open_inputs(arguments, &run->inputs, run->sizes)
                  : cli_exact_sizes(arguments, run->sizes);
}

// Linux grants memory that it does not have, and kills the process later.
static int check_memory(const run_state *run) {
    const ref_problem *values = &run->problem.values;
    double needed = 0, copies = run->device.sim ? 3 : 2;
    for (int i = 0; i < values->spec->parameter_count; i++) {
        wt_role role = values->spec->parameters[i].role;
        if (role != WT_SCALAR)
            needed += copies * (double)ref_byte_count(values, i);
        if (role == WT_OUTPUT && run->check)
            needed += sizeof(ref_estimate) *
                      fmin((double)ref_element_count(values, i), (double)values->max_checked);
    }
    double present = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (needed > present)
        return CLI_REFUSE("these sizes need about %.3g GB of memory, and this machine has %.3g; "
                          "run a smaller problem",
                          needed / 1e9, present / 1e9);
    return CLI_OK;
}

static int set_up_problem(run_state *run) {
    const cli_arguments *arguments = run->arguments;
    harness_device_request request = arguments->device;
    if (!request.arch && run->source.target)
        request.arch = run->source.target->name;
    wt_error error;
    if (harness_device_open(&request, &run->device, &error) ||
        harness_kernel_parse(&run->kernel, &run->device, arguments->file, arguments->text,
                             arguments->length, cli_value(arguments, "kernel"), &error))
        return cli_fail(&error);
    harness_problem_init(&run->problem, &run->kernel, run->sizes);
    cli_load_scalars(&run->inputs, &run->problem);
    int status = cli_apply_operands(arguments, &run->problem);
    const ref_problem *values = &run->problem.values;
    if (status == CLI_OK && run->inputs.count &&
        values->query_lengths.count + values->key_lengths.count)
        status = CLI_REFUSE("--set cannot give lengths, since --inputs has them");
    if (status == CLI_OK)
        status = check_memory(run);
    if (status == CLI_OK && run->inputs.count)
        status = cli_load_tensors(&run->inputs, &run->problem);
    return status;
}

static int load_kernel(run_state *run) {
    wt_hint hint = cli_hint_of(run->kernel.spec, run->sizes);
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        if (run->arguments->size.size[index].given)
            hint.size[index] = run->arguments->size.size[index];
    int status = cli_prepare(run->arguments, &run->kernel, &hint, run->source.text);
    if (status)
        return status;
    if (run->device.sim)
        run->device.sim->set_overcommit(true); // check_memory has counted the bytes in use
    wt_error error;
    if (harness_reserve(&run->problem, &error))
        return cli_fail(&error);
    cli_progress_clear();
    return CLI_OK;
}

// The report

static void report_kernel(run_state *run) {
    if (run->result)
        return;
    cli_progress_clear();
    const harness_device *device = &run->device;
    const harness_kernel *kernel = &run->kernel;
    run->result =
        cli_json_variant(kernel->spec, &kernel->plan, device->info.target_id, device->cus);
    json_object_update_new(
        run->result,
        json_pack("{so so so sb sI s[]}", "sizes", cli_json_sizes(kernel->spec, run->sizes),
                  "device", cli_json_text(device->sim ? "simulator" : device->info.name),
                  "compiler", cli_json_text(kernel->binary.compiler), "cache_hit",
                  kernel->binary.cache_hit, "seed", (json_int_t)run->seed, "checks"));
    if (run->arguments->json)
        return;
    printf("kernel    %s, ", kernel->spec->name);
    cli_print_sizes(kernel->spec, run->sizes);
    if (device->sim)
        printf("\ndevice    simulator");
    else
        printf("\ndevice    GPU %d, %s", device->index, device->info.name);
    printf(" (%s, %d CUs)\n", device->info.target_id, device->cus);
    printf("plan      ");
    cli_print_plan(&kernel->plan);
    printf("\ncompiler  %.*s%s\n", cli_compiler_length(kernel->binary.compiler),
           kernel->binary.compiler, kernel->binary.cache_hit ? " (from the cache)" : "");
    fflush(stdout);
}

static json_t *json_names(const wt_spec *spec, uint64_t parameters) {
    json_t *names = json_array();
    for (int i = 0; i < spec->parameter_count; i++)
        if (parameters >> i & 1)
            json_array_append_new(names, json_string(spec->parameters[i].name));
    return names;
}

// A check that could hardly have failed says so.
static void print_doubts(const wt_spec *spec, const ref_verdict *verdict) {
    for (int i = 0; i < spec->parameter_count; i++) {
        const wt_parameter *output = &spec->parameters[i];
        if (verdict->unchecked_outputs >> i & 1)
            printf("          %s was not checked: %s\n", output->name,
                   output->reduction && verdict->skipped
                       ? "it reduces too many elements, or one with no bound"
                       : "no element has a bound");
        if (verdict->weak_outputs >> i & 1)
            printf("          this says little of %s: each element may be 0, NaN or saturated\n",
                   output->name);
    }
}

static void report_check(run_state *run, const input_kind *inputs, const ref_verdict *verdict) {
    const wt_spec *spec = run->kernel.spec;
    size_t count = verdict->compared;
    json_array_append_new(
        json_object_get(run->result, "checks"),
        json_pack("{ss sI sI sI sI sI so? so so so}", "inputs", inputs->key, "elements",
                  (json_int_t)count, "skipped", (json_int_t)verdict->skipped, "wrong",
                  (json_int_t)verdict->wrong, "exact", (json_int_t)verdict->exact, "unbounded",
                  (json_int_t)verdict->unbounded, "worst_error_over_bound",
                  isfinite(verdict->worst_ratio) ? json_real(verdict->worst_ratio) : NULL,
                  "wrong_outputs", json_names(spec, verdict->wrong_outputs), "unchecked_outputs",
                  json_names(spec, verdict->unchecked_outputs), "weak_outputs",
                  json_names(spec, verdict->weak_outputs)));
    if (run->arguments->json)
        return;
    cli_progress_clear();
    printf("check     %s: ", inputs->label);
    if (verdict->wrong)
        printf("%zu of %zu wrong", verdict->wrong, count);
    else if (count + verdict->skipped == 0)
        printf("the output is empty");
    else if (count == verdict->unbounded)
        printf("nothing was checked");
    else if (verdict->exact == count)
        printf("all %zu exact", count);
    else
        printf("all %zu within bounds (at worst %.2g of the bound)", count - verdict->unbounded,
               verdict->worst_ratio);
    if (verdict->unbounded)
        printf("; %zu have no bound and were not checked", verdict->unbounded);
    if (verdict->skipped)
        printf("; %zu more were not sampled", verdict->skipped);
    putchar('\n');
    print_doubts(spec, verdict);
    fflush(stdout);
}

// `failure` is NULL if all went well.
static void report_end(run_state *run, const char *failure) {
    report_kernel(run);
    if (!run->arguments->json) {
        puts(failure ? "FAILED" : run->check ? "passed" : "ran, unchecked");
        return;
    }
    json_object_set_new(run->result, "ok", json_boolean(!failure));
    if (failure)
        json_object_set_new(run->result, "error", cli_json_text(failure));
    cli_print_json(json_incref(run->result));
}

// Running

static wt_status place_inputs(run_state *run, const input_kind *inputs, wt_error *error) {
    harness_problem *problem = &run->problem;
    cli_progress("placing the inputs", -1);
    wt_status status =
        inputs->seeded ? harness_fill(problem, inputs->kind, (uint64_t)run->seed, error) : WT_OK;
    if (status == WT_OK)
        status = harness_place(problem, error);
    if (status || inputs->seeded || !problem->changed_inputs)
        return status;
    int changed = __builtin_ctzll(problem->changed_inputs);
    return WT_FAIL(error, WT_BAD_REQUEST,
                   "--stride makes rows of %s share memory, but they differ in %s",
                   run->kernel.spec->parameters[changed].name, run->inputs.sources[changed]);
}

static wt_status run_once(run_state *run, const input_kind *inputs, wt_error *error) {
    wt_status status = place_inputs(run, inputs, error);
    if (status)
        return status;
    cli_progress(run->device.sim ? "simulating" : "running", -1);
    status = harness_launch(&run->problem, NULL, error);
    if (status == WT_BAD_REQUEST)
        return status;
    report_kernel(run);
    if (status == WT_OK)
        status = harness_collect(&run->problem, error);
    if (status || !run->check)
        return status;

    ref_verdict verdict = {0};
    ref_progress progress = {cli_progress_fraction, "computing the reference"};
    status = harness_check(&run->problem, &progress, &verdict, error);
    if (status == WT_OK || verdict.wrong)
        report_check(run, inputs, &verdict);
    return status;
}

static int run_and_report(run_state *run) {
    if (run->device.sim) {
        run->device.sim->on_progress(cli_progress_workgroups, "simulating");
        if (cli_value(run->arguments, "seed"))
            run->device.sim->set_seed((uint64_t)run->seed);
    }
    wt_error error;
    wt_status outcome = WT_OK;
    if (run->check && !run->inputs.count)
        outcome = run_once(run, &small_integers, &error);
    if (outcome == WT_OK)
        outcome = run_once(run, run->inputs.count ? &from_file : &random_values, &error);
    cli_progress_clear();

    int status = outcome ? cli_fail(&error) : CLI_OK;
    if (status == CLI_OK && run->outputs &&
        (status = cli_save_outputs(run->outputs, &run->problem)))
        wt_error_set(&error, WT_SYSTEM_FAILED, "cannot write %s", run->outputs);
    if (status != CLI_BAD_REQUEST)
        report_end(run, status ? error.message : NULL);
    return status;
}

static int run_command(const cli_arguments *arguments) {
    run_state run = {.arguments = arguments};
    int status = read_request(&run);
    if (status == CLI_OK)
        status = set_up_problem(&run);
    if (status == CLI_OK)
        status = load_kernel(&run);
    if (status == CLI_OK)
        status = run_and_report(&run);

    json_decref(run.result);
    if (run.problem.kernel)
        harness_problem_free(&run.problem);
    harness_kernel_free(&run.kernel);
    harness_device_close(&run.device);
    cli_close_inputs(&run.inputs);
    free(run.source.text);
    return status;
}

const cli_command cli_run = {
    .name = "run",
    .summary = "run a kernel and check it against a float64 reference",
    .usage = "SPEC (--size SIZES | --inputs FILE) [OPTIONS]",
    .description =
        "Runs the kernel on a GPU if there is one, and otherwise in the simulator (as\n"
        "gfx942, unless --arch says otherwise), which also looks for races, missing\n"
        "waits and stray accesses. Without --inputs it checks twice: on small integers,\n"
        "where the answer must be exact if the spec allows it, and on random values.",
    .example = "wavetile run docs/examples/dense.wt --kernel gemm_bf16 --size m=64,n=256,k=512",
    .shared = CLI_SPEC | CLI_DEVICE | CLI_TUNING,
    .options =
        (const cli_option[]){
            {"inputs", 0, "FILE", "a safetensors file with inputs; may be repeated"},
            {"outputs", 0, "FILE", "write the outputs there, unless the run fails"},
            CLI_OPERAND_OPTIONS,
            {"source", 0, "FILE", "run this edited copy of gen's output"},
            {"seed", 0, "N", "for the inputs and the order of workgroups"},
            {"no-check", 0, NULL, "run once, and skip the reference"},
            {0},
        },
    .run = run_command,
};
