// Each elementwise function keeps to its error bound on a GPU's own instructions.
#include <string.h>

#include "tests/kernels/bounds.h"
#include "tests/kernels/draw.h"

static uint32_t draw_bits(void) {
    uint32_t high = (uint32_t)below(1 << 16);
    return high << 16 | (uint32_t)below(1 << 16);
}

static void run_on_gpu(void *unused) {
    enum { COLUMNS = 256, ARGUMENTS = 3 };
    (void)unused;
    trial_sizes(1, COUNT / COLUMNS, COLUMNS, 0);
    trial_fill(REF_RANDOM, 1);
    for (int i = 0; i < ARGUMENTS; i++)
        must(harness_set_input(&the.problem, i, swept + i, &the.error));
    must(harness_run(&the.problem, &the.error));
    for (int f = 0; f < WT_FUNCTION_COUNT; f++) {
        int output = harness_find_parameter(the.kernel.spec, test_format("r%d", f));
        memcpy(results[f], the.problem.values.tensors[output], sizeof results[f]);
    }
}

// With no k the dot is 0, and taking that away keeps the sign of a zero.
static void bounds_hold_on_the_gpu(void **state) {
    (void)state;
    test_need("WAVETILE_TEST_GPU");
    const char *text = "in x f32[m,n]; in y f32[m,n]; in z f32[m,n]; in a f16[m,k]; in b f16[n,k]; "
                       "let w = x - dot(a, b)";
    for (int f = 0; f < WT_FUNCTION_COUNT; f++)
        text = test_format("%s; out r%d f32[m,n] = %s(%.*s)", text, f, wt_functions[f].name,
                           3 * wt_functions[f].arity - 2, "w, y, z");
    trial_open(NULL, 0, text, "m=64 n=64 k=64");
    sweep_bounds(the.device.target->name, 32, draw_bits, run_on_gpu, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(bounds_hold_on_the_gpu)};
    return cmocka_run_group_tests(tests, NULL, trial_close);
}
