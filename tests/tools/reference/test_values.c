// The reference's values and bounds, in cases small enough to work out on paper.
#include <math.h>

#include "tests/tools/reference/fixture.h"

// One element. The expression may use p, the dot of a and b, and the scalars s and i.
typedef struct {
    const char *type, *expression;
    int k;
    const double *a, *b;
    double s, i;
    wt_target_id target;
} single;

static ref_estimate estimate_of(single given) {
    const char *type = given.type ? given.type : "f32";
    start_problem(test_format("in a %s[m,k]; in b %s[n,k]; in s f32; in i i32\n"
                              "let p = dot(a, b); out d f64[m,n] = %s",
                              type, type, given.expression ? given.expression : "p"),
                  1, 1, 1, given.k);
    if (given.a) {
        set_tensor("a", given.a);
        set_tensor("b", given.b);
    } else {
        ref_problem_free(&problem);
    }
    problem.scalars[2] = given.s;
    problem.scalars[3] = given.i;
    compute(given.target);
    return estimate_at("d", 0);
}

#define ESTIMATE(...) estimate_of((single){__VA_ARGS__})

static ref_estimate at(const char *expression, double p) {
    return ESTIMATE(.expression = expression, .k = 1, .a = &p, .b = LIST(1));
}

static bool is_near(double got, double expected) {
    return fabs(got - expected) <= 1e-6 * fabs(expected);
}

static void layouts_and_broadcasts(void **state) {
    (void)state;
    start_problem("in a f16[k,batch,m]; in b f16[n,k]; in r i8[m]; in c f32[n,batch]\n"
                  "out d f32[batch,n,m] = dot(a, b)*r + c",
                  2, 2, 3, 2);
    set_tensor("a", LIST(1, 2, 3, 4, 5, 6, 7, 8));
    set_tensor("b", LIST(1, 0, 0, 1, 10, 1));
    set_tensor("r", LIST(1, -1));
    set_tensor("c", LIST(100, 200, 300, 400, 500, 600));
    compute(WT_GFX942);
    EXPECT_EXACTLY("d", 101, 98, 305, 294, 515, 474, 203, 196, 407, 392, 637, 552);
}

static void sums(void **state) {
    (void)state;
    assert_true(is_exactly(ESTIMATE(.expression = "p + 3"), 3));
    assert_true(
        is_exactly(ESTIMATE(.k = 2, .a = LIST(0x1p23, 1), .b = LIST(0.25, 0.25)), 0x1p21 + 0.25));
    ref_estimate wide = ESTIMATE(.k = 3, .a = LIST(0x1p24, 1, -0x1p24), .b = LIST(1, 1, 1));
    assert_true(wide.value == 1 && is_near(wide.error, 5 * 0x1p-23 * 0x1p24));
    assert_true(is_exactly(ESTIMATE(.type = "f64", .k = 2, .a = LIST(0x1p24, 1), .b = LIST(1, 1)),
                           0x1p24 + 1));
    ref_estimate fine = ESTIMATE(.type = "f64", .k = 1, .a = LIST(0.1), .b = LIST(0.1));
    assert_true(fine.error > 0 && fine.error < 2e-17);
    assert_true(ESTIMATE(.k = 1, .a = LIST(0x1p-100), .b = LIST(0x1p-100)).error > 0x1p-200);
    assert_true(
        isinf(ESTIMATE(.k = 2, .a = LIST(0x1p100, 0x1p100), .b = LIST(0x1p100, -0x1p100)).error));
    assert_true(is_exactly(ESTIMATE(.k = 2, .a = LIST(INFINITY, 1), .b = LIST(-1, 1)), -INFINITY));
    assert_true(is_exactly(ESTIMATE(.k = 2, .a = LIST(INFINITY, 1), .b = LIST(0, 1)), NAN));
}

static void gfx90a_flushes_16_bit_subnormals(void **state) {
    (void)state;
    single given = {.type = "f16", .k = 2, .a = LIST(0x1p-20, 0x1p-14), .b = LIST(1024, 1024)};
    for (given.target = 0; given.target < WT_AMD_TARGET_COUNT; given.target++)
        assert_true(
            is_exactly(estimate_of(given), 0x1p-4 + (given.target == WT_GFX90A ? 0 : 0x1p-10)));
    given = (single){
        .type = "bf16", .k = 1, .a = LIST(0x1p100), .b = LIST(0x1p-130), .target = WT_GFX90A};
    assert_true(is_exactly(estimate_of(given), 0));
    given.type = "f32";
    assert_true(is_exactly(estimate_of(given), 0x1p-30));
}

