// A plain f32 GEMM stands in for a kernel. Every right form of it must pass, and every fault fail.
#include <math.h>
#include <stdlib.h>

#include "tests/gen/spec/fixture.h"
#include "tools/reference/reference.h"

enum { A, B, BIAS, D };

typedef enum {
    IN_ORDER,
    SPLIT_AND_REVERSED,
    TRUNCATING_SUMS,
    LOSES_A_PRODUCT,
    REPEATS_A_PRODUCT,
    TRANSPOSES_B,
    SWAPS_TWO_K_OF_A,
    TAKES_BIAS_BY_ROW,
    SUMS_IN_F16,
    FORM_COUNT,
} form;

#define FIRST_FAULT LOSES_A_PRODUCT
#define FIRST_ROUNDING_FAULT SUMS_IN_F16 // a 16-bit output or exact sums can hide these

typedef struct {
    wt_spec spec;
    ref_problem problem;
    ref_answer answers[WT_MAX_PARAMETERS];
    void *stored;
} trial;

static void start(trial *run, const char *in, const char *out, int64_t m, int64_t n, int64_t k,
                  ref_input_kind kind) {
    run->spec = parse(test_format("in a %s[m,k]; in b %s[n,k]; in bias f32[n]\n"
                                  "out d %s[m,n] = silu(dot(a, b)*0.3 + bias)",
                                  in, in, out),
                      NULL);
    ref_problem_init(&run->problem, &run->spec, (int64_t[WT_INDEX_COUNT]){1, m, n, k});
    assert_true(ref_fill_inputs(&run->problem, kind, 7, &(wt_diagnostic){0}));
    assert_true(ref_compute(&run->problem, &wt_targets[WT_GFX942], NULL, run->answers,
                            &(wt_diagnostic){0}));
    run->stored = malloc(ref_byte_count(&run->problem, D));
}

static void finish(trial *run) {
    free(run->stored);
    ref_answers_free(run->answers);
    ref_problem_free(&run->problem);
    wt_spec_free(&run->spec);
}

static float load(const trial *run, int parameter, int64_t index) {
    return (float)ref_load(run->spec.parameters[parameter].type, run->problem.tensors[parameter],
                           index);
}

static float add(form how, float sum, float product) {
    float nearest = sum + product;
    if (how == TRUNCATING_SUMS && nearest > (double)sum + product)
        return nextafterf(nearest, -INFINITY);
    return how == SUMS_IN_F16 ? (float)ref_round(WT_F16, nearest) : nearest;
}

static float element(const trial *run, form how, int64_t row, int64_t column) {
    int64_t n = run->problem.sizes[WT_N], depth = run->problem.sizes[WT_K];
    float sums[3] = {0};
    for (int64_t step = how == LOSES_A_PRODUCT; step < depth + (how == REPEATS_A_PRODUCT); step++) {
        int64_t k = how == SPLIT_AND_REVERSED ? depth - 1 - step : step % depth;
        float a = load(run, A, row * depth + (how == SWAPS_TWO_K_OF_A && k < 2 ? 1 - k : k));
        float b = load(run, B, how == TRANSPOSES_B ? k * n + column : column * depth + k);
        float *sum = &sums[how == SPLIT_AND_REVERSED ? 3 * k / depth : 0];
        *sum = add(how, *sum, a * b);
    }
    float sum = sums[0] + sums[1] + sums[2];
    float bias = load(run, BIAS, how == TAKES_BIAS_BY_ROW ? row % n : column);
    float x = how == IN_ORDER ? sum * 0.3F + bias : fmaf(sum, 0.3F, bias);
    return x / (1 + expf(-x));
}

static ref_verdict verdict_of(const trial *run, form how) {
    int64_t m = run->problem.sizes[WT_M], n = run->problem.sizes[WT_N];
    for (int64_t i = 0; i < m * n; i++)
        ref_store(run->answers[D].type, run->stored, i, element(run, how, i / n, i % n));
    return ref_compare(&run->answers[D], run->stored);
}

static void judge_forms(const char *in, const char *out, int64_t k, ref_input_kind kind, form end) {
    trial run;
    start(&run, in, out, 5, 7, k, kind);
    for (form how = IN_ORDER; how < end; how++) {
        ref_verdict verdict = verdict_of(&run, how);
        bool faulty = how >= FIRST_FAULT;
        if ((verdict.wrong > 0) != faulty || (verdict.worst_ratio > 1) != faulty ||
            verdict.unbounded)
            fail_msg("%s to %s, k=%d, inputs %d, form %d: %zu wrong, worst ratio %g", in, out,
                     (int)k, kind, how, verdict.wrong, verdict.worst_ratio);
    }
    finish(&run);
}

static void faults_fail_on_random_values(void **state) {
    (void)state;
    judge_forms("f32", "f32", 3, REF_RANDOM, FORM_COUNT);
    judge_forms("f16", "f16", 130, REF_RANDOM, FORM_COUNT);
    judge_forms("bf16", "f32", 256, REF_RANDOM, FORM_COUNT);
    judge_forms("bf16", "bf16", 1024, REF_RANDOM, FIRST_ROUNDING_FAULT);
    judge_forms("i8", "f32", 300, REF_RANDOM, FIRST_ROUNDING_FAULT);
}

