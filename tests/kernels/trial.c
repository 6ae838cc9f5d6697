#include "tests/kernels/trial.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

trial the;
static bool is_open;

static void print_operand(int i) {
    const wt_parameter *parameter = &the.kernel.spec->parameters[i];
    const harness_placement *at = &the.problem.placements[i];
    if (parameter->role == WT_SCALAR)
        fprintf(stderr, " --set %s=%.17g", parameter->name, the.problem.values.scalars[i]);
    if (at->stride_count > 0)
        fprintf(stderr, " --stride %s=", parameter->name);
    for (int d = 0; d < at->stride_count; d++)
        fprintf(stderr, "%s%" PRId64, d ? "," : "", at->strides[d]);
    if (at->offset > 0)
        fprintf(stderr, " --offset %s=%" PRId64, parameter->name, at->offset);
    if (at->in_place_of)
        fprintf(stderr, " --in-place %s=%s", parameter->name, at->in_place_of);
}

// The command that repeats the trial, but for elements that the test set itself.
static void print_command(void) {
    fprintf(stderr, "wavetile run --arch %s --cus %d -e '", the.device.target->name,
            the.device.cus);
    if (the.kernel.spec)
        wt_spec_print(stderr, "", the.kernel.spec);
    else
        fputs(the.kernel.text, stderr);
    if (the.kernel.plan.target) {
        wt_schedule schedule = wt_plan_schedule(&the.kernel.plan);
        wt_schedule_print(stderr, &schedule);
    }
    fprintf(stderr, "' --seed %" PRIu64, the.seed);
    for (int index = 0; the.problem.kernel && index < WT_INDEX_COUNT; index++)
        if (the.problem.values.spec->indices >> index & 1)
            fprintf(stderr, " --size %s=%" PRId64, wt_index_names[index],
                    the.problem.values.sizes[index]);
    for (int i = 0; the.problem.kernel && i < the.problem.values.spec->parameter_count; i++)
        print_operand(i);
    fputc('\n', stderr);
}

void trial_must(wt_status status, const char *file, int line) {
    if (status == WT_OK)
        return;
    if (the.kernel.text)
        print_command();
    fprintf(stderr, "%s\n", the.error.message);
    _fail(file, line);
}

int trial_close(void **state) {
    (void)state;
    if (the.problem.kernel)
        harness_problem_free(&the.problem);
    if (is_open) {
        harness_kernel_free(&the.kernel);
        harness_device_close(&the.device);
    }
    memset(&the, 0, sizeof the);
    is_open = false;
    return 0;
}

// Returns the number of the GPU that was asked for, or -1.
static int gpu_index(void) {
    const char *text = getenv("WAVETILE_TEST_GPU");
    if (!text || !*text)
        return -1;
    char *end = NULL;
    long index = strtol(text, &end, 10);
    if (*end || index < 0)
        fail_msg("WAVETILE_TEST_GPU is '%s'; give the number of a GPU", text);
    return (int)index;
}

int trial_target_count(void) {
    return gpu_index() < 0 ? WT_AMD_TARGET_COUNT : 1;
}

const wt_target *trial_target(int turn) {
    static const wt_target *of_gpu;
    if (gpu_index() < 0)
        return &wt_targets[turn % WT_AMD_TARGET_COUNT];
    if (!of_gpu) {
        harness_device device;
        must(harness_device_open(
            &(harness_device_request){.kind = HARNESS_GPU, .index = gpu_index()}, &device,
            &the.error));
        of_gpu = device.target;
        harness_device_close(&device);
    }
    return of_gpu;
}

void trial_need_simulator(void) {
    if (gpu_index() >= 0)
        test_skip("needs the simulator");
}

void trial_shuffle(uint64_t seed) {
    if (the.device.sim)
        the.device.sim->set_seed(seed);
}