static void integers_wrap_and_convert_once(void **state) {
    (void)state;
    single given = {.type = "i8", .k = 1, .a = LIST(-128), .b = LIST(-128), .i = INT32_MAX};
    const struct {
        const char *expression;
        double value;
    } cases[] = {{"p + i", INT32_MIN + 16383.0}, {"p*i", -16384},
                 {"-(p*131072)", INT32_MIN},     {"relu(p + i)", 0},
                 {"(p*1024 + 1)*1.0", 0x1p24},   {"p/65536", 0.25},
                 {"abs(p*131072)", INT32_MIN},   {"where(p + i < 0, i, 0)", INT32_MAX}};
    for (int i = 0; i < WT_COUNT_OF(cases); i++) {
        given.expression = cases[i].expression;
        assert_true(is_exactly(estimate_of(given), cases[i].value));
    }
}

static void a_zero_scalar_hides_its_product(void **state) {
    (void)state;
    assert_true(is_exactly(ESTIMATE(.expression = "s*gelu(p) + 2", .k = 5), 2));
    assert_true(is_exactly(ESTIMATE(.expression = "s*p", .k = 5, .s = 1e-60), 0));
    assert_true(is_exactly(at("s*p", NAN), 0));
    assert_true(is_exactly(at("0*p", NAN), NAN));
}

static void arithmetic(void **state) {
    (void)state;
    assert_true(is_exactly(at("-(p*0.5 - 7)/4", 3), 1.375));
    assert_true(is_near(at("p/3", 1).error, 0x1p-24 / 3));
    assert_true(at("p + 1e30", 1).error > 0);
    assert_true(is_near(at("p/3*3 - 1", 1).error, 0x1p-23));
    assert_true(isinf(at("1/(p/3*3 - 1)", 1).error));
    assert_true(isinf(at("1/p", 0).error));
    assert_true(is_exactly(at("p/p", 0), NAN));
    assert_true(is_exactly(at("p*p", 1e30), INFINITY));
    assert_true(is_exactly(at("1/p", INFINITY), 0));
    assert_true(is_exactly(at("relu(p/3)", -1), 0));
}

static void functions(void **state) {
    (void)state;
    static const struct {
        const char *call;
        double at_1, at_minus_2, at_minus_infinity, at_infinity;
    } cases[] = {
        {"relu(p)", 1, 0, 0, INFINITY},
        {"gelu(p)", 0.84134475, -0.04550026, 0, INFINITY},
        {"gelu_tanh(p)", 0.84119199, -0.04540231, 0, INFINITY},
        {"silu(p)", 0.73105858, -0.23840584, 0, INFINITY},
        {"sigmoid(p)", 0.73105858, 0.11920292, 0, 1},
        {"tanh(p)", 0.76159416, -0.96402758, -1, 1},
        {"hardswish(p)", 2.0 / 3, -1.0 / 3, 0, INFINITY},
        {"exp(p)", 2.71828183, 0.13533528, 0, INFINITY},
        {"log(p + 4)", 1.60943791, 0.69314718, NAN, INFINITY},
        {"sqrt(p + 4)", 2.23606798, 1.41421356, NAN, INFINITY},
        {"rsqrt(p + 4)", 0.44721360, 0.70710678, NAN, 0},
        {"abs(p)", 1, 2, INFINITY, INFINITY},
        {"min(0, p)", 0, -2, -INFINITY, 0},
        {"max(p, -1)", 1, -1, -1, INFINITY},
        {"clamp(p, -1, 0.5)", 0.5, -1, -1, 0.5},
        {"relu_grad(p)", 1, 0, 0, 1},
        {"gelu_tanh_grad(p)", 1.08296408, -0.08609926, 0, 1},
    };
    assert_int_equal(WT_COUNT_OF(cases), WT_FUNCTION_COUNT);
    for (int i = 0; i < WT_COUNT_OF(cases); i++) {
        assert_true(is_near(at(cases[i].call, 1).value, cases[i].at_1));
        assert_true(is_near(at(cases[i].call, -2).value, cases[i].at_minus_2));
        assert_true(at(cases[i].call, 1).error <= (wt_functions[i].exact ? 0 : 0x1p-20));
        assert_true(is_exactly(at(cases[i].call, NAN), NAN));
        assert_true(is_exactly(at(cases[i].call, -INFINITY), cases[i].at_minus_infinity));
        assert_true(is_exactly(at(cases[i].call, INFINITY), cases[i].at_infinity));
    }
}

// p/3*3 - 1 is 0, to within 2^-23.
#define DOUBTFUL "(p/3*3 - 1)"

