// Packed, grouped and scaled operands. Plain f32 loops stand in for kernels: the right ones must
// pass, and each fault must fail.
#include <math.h>
#include <string.h>

#include "tests/tools/reference/fixture.h"

static void every_form_by_hand(void **state) {
    (void)state;
    static const struct {
        const char *form;
        double sum; // k is 17: sixteen elements of 3 in the first group, and a 5 in the second
    } cases[] = {{"w", 53},
                 {"w*s", 96 - 2.5},
                 {"w - z", 32 - 2},
                 {"(w - z)*s", 64 + 1},
                 {"w*s - z", 80 - 9.5},
                 {"(w - 8)*s*s", -320 - 0.75}};
    for (int i = 0; i < WT_COUNT_OF(cases); i++) {
        start_problem(
            test_format("in a f16[m,k]; in w u4[n,k]; in z u4[k/16,n]; in s f16[n/2,k/16]\n"
                        "out d f32[m,n] = dot(a, %s)",
                        cases[i].form),
            1, 1, 2, 17);
        set_tensor("a", LIST(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1));
        assert_int_equal(ref_byte_count(&problem, parameter_named("w")), 18);
        memcpy((char *)problem.tensors[parameter_named("w")] + 9, "33333333\xF5", 9);
        memcpy(problem.tensors[parameter_named("z")], "\x10\x70", 2);
        set_tensor("s", LIST(2, -0.5));
        compute(WT_GFX942);
        assert_true(is_exactly(estimate_at("d", 1), cases[i].sum));
    }
}

static ref_estimate product_of(const char *x, const char *w, double a, double b, double s,
                               wt_target_id target) {
    start_problem(test_format("in a %s[m,k]; in w %s[n,k]; in s %s[n,k/32]\n"
                              "out d f32[m,n] = dot(a, w*s)",
                              x, w, *x == 'i' ? "i32" : "f32"),
                  1, 1, 1, 1);
    set_tensor("a", &a);
    set_tensor("w", &b);
    set_tensor("s", &s);
    compute(target);
    return estimate_at("d", 0);
}

static void a_weight_rounds_only_on_its_way_to_16_bits(void **state) {
    (void)state;
    assert_true(is_exactly(product_of("e4m3", "e4m3", 1, 1, 257, WT_GFX942), 257));
    assert_true(is_exactly(product_of("f16", "e4m3", 1, 1, 257, WT_GFX942), 257));
    ref_estimate rounded = product_of("bf16", "e4m3", 1, 1, 257, WT_GFX942);
    assert_true(rounded.value == 257 && rounded.error >= 2 && rounded.error < 2.001);
    assert_true(isinf(product_of("f16", "e4m3", 1, 448, 256, WT_GFX942).error));
    assert_true(is_exactly(product_of("f16", "e4m3", 1, 1, 0x1p-20, WT_GFX942), 0x1p-20));
    assert_true(product_of("f16", "e4m3", 1, 1, 0x1p-20, WT_GFX90A).error >= 0x1p-20);
    assert_true(is_exactly(product_of("e5m2", "e5m2", 1, 0x1p-16, 1, WT_GFX90A), 0x1p-16));
    assert_true(is_exactly(product_of("e4m3", "e4m3", 0, 1, NAN, WT_GFX942), NAN));
    assert_true(isinf(product_of("e4m3", "e4m3", 1, 1, INFINITY, WT_GFX942).error));
    assert_true(is_exactly(product_of("i8", "i4", 127, 7, INT32_MAX, WT_GFX942), 0x1p31 - 889));
}

// Of 1 * 1 and `small` squared. f32 holds their sum, and 13 bits of fraction may not.
static ref_estimate sum_of_two(const char *type, double small, wt_target_id target) {
    start_problem(test_format("in a %s[m,k]; in b %s[n,k]; out d f32[m,n] = dot(a, b)", type, type),
                  1, 1, 1, 2);
    set_tensor("a", LIST(1, small));
    set_tensor("b", LIST(1, small));
    compute(target);
    return estimate_at("d", 0);
}

