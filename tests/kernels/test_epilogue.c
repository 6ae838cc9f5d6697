// Loads are exact, and stores round once. Values enter through an input, with
// k = 0, so the test chooses them exactly.
#include <float.h>
#include <math.h>

#include "tests/kernels/trial.h"

static void open_with(const char *arch, const char *operands, const char *input, const char *output,
                      const char *expression) {
    trial_open(arch, 0,
               test_format("in a %s[m,k]; in b %s[n,k]; in x %s[n]; let v = x + dot(a, b)\n"
                           "out d %s[m,n] = %s; schedule tile=16x64x64 split_k=1",
                           operands, operands, input, output, expression),
               NULL);
}

static void run_on(const double *values, int count) {
    trial_sizes(1, 1, count, 0);
    trial_fill(REF_RANDOM, 1);
    for (int i = 0; i < count; i++)
        trial_set("x", i, values[i]);
    assert_int_equal(trial_run_and_check().unbounded, 0);
}

typedef struct {
    const char *operands, *input, *output;
    double values[8], stored[8];
} conversion;

// The first values of the wider types would round twice on their way through f32.
static const conversion conversions[] = {
    {"f16",
     "f32",
     "bf16",
     {257, 259, 257.01, FLT_MAX, -INFINITY, NAN},
     {256, 260, 258, INFINITY, -INFINITY, NAN}},
    {"f16",
     "f32",
     "f16",
     {2049, 2051, 65519, 65520, 0x1p-24, NAN},
     {2048, 2052, 65504, INFINITY, 0x1p-24, NAN}},
    {"f16",
     "f32",
     "i8",
     {0.5, 1.5, -2.5, 127.5, -200, INFINITY, NAN},
     {0, 2, -2, 127, -128, 127, 0}},
    {"f16", "f32", "u8", {-1, 254.5, 256, -INFINITY, NAN}, {0, 254, 255, 0, 0}},
    {"f16",
     "f32",
     "i32",
     {0x1p31, -0x1p31, 0x1p31 - 128, -1e30, NAN},
     {INT32_MAX, INT32_MIN, 0x1p31 - 128, INT32_MIN, 0}},
    {"f64",
     "f64",
     "bf16",
     {257 + 0x1p-30, 259 - 0x1p-30, 1e300, -1e-300, NAN},
     {258, 258, INFINITY, 0, NAN}},
    {"f64", "f64", "f16", {2049 + 0x1p-30, -2051 + 0x1p-30, -1e300}, {2050, -2050, -INFINITY}},
    {"f64",
     "f64",
     "i32",
     {0x1p31 - 1.5, 0x1p31 - 0.5, -0x1p31 + 0.75},
     {INT32_MAX - 1, INT32_MAX, INT32_MIN + 1}},
    {"i8", "i32", "bf16", {0x1p30 + 0x1p22 + 1}, {0x1p30 + 0x1p23}},
    {"i8", "i32", "i8", {128, -129, INT32_MIN, 5}, {127, -128, -128, 5}},
};

static void stores_round_once_and_saturate(void **state) {
    (void)state;
    for (int i = 0; i < 2 * WT_COUNT_OF(conversions); i++) {
        const conversion *c = &conversions[i / 2];
        open_with(i % 2 ? "gfx950" : "gfx942", c->operands, c->input, c->output, "v");
        run_on(c->values, WT_COUNT_OF(c->values));
        for (int e = 0; e < WT_COUNT_OF(c->values); e++) {
            double got = trial_get("d", e);
            if (got != c->stored[e] && !(isnan(got) && isnan(c->stored[e])))
                fail_msg("%a as %s gave %a, not %a", c->values[e], c->output, got, c->stored[e]);
        }
    }
}

static void integers_wrap(void **state) {
    (void)state;
    open_with("gfx908", "i8", "i32", "i32", "relu(-(v*2 - 1))");
    run_on((double[]){INT32_MAX, 0x1p30 + 1, -4}, 3);
    assert_true(trial_get("d", 0) == 3);
    assert_true(trial_get("d", 1) == INT32_MAX);
    assert_true(trial_get("d", 2) == 9);
}

static void division_is_correctly_rounded(void **state) {
    (void)state;
    static const double values[] = {3, -7, 0x1p-140, 1e38, INFINITY};
    open_with("gfx942", "f16", "f32", "f32", "0.1 / v");
    trial_sizes(1, 1, WT_COUNT_OF(values), 0);
    trial_fill(REF_RANDOM, 1);
    for (int i = 0; i < WT_COUNT_OF(values); i++)
        trial_set("x", i, values[i]);
    trial_run_and_check();
    for (int i = 0; i < WT_COUNT_OF(values); i++)
        assert_true(trial_get("d", i) == 0.1F / (float)values[i]);
}

// LLVM breaks on this one unless the sums leave the main loop as whole vectors.
static void a_long_epilogue_compiles_for_gfx908(void **state) {
    (void)state;
    trial_open(
        "gfx908", 0,
        "in a i8[m,k]; in b i8[n,k]; in x e2m1[m,n]; in y f32[m,n]; in z e2m3[]; in s f32\n"
        "let p = dot(a, b) + s*s; let q = p*z; let r = q + 0*y - p; let v = min(r + z*r, p)\n"
        "out d bf16[n,m] = v / (abs(q) + 0.5); out e f32[] = reduce_max(v)\n"
        "schedule pipeline=interleave tile=64x32x32 split_k=1",
        NULL);
    trial_sizes(1, 70, 40, 100);
    trial_expect_right(1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stores_round_once_and_saturate),
        cmocka_unit_test(integers_wrap),
        cmocka_unit_test(a_long_epilogue_compiles_for_gfx908),
        cmocka_unit_test(division_is_correctly_rounded),
    };
    return cmocka_run_group_tests(tests, NULL, trial_close);
}