void trial_parse(const char *arch, int cus, const char *text, const char *name) {
    trial_close(NULL);
    setenv("WAVETILE_SIM_LIBRARY", test_sim_path(), false);
    setenv("WAVETILE_CACHE_DIR", test_build_path("cache"), false);
    harness_device_request request = {.arch = arch, .cus = cus};
    if (gpu_index() >= 0)
        request = (harness_device_request){.kind = HARNESS_GPU, .index = gpu_index(), .cus = cus};
    must(harness_device_open(&request, &the.device, &the.error));
    is_open = true;
    must(harness_kernel_parse(&the.kernel, &the.device, "test", text, strlen(text), name,
                              &the.error));
}

wt_status trial_load(const char *hint) {
    wt_spec unpinned = *the.kernel.spec;
    unpinned.schedule_count = 0;
    wt_request request = {.spec = &unpinned, .target = the.device.target, .cus = the.device.cus};
    wt_diagnostic diagnostic;
    assert_true(!hint || wt_hint_parse(hint, &request.hint, &diagnostic));
    wt_status status = harness_kernel_prepare(&the.kernel, &request.hint, NULL, &the.error);
    wt_plan plan;
    if (status != WT_BAD_REQUEST || the.device.sim || !wt_plan_best(&request, &plan, &diagnostic))
        return status;
    print_message("unpinned: %.*s\n", (int)strcspn(the.error.message, "\n"), the.error.message);
    return harness_kernel_load(&the.kernel, &plan, NULL, &the.error);
}

void trial_prepare(const char *hint) {
    wt_status status = trial_load(hint);
    if (status == WT_BAD_REQUEST && !the.device.sim)
        test_skip(the.error.message);
    must(status);
}

void trial_open(const char *arch, int cus, const char *text, const char *hint) {
    trial_parse(arch, cus, text, NULL);
    trial_prepare(hint);
}

void trial_start(const int64_t given[WT_INDEX_COUNT]) {
    int64_t sizes[WT_INDEX_COUNT];
    for (int index = 0; index < WT_INDEX_COUNT; index++) {
        wt_range fixed = the.kernel.spec->fixed.size[index];
        sizes[index] = fixed.given && given[index] == 0 ? fixed.low : given[index];
    }
    if (the.problem.kernel)
        harness_problem_free(&the.problem);
    harness_problem_init(&the.problem, &the.kernel, sizes);
}

void trial_sizes(int64_t batch, int64_t m, int64_t n, int64_t k) {
    trial_start((int64_t[WT_INDEX_COUNT]){batch, m, n, k});
}

static int parameter_named(const char *name) {
    int parameter = harness_find_parameter(the.kernel.spec, name);
    assert_true(parameter >= 0);
    return parameter < 0 ? 0 : parameter;
}

harness_placement *trial_placement(const char *name) {
    return &the.problem.placements[parameter_named(name)];
}

void trial_set_scalar(const char *name, double value) {
    the.problem.values.scalars[parameter_named(name)] = value;
}

void trial_set(const char *name, size_t index, double value) {
    trial_set_code(name, index,
                   ref_encode(the.kernel.spec->parameters[parameter_named(name)].type, value));
}

void trial_set_code(const char *name, size_t index, uint64_t code) {
    ref_set_code(&the.problem.values, parameter_named(name), index, code);
}

double trial_get(const char *name, size_t index) {
    return ref_get(&the.problem.values, parameter_named(name), index);
}

void trial_fill(ref_input_kind kind, uint64_t seed) {
    the.seed = seed;
    must(harness_fill(&the.problem, kind, seed, &the.error));
}

ref_verdict trial_run_and_check(void) {
    ref_verdict verdict = {0};
    must(harness_run(&the.problem, &the.error));
    must(harness_check(&the.problem, NULL, &verdict, &the.error));
    return verdict;
}

void trial_expect_exact(uint64_t seed) {
    trial_fill(REF_SMALL_INTEGERS, seed);
    ref_verdict verdict = trial_run_and_check();
    assert_int_equal(verdict.exact, verdict.compared + verdict.skipped);
}

void trial_expect_right(uint64_t seed) {
    for (ref_input_kind kind = REF_SMALL_INTEGERS; kind <= REF_RANDOM; kind++) {
        trial_fill(kind, seed);
        ref_verdict verdict = trial_run_and_check();
        assert_int_equal(verdict.unbounded + verdict.skipped, 0);
    }
}