static void faults_fail_on_small_integers_at_any_depth(void **state) {
    (void)state;
    judge_forms("f16", "i8", 17, REF_SMALL_INTEGERS, FIRST_ROUNDING_FAULT);
    judge_forms("bf16", "bf16", test_long() ? 1 << 18 : 1 << 14, REF_SMALL_INTEGERS,
                FIRST_ROUNDING_FAULT);
}

static void equal_terms_that_round_one_way_pass(void **state) {
    (void)state;
    trial run;
    start(&run, "f32", "f32", 1, 1, 20000, REF_RANDOM);
    for (int k = 0; k < 20000; k++) {
        ref_store(WT_F32, run.problem.tensors[A], k, k ? 0x1.FFp-24 : 1);
        ref_store(WT_F32, run.problem.tensors[B], k, 1024);
    }
    ref_answers_free(run.answers);
    assert_true(ref_compute(&run.problem, wt_targets, NULL, run.answers, &(wt_diagnostic){0}));
    ref_verdict verdict = verdict_of(&run, TRUNCATING_SUMS);
    assert_int_equal(verdict.wrong, 0);
    // The sum's bound is all but reached. silu, with a slope of 1 here, widens it by 1.1.
    assert_true(verdict.worst_ratio > 0.98 / 1.1);
    finish(&run);
}

static void count_report(void *context, double fraction) {
    double *last = context;
    assert_true(fraction >= *last && fraction <= 1);
    *last = fraction;
}

static void blocks_and_samples(void **state) {
    (void)state;
    trial run;
    start(&run, "f16", "f32", 259, 131, 5, REF_RANDOM);
    ref_verdict verdict = verdict_of(&run, IN_ORDER);
    assert_true(verdict.wrong == 0 && verdict.skipped == 0);

    ref_answers_free(run.answers);
    run.problem.max_checked = 1000;
    double done = 0;
    assert_true(ref_compute(&run.problem, wt_targets, &(ref_progress){count_report, &done},
                            run.answers, &(wt_diagnostic){0}));
    assert_true(done == 1 && run.answers[D].count > 500 && run.answers[D].count <= 1000);
    verdict = ref_compare(&run.answers[D], run.stored);
    assert_true(verdict.wrong == 0 && verdict.skipped == 259 * 131 - run.answers[D].count);

    ref_store(WT_F32, run.stored, 259 * 131 - 1, NAN);
    verdict = ref_compare(&run.answers[D], run.stored);
    assert_true(verdict.wrong == 1 && isnan(verdict.first_wrong.got));
    assert_true(verdict.first_wrong.position[0] == 258 && verdict.first_wrong.position[1] == 130);
    for (int i = 0; i < 16 * 16; i++)
        ref_store(WT_F32, run.stored, (96 + i / 16) * 131 + 48 + i % 16, 99);
    assert_true(ref_compare(&run.answers[D], run.stored).wrong > 1);
    finish(&run);
}

static ref_verdict judge_one(wt_type type, double value, double error, double got) {
    ref_answer answer = {.type = type,
                         .rank = 1,
                         .extents = {1},
                         .sampled = {1},
                         .count = 1,
                         .elements = &(ref_estimate){value, error}};
    char stored[8];
    ref_store(type, stored, 0, got);
    return ref_compare(&answer, stored);
}

static void the_store_has_no_tolerance_of_its_own(void **state) {
    (void)state;
    assert_int_equal(judge_one(WT_BF16, 257, 0, 256).wrong, 0);
    assert_true(isinf(judge_one(WT_BF16, 257, 0, 258).worst_ratio));
    assert_true(judge_one(WT_BF16, 256.75, 0.5, 258).worst_ratio == 0.5);
    ref_verdict truncated = judge_one(WT_BF16, 257.5, 0.25, 256);
    assert_true(truncated.wrong == 1 && truncated.worst_ratio == 2);
    assert_true(truncated.first_wrong.expected == 258 && truncated.first_wrong.bound == 0);
    assert_true(judge_one(WT_BF16, 255.25, 1, 256).worst_ratio == 0.25);
    assert_true(judge_one(WT_F16, 65519, 2, INFINITY).worst_ratio == 0.5);
    assert_int_equal(judge_one(WT_I8, 500, 1, 126).wrong, 1);
    assert_int_equal(judge_one(WT_I8, NAN, 0, 0).wrong, 0);
    assert_int_equal(judge_one(WT_F32, NAN, 0, 0).wrong, 1);
    assert_int_equal(judge_one(WT_F32, INFINITY, 0, -INFINITY).wrong, 1);
    assert_int_equal(judge_one(WT_F32, 0, 0, -0.0).wrong, 0);
    assert_int_equal(judge_one(WT_F32, 0, 0, 0).exact, 1);
    assert_int_equal(judge_one(WT_F32, 1, INFINITY, NAN).unbounded, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faults_fail_on_random_values),
        cmocka_unit_test(faults_fail_on_small_integers_at_any_depth),
        cmocka_unit_test(equal_terms_that_round_one_way_pass),
        cmocka_unit_test(blocks_and_samples),
        cmocka_unit_test(the_store_has_no_tolerance_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