static void functions_carry_errors(void **state) {
    (void)state;
    assert_true(is_near(at("exp(" DOUBTFUL "*8388608)", 1).error, sinh(1)));
    assert_true(is_near(at("relu" DOUBTFUL, 1).error, 0x1p-24));
    assert_true(at("sqrt(abs" DOUBTFUL ")", 1).error < 0x1p-12);
    assert_true(is_exactly(at("clamp(p/3, 1, 2)", 1), 1));
    assert_true(is_exactly(at("sqrt(p/3)", -1), NAN));
    assert_true(is_exactly(at("log(p)", 0), -INFINITY) && is_exactly(at("exp(p)", 89), INFINITY));
    assert_true(isinf(at("log" DOUBTFUL, 1).error) && isinf(at("rsqrt(p)", 0).error));
    assert_true(is_exactly(at("max(1/" DOUBTFUL ", sqrt(-p))", 1), NAN));
}

static bool passes(double got) {
    return ref_compare(&answers[parameter_named("d")], &got).wrong == 0;
}

static void comparisons(void **state) {
    (void)state;
    const char *all = "where(p < 2, 1, 0) + where(p <= 2, 2, 0) + where(p > 2, 4, 0) + "
                      "where(p >= 2, 8, 0) + where(p == 2, 16, 0) + where(p != 2, 32, 0)";
    assert_true(is_exactly(at(all, 1), 35) && is_exactly(at(all, 2), 26));
    assert_true(is_exactly(at(all, 3), 44) && is_exactly(at(all, NAN), 32));
    assert_true(is_exactly(at("where(p/3 > 0, 5, 1/" DOUBTFUL ")", 1), 5));
    assert_true(is_exactly(at("where(p/3 != p/3, 5, 6)", 1), 6));
}

static void a_doubtful_comparison_may_go_either_way_but_no_other(void **state) {
    (void)state;
    at("10/where(" DOUBTFUL " < 0, -1, 2)", 1);
    assert_true(passes(-10) && passes(5));
    assert_false(passes(0) || passes(-9.999) || passes(4.999) || passes(5.001) || passes(NAN));
    at("relu_grad" DOUBTFUL, 1);
    assert_true(passes(0) && passes(1) && !passes(0.5));
    assert_true(
        is_exactly(at("where(" DOUBTFUL " < 0, 1, 3) + where(" DOUBTFUL " < 0, 3, 1)", 1), 4));
    assert_true(isinf(at("where(" DOUBTFUL " < 0, 1, sqrt(-p))", 1).error));
    assert_true(
        isinf(at(test_format("%s0", repeat("where(" DOUBTFUL " < %de-9, 1, 0) + ", 9)), 1).error));
}

static void impossible_problems(void **state) {
    (void)state;
    end_problem(NULL);
    wt_spec spec = parse(GEMM, NULL);
    wt_diagnostic error;
    ref_problem_init(&problem, &spec, (int64_t[WT_INDEX_COUNT]){1, 2, 2, 2});
    assert_false(ref_compute(&problem, wt_targets, NULL, answers, &error));
    assert_contains(error.message, "'a' is read, but has no values");
    ref_problem_init(&problem, &spec, (int64_t[WT_INDEX_COUNT]){1, INT64_MAX, 2, INT64_MAX});
    assert_true(ref_byte_count(&problem, 0) == SIZE_MAX);
    assert_false(ref_fill_inputs(&problem, REF_RANDOM, 1, &error));
    assert_contains(error.message, "use smaller sizes");
    ref_problem_init(&problem, &spec, (int64_t[WT_INDEX_COUNT]){1, -1, 0, 0});
    assert_false(ref_compute(&problem, wt_targets, NULL, answers, &error));
    assert_contains(error.message, "m is -1");
    ref_problem_init(&problem, &spec, (int64_t[WT_INDEX_COUNT]){1, 0, 5, 5});
    compute(WT_GFX942);
    assert_true(answers[2].count == 0 && ref_compare(&answers[2], NULL).wrong == 0);
    problem.spec = NULL;
    wt_spec_free(&spec);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layouts_and_broadcasts),
        cmocka_unit_test(sums),
        cmocka_unit_test(gfx90a_flushes_16_bit_subnormals),
        cmocka_unit_test(integers_wrap_and_convert_once),
        cmocka_unit_test(a_zero_scalar_hides_its_product),
        cmocka_unit_test(arithmetic),
        cmocka_unit_test(functions),
        cmocka_unit_test(functions_carry_errors),
        cmocka_unit_test(comparisons),
        cmocka_unit_test(a_doubtful_comparison_may_go_either_way_but_no_other),
        cmocka_unit_test(impossible_problems),
    };
    return cmocka_run_group_tests(tests, NULL, end_problem);
}
