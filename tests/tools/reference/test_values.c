// The reference's values and bounds, in cases small enough to work out on paper.
#include <math.h>
#include <stdlib.h>

#include "tests/gen/spec/fixture.h"
#include "tools/reference/reference.h"

#define LIST(...) ((const double[]){__VA_ARGS__})

static void set_tensor(ref_problem *problem, int parameter, const double *values) {
    problem->tensors[parameter] = malloc(ref_byte_count(problem, parameter) + 1);
    for (size_t i = 0; i < ref_element_count(problem, parameter); i++)
        ref_store(problem->spec->parameters[parameter].type, problem->tensors[parameter], i,
                  values[i]);
}

static ref_answer answers[WT_MAX_PARAMETERS];

// Returns the answer of the last parameter.
static ref_answer compute(const ref_problem *problem, wt_target_id target) {
    wt_diagnostic error;
    ref_answers_free(answers);
    if (!ref_compute(problem, &wt_targets[target], NULL, answers, &error))
        fail_msg("%s", error.message);
    return answers[problem->spec->parameter_count - 1];
}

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
    wt_spec spec = parse(test_format("in a %s[m,k]; in b %s[n,k]; in s f32; in i i32\n"
                                     "let p = dot(a, b); out d f64[m,n] = %s",
                                     type, type, given.expression ? given.expression : "p"),
                         NULL);
    ref_problem problem;
    ref_problem_init(&problem, &spec, (int64_t[]){0, 1, 1, given.k});
    if (given.a) {
        set_tensor(&problem, 0, given.a);
        set_tensor(&problem, 1, given.b);
    }
    problem.scalars[2] = given.s;
    problem.scalars[3] = given.i;
    ref_answer answer = compute(&problem, given.target);
    ref_estimate estimate = answer.elements[0];
    ref_problem_free(&problem);
    wt_spec_free(&spec);
    return estimate;
}

#define ESTIMATE(...) estimate_of((single){__VA_ARGS__})

static ref_estimate at(const char *expression, double p) {
    return ESTIMATE(.expression = expression, .k = 1, .a = &p, .b = LIST(1));
}

static bool is_exactly(ref_estimate estimate, double value) {
    return estimate.error == 0 && (isnan(value) ? isnan(estimate.value) : estimate.value == value);
}

static bool is_near(double got, double expected) {
    return fabs(got - expected) <= 1e-6 * fabs(expected);
}

static void layouts_and_broadcasts(void **state) {
    (void)state;
    wt_spec spec = parse("in a f16[k,batch,m]; in b f16[n,k]; in r i8[m]; in c f32[n,batch]\n"
                         "out d f32[batch,n,m] = dot(a, b)*r + c",
                         NULL);
    ref_problem problem;
    ref_problem_init(&problem, &spec, (int64_t[]){2, 2, 3, 2});
    set_tensor(&problem, 0, LIST(1, 2, 3, 4, 5, 6, 7, 8));
    set_tensor(&problem, 1, LIST(1, 0, 0, 1, 10, 1));
    set_tensor(&problem, 2, LIST(1, -1));
    set_tensor(&problem, 3, LIST(100, 200, 300, 400, 500, 600));
    const double expected[] = {101, 98, 305, 294, 515, 474, 203, 196, 407, 392, 637, 552};
    ref_answer answer = compute(&problem, WT_GFX942);
    assert_int_equal(answer.count, 12);
    for (int i = 0; i < 12; i++)
        assert_true(is_exactly(answer.elements[i], expected[i]));
    ref_problem_free(&problem);
    wt_spec_free(&spec);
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
    for (given.target = 0; given.target < WT_TARGET_COUNT; given.target++)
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
                 {"(p*1024 + 1)*1.0", 0x1p24},   {"p/65536", 0.25}};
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
    assert_true(is_near(at("gelu(p)", 1).value, 0.84134475));
    assert_true(is_near(at("gelu(p)", -2).value, -0.04550026));
    assert_true(is_near(at("gelu_tanh(p)", 1).value, 0.84119199));
    assert_true(is_near(at("gelu_tanh(p)", -2).value, -0.04540231));
    assert_true(is_near(at("silu(p)", 1).value, 0.73105858));
    assert_true(is_near(at("silu(p)", -2).value, -0.23840584));
    for (int i = 0; i <= WT_SILU; i++) {
        const char *call = test_format("%s(p)", wt_functions[i].name);
        assert_true(is_near(at(call, 4).error, wt_functions[i].exact ? 0 : 0x1p-19));
        assert_true(is_exactly(at(call, NAN), NAN));
        assert_true(is_exactly(at(call, INFINITY), INFINITY));
        assert_true(is_exactly(at(call, -INFINITY), 0));
    }
}

static void impossible_problems(void **state) {
    (void)state;
    wt_spec spec = parse(GEMM, NULL);
    ref_problem problem;
    wt_diagnostic error;
    ref_answers_free(answers);
    ref_problem_init(&problem, &spec, (int64_t[]){1, 2, 2, 2});
    assert_false(ref_compute(&problem, wt_targets, NULL, answers, &error));
    assert_contains(error.message, "'a' is read, but has no values");
    ref_problem_init(&problem, &spec, (int64_t[]){1, INT64_MAX, 2, INT64_MAX});
    assert_true(ref_byte_count(&problem, 0) == SIZE_MAX);
    assert_false(ref_fill_inputs(&problem, REF_RANDOM, 1, &error));
    assert_contains(error.message, "use smaller sizes");
    ref_problem_init(&problem, &spec, (int64_t[]){1, -1, 0, 0});
    assert_false(ref_compute(&problem, wt_targets, NULL, answers, &error));
    assert_contains(error.message, "m is -1");
    ref_problem_init(&problem, &spec, (int64_t[]){1, 0, 5, 5});
    ref_answer answer = compute(&problem, WT_GFX942);
    assert_true(answer.count == 0 && ref_compare(&answer, NULL).wrong == 0);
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
        cmocka_unit_test(impossible_problems),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