static void only_hoppers_sums_of_8_bit_floats_are_short(void **state) {
    (void)state;
    double error = sum_of_two("e4m3", 0x1p-8, WT_SM_90).error;
    assert_true(error > 0x1p-16 && error < 0x1p-5);
    assert_true(is_exactly(sum_of_two("e4m3", 0.5, WT_SM_90), 1.25));
    assert_true(is_exactly(sum_of_two("e4m3", 0x1p-8, WT_GFX950), 1 + 0x1p-16));
    assert_true(is_exactly(sum_of_two("f16", 0x1p-8, WT_SM_90), 1 + 0x1p-16));
}

typedef enum {
    RIGHT,
    LOSES_THE_SHORT_GROUP,
    TAKES_THE_NEXT_SCALE,
    DROPS_THE_SCALES_SIGN,
    FORGETS_THE_ZERO,
    SWAPS_TWO_WEIGHTS,
    FORM_COUNT,
} form;

enum { A, W, Z, S, D };
enum { M = 6, N = 7, K = 200, GROUP = 48, GROUPS = 5 };

static float input(int parameter, int index) {
    return (float)ref_get(&problem, parameter, index);
}

// Towards 0, which is as far as a kernel may go.
static float truncated(wt_type type, float value) {
    uint64_t code = ref_encode(type, value);
    return (float)ref_decode(type, code - (fabs(ref_decode(type, code)) > fabsf(value)));
}

static float element(form how, int row, int column) {
    wt_type type = problem.spec->parameters[A].type;
    float total = 0;
    for (int group = 0; group < GROUPS - (how == LOSES_THE_SHORT_GROUP); group++) {
        float scale = input(S, column * GROUPS + (group + (how == TAKES_THE_NEXT_SCALE)) % GROUPS);
        float zero = how == FORGETS_THE_ZERO ? 0 : input(Z, group * N + column);
        scale = how == DROPS_THE_SCALES_SIGN ? fabsf(scale) : scale;
        float products = 0, sum = 0;
        for (int k = group * GROUP; k < wt_min(K, (group + 1) * GROUP); k++) {
            float a = input(A, row * K + k),
                  w = input(W, column * K + (k ^ (how == SWAPS_TWO_WEIGHTS && k < 8)));
            if (wt_types[type].bits == 16)
                total += a * truncated(type, (w - zero) * scale);
            products += a * w;
            sum += a;
        }
        if (wt_types[type].bits != 16)
            total += (products - zero * sum) * scale;
    }
    return total;
}

static void right_forms_pass_and_faults_fail(void **state) {
    (void)state;
    static const char *const types[][4] = {
        {"f16", "u4", "u4", "f16"},     {"bf16", "e2m1", "f32", "f32"},
        {"f16", "nf4", "bf16", "e4m3"}, {"e4m3", "i4", "f16", "f32"},
        {"i8", "u1", "u2", "f32"},      {"e3m2", "e2m3", "i2", "bf16"},
        {"f32", "f32", "f32", "f32"}};
    for (int i = 0; i < 2 * WT_COUNT_OF(types); i++) {
        const char *const *type = types[i / 2];
        start_problem(test_format("in a %s[m,k]; in w %s[n,k]; in z %s[k/48,n]; in s %s[n,k/48]\n"
                                  "out d f32[m,n] = dot(a, (w - z)*s)",
                                  type[0], type[1], type[2], type[3]),
                      1, M, N, K);
        ref_input_kind kind = i % 2 ? REF_RANDOM : REF_SMALL_INTEGERS;
        fill_inputs(kind, 3);
        compute(WT_GFX942);
        for (form how = RIGHT; how < FORM_COUNT; how++) {
            float stored[M * N];
            for (int e = 0; e < M * N; e++)
                stored[e] = element(how, e / N, e % N);
            ref_verdict verdict = ref_compare(&answers[D], stored);
            if ((verdict.wrong > 0) != (how != RIGHT) || verdict.unbounded ||
                (kind == REF_SMALL_INTEGERS && verdict.exact != verdict.compared))
                fail_msg("%s with %s, inputs %d, form %d: %zu wrong, %zu exact, worst ratio %g",
                         type[0], type[1], kind, how, verdict.wrong, verdict.exact,
                         verdict.worst_ratio);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_hoppers_sums_of_8_bit_floats_are_short),
        cmocka_unit_test(every_form_by_hand),
        cmocka_unit_test(a_weight_rounds_only_on_its_way_to_16_bits),
        cmocka_unit_test(right_forms_pass_and_faults_fail),
    };
    return cmocka_run_group_tests(tests, NULL, end_problem);
}
