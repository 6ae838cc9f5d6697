#include "tests/kernels/trial.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

trial the;
static bool is_open;

static void describe_problem(void) {
    const int64_t *sizes = the.problem.values.sizes;
    print_error("batch=%" PRId64 " m=%" PRId64 " n=%" PRId64 " k=%" PRId64 "\n", sizes[WT_BATCH],
                sizes[WT_M], sizes[WT_N], sizes[WT_K]);
    for (int i = 0; i < the.kernel.spec->parameter_count; i++) {
        const harness_placement *at = &the.problem.placements[i];
        if (at->stride_count > 0 || at->offset > 0)
            print_error("%s: strides %" PRId64 ",%" PRId64 " offset %" PRId64 "\n",
                        the.kernel.spec->parameters[i].name, at->strides[0], at->strides[1],
                        at->offset);
    }
}

void trial_must(wt_status status, const char *file, int line) {
    if (status == WT_OK)
        return;
    if (the.kernel.text)
        print_error("on %s with %d CUs:\n%s\n", the.device.target->name, the.device.cus,
                    the.kernel.text);
    if (the.problem.kernel)
        describe_problem();
    print_error("%s\n", the.error.message);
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

void trial_parse(const char *arch, int cus, const char *text, const char *name) {
    trial_close(NULL);
    setenv("WAVETILE_SIM_LIBRARY", test_sim_path(), false);
    setenv("WAVETILE_CACHE_DIR", test_build_path("cache"), false);
    must(harness_device_open(&(harness_device_request){.arch = arch, .cus = cus}, &the.device,
                             &the.error));
    is_open = true;
    must(harness_kernel_parse(&the.kernel, &the.device, "test", text, strlen(text), name,
                              &the.error));
}

void trial_prepare(const char *hint) {
    wt_hint sizes = {0};
    wt_diagnostic diagnostic;
    assert_true(!hint || wt_hint_parse(hint, &sizes, &diagnostic));
    must(harness_kernel_prepare(&the.kernel, &sizes, NULL, &the.error));
}

void trial_open(const char *arch, int cus, const char *text, const char *hint) {
    trial_parse(arch, cus, text, NULL);
    trial_prepare(hint);
}

void trial_sizes(int64_t batch, int64_t m, int64_t n, int64_t k) {
    if (the.problem.kernel)
        harness_problem_free(&the.problem);
    harness_problem_init(&the.problem, &the.kernel, (int64_t[]){batch, m, n, k});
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
