// Several outputs, reductions and two dots, in cases small enough to work out on paper.
#include <math.h>

#include "tests/tools/reference/fixture.h"

#define BATCHED "in a f16[batch,m,k]; in b f16[k,n]; let p = dot(a, b)\n"

static void reductions_remove_what_the_output_lacks(void **state) {
    (void)state;
    start_problem(BATCHED "in old f32[m]; in floor i32\n"
                          "out d f32[batch,m,n] = p; out all f32[] = reduce_sum(p)\n"
                          "out rows f32[m] = old + reduce_sum(p)\n"
                          "out most f32[n,batch] = max(floor, reduce_max(-p))\n"
                          "out db f32[n] = reduce_sum(b); out ka f32[k] = reduce_max(a)\n"
                          "out copies f32[m,batch] = 2*old",
                  2, 2, 3, 2);
    set_tensor("a", LIST(1, 2, 3, 4, 5, 6, 7, 8));
    set_tensor("b", LIST(1, 0, -1, 0, 1, 10));
    set_tensor("old", LIST(100, 200));
    problem.scalars[parameter_named("floor")] = -20;
    compute(WT_GFX942);
    EXPECT_EXACTLY("d", 1, 2, 19, 3, 4, 37, 5, 6, 55, 7, 8, 73);
    EXPECT_EXACTLY("all", 220);
    EXPECT_EXACTLY("rows", 188, 332);
    EXPECT_EXACTLY("most", -1, -5, -2, -6, -19, -20);
    EXPECT_EXACTLY("db", 1, 1, 9);
    EXPECT_EXACTLY("ka", 7, 8);
    EXPECT_EXACTLY("copies", 200, 200, 400, 400);
}

static void empty_reductions_are_stored(void **state) {
    (void)state;
    const char *text =
        OPERANDS "out sum f32[n] = reduce_sum(dot(a, b) + 1)\n"
                 "out most f32[] = reduce_max(dot(a, b)); out db f32[n] = reduce_max(b)";
    start_problem(text, 1, 0, 2, 1);
    set_tensor("b", LIST(3, 4));
    compute(WT_GFX942);
    EXPECT_EXACTLY("sum", 0, 0);
    EXPECT_EXACTLY("most", -INFINITY);
    EXPECT_EXACTLY("db", 3, 4);
    start_problem(text, 1, 3, 1, 0);
    compute(WT_GFX942);
    EXPECT_EXACTLY("sum", 3);
    EXPECT_EXACTLY("most", 0);
    EXPECT_EXACTLY("db", -INFINITY);
}

static void reductions_of_unusual_values(void **state) {
    (void)state;
    start_problem(OPERANDS "in c f32[m,n]; in i i32[n]; let v = dot(a, b) + c\n"
                           "out sum f32[m] = reduce_sum(v); out most f32[m] = reduce_max(v)\n"
                           "out wrapped f32[] = reduce_sum(i); out thirds f32[m] = reduce_max(v/3)",
                  1, 5, 2, 0);
    set_tensor("c", LIST(1, NAN, INFINITY, 1, INFINITY, -INFINITY, 0x1p24, 1, 3e38, 3e38));
    set_tensor("i", LIST(INT32_MAX, 2));
    compute(WT_GFX942);
    assert_true(is_exactly(estimate_at("sum", 0), NAN) && is_exactly(estimate_at("most", 0), NAN));
    assert_true(is_exactly(estimate_at("sum", 1), INFINITY));
    assert_true(is_exactly(estimate_at("sum", 2), NAN));
    assert_true(is_exactly(estimate_at("most", 2), INFINITY));
    assert_true(estimate_at("sum", 3).error >= 1 && estimate_at("sum", 3).error < 5);
    assert_true(isinf(estimate_at("sum", 4).error));
    assert_true(estimate_at("thirds", 3).error > 0.1 && estimate_at("thirds", 3).error < 0.5);
    EXPECT_EXACTLY("wrapped", INT32_MIN + 1.0);
}

static void a_reduction_spans_blocks_and_is_sampled_only_along_what_it_keeps(void **state) {
    (void)state;
    enum { M = 300, N = 131 };
    start_problem(OPERANDS "out d f32[m,n] = dot(a, b); out rows f32[m] = reduce_sum(dot(a, b))\n"
                           "out all f32[] = reduce_sum(dot(a, b))",
                  1, M, N, 3);
    compute(WT_GFX942);
    double rows[M] = {0}, all = 0;
    for (int i = 0; i < M * N; i++) {
        rows[i / N] += estimate_at("d", i).value;
        all += estimate_at("d", i).value;
    }
    expect_exactly("rows", rows, M);
    EXPECT_EXACTLY("all", all);

    problem.max_checked = problem.max_reduced = (size_t)40 * N;
    compute(WT_GFX942);
    const ref_answer *sample = &answers[parameter_named("rows")];
    assert_int_equal(sample->count, 38);
    for (int i = 0; i < 38; i++)
        assert_true(is_exactly(sample->elements[i], rows[ref_sample_position(M, 38, i)]));
    ref_verdict whole = {0}, none = ref_compare(&answers[parameter_named("all")], NULL);
    ref_verdict_add(&whole, 4, &none);
    assert_true(whole.compared == 0 && whole.skipped == 1 && whole.unchecked_outputs == 1 << 4);
}

static void each_dot_has_its_own_operand_and_use(void **state) {
    (void)state;
    start_problem("in a f16[m,k]; in g f16[n,k]; in u f16[k,n]; in alpha f32\n"
                  "out d f32[m,n] = alpha*dot(a, g) - dot(a, u)",
                  1, 1, 2, 2);
    set_tensor("a", LIST(1, 10));
    set_tensor("g", LIST(1, 2, 3, 4));
    set_tensor("u", LIST(1, 2, 3, 4));
    compute(WT_GFX942);
    EXPECT_EXACTLY("d", 21 - 31, 43 - 42);
    problem.scalars[parameter_named("alpha")] = 0;
    set_tensor("g", LIST(NAN, NAN, NAN, NAN));
    compute(WT_GFX942);
    EXPECT_EXACTLY("d", -31, -42);
}

static void a_check_that_can_hardly_fail_says_so(void **state) {
    (void)state;
    start_problem(OPERANDS "let p = dot(a, b); out fine e4m3[m,n] = p\n"
                           "out saturated e4m3[m,n] = p*1e6; out vanished i8[m,n] = p*1e-6\n"
                           "out nans f32[m,n] = log(-1 - abs(p)); out wild f32[m,n] = 1/(p - p)",
                  1, 4, 4, 5);
    compute(WT_GFX942);
    ref_verdict verdict = verdict_on_own_values();
    assert_int_equal(verdict.wrong, 0);
    assert_int_equal(verdict.weak_outputs, 1 << 3 | 1 << 4 | 1 << 5);
    assert_int_equal(verdict.unchecked_outputs, 1 << 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reductions_remove_what_the_output_lacks),
        cmocka_unit_test(empty_reductions_are_stored),
        cmocka_unit_test(reductions_of_unusual_values),
        cmocka_unit_test(a_reduction_spans_blocks_and_is_sampled_only_along_what_it_keeps),
        cmocka_unit_test(each_dot_has_its_own_operand_and_use),
        cmocka_unit_test(a_check_that_can_hardly_fail_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, end_problem);
}
