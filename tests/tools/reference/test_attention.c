// The reference's attention: its values, its seeded inputs, and what its bounds let through.
#include <math.h>
#include <stdlib.h>

#include "tests/tools/reference/fixture.h"

#define SIZES(...) ((const int64_t[WT_INDEX_COUNT]){[WT_D] = 16, __VA_ARGS__})
#define PLAIN "kernel a\nsize d=16\nin q f16[sq,d]\nin k f16[sk,d]\nin v f16[sk,d]\n"
#define BATCHED                                                                                    \
    "kernel a\nsize d=16\nin q f16[batch,sq,d]\nin k f16[batch,sk,d]\nin v f16[batch,sk,d]\n"
#define PAGED                                                                                      \
    "kernel a\nsize d=16 slot=4\nin q f16[sq,h,d]\nin k f16[page,slot,h/2,d]\n"                    \
    "in v f16[page,slot,h/2,d]\nin start i32[batch+1]\nin table i32[batch,sk/4]\n"                 \
    "in len i32[batch]\n"                                                                          \
    "out o f32[sq,h,d] = attention(q, k, v, q_start=start, pages=table, k_len=len)\n"

// Each row of `length` elements holds first, first + step and so on.
static void set_rows(const char *name, size_t length, double first, double step) {
    int tensor = parameter_named(name);
    for (size_t i = 0; i < ref_element_count(&problem, tensor); i++) {
        size_t row = i / length;
        ref_set_code(&problem, tensor, i, ref_encode(WT_F16, first + step * (double)row));
    }
}

// All scores are 0, and key j has the value j + 1.
static void start_counting(const char *text, const int64_t sizes[WT_INDEX_COUNT]) {
    start_sized_problem(text, sizes);
    set_rows("q", 16, 0, 0);
    set_rows("k", 16, 1, 0);
    set_rows("v", 16, 1, 1);
}

static void expect_near(const char *output, size_t element, double value) {
    ref_estimate found = estimate_at(output, element);
    if (found.value != value && !(fabs(found.value - value) <= 1e-9))
        fail_msg("%s[%zu] is %.10g, not %.10g", output, element, found.value, value);
    assert_true(found.error >= 0 && found.error <= 0.002 * fmax(fabs(value), 1));
}

static void expect_rows(const double *values, size_t count) {
    compute(WT_GFX942);
    for (size_t row = 0; row < count; row++)
        expect_near("o", 16 * row + row % 16, values[row]);
}

static void masks_follow_their_alignment(void **state) {
    (void)state;
    const char *bottom = PLAIN "out o f32[sq,d] = attention(q, k, v, causal=bottom_right)\n";
    start_counting(bottom, SIZES([WT_SQ] = 2, [WT_SK] = 5));
    expect_rows(LIST(2.5, 3), 2);
    start_counting(bottom, SIZES([WT_SQ] = 5, [WT_SK] = 2));
    expect_rows(LIST(0, 0, 0, 1, 1.5), 5);
    start_counting(PLAIN "out o f32[sq,d] = attention(q, k, v, causal=top_left)\n",
                   SIZES([WT_SQ] = 2, [WT_SK] = 5));
    expect_rows(LIST(1, 1.5), 2);
    start_counting(PLAIN "out o f32[sq,d] = attention(q, k, v, causal=top_left, window=2)\n",
                   SIZES([WT_SQ] = 6, [WT_SK] = 4));
    expect_rows(LIST(1, 1.5, 2.5, 3.5, 4, 0), 6);
}

static void options_apply_in_order(void **state) {
    (void)state;
    start_counting("kernel a\nsize d=16\nin q f16[h,sq,d]\nin k f16[sk,d]\nin v f16[sk,d]\n"
                   "in b f32[sk]\nin s f32[h]\n"
                   "let p = attention(q, k*2, v*3, scale=0.125, softcap=2, bias=b, sinks=s)\n"
                   "out o f32[h,sq,d] = p + 1\nout l f32[h,sq] = logsumexp(p)\n",
                   SIZES([WT_H] = 1, [WT_SQ] = 1, [WT_SK] = 3));
    set_rows("q", 16, 0.5, 0);
    set_rows("k", 16, 1, -2);
    set_tensor("b", LIST(0.25, 1, -INFINITY));
    set_tensor("s", LIST(0.5));
    compute(WT_GFX942);
    double first = exp(2 * tanh(1) + 0.25), second = exp(2 * tanh(-1) + 1);
    double total = first + second + exp(0.5);
    expect_near("o", 3, 1 + 3 * (first + 2 * second) / total);
    expect_near("l", 0, log(total));
}

static void lengths_are_clamped(void **state) {
    (void)state;
    start_counting(BATCHED "in ql i32[batch]\nin kl i32[batch]\n"
                           "let p = attention(q, k, v, q_len=ql, k_len=kl)\n"
                           "out o f32[batch,sq,d] = p\nout l f32[batch,sq] = logsumexp(p)\n",
                   SIZES([WT_BATCH] = 3, [WT_SQ] = 2, [WT_SK] = 3));
    set_tensor("ql", LIST(1, 99, 2));
    set_tensor("kl", LIST(2, 99, -5));
    expect_rows(LIST(1.5, 0, 5, 5, 0, 0), 6);
    expect_near("l", 0, log(2));
    assert_true(is_exactly(estimate_at("l", 1), -INFINITY));
    assert_true(is_exactly(estimate_at("l", 4), -INFINITY));
    assert_true(ref_work_of(&problem).flops == 2 * 32 * (1 * 2 + 2 * 3));
}

static void pages_and_starts_place_sequences(void **state) {
    (void)state;
    start_counting(
        PAGED,
        SIZES([WT_BATCH] = 2, [WT_H] = 2, [WT_SQ] = 4, [WT_SK] = 8, [WT_PAGE] = 3, [WT_SLOT] = 4));
    set_tensor("start", LIST(1, 2, 3));
    set_tensor("len", LIST(5, 1));
    set_tensor("table", LIST(1, -7, 99, 0));
    compute(WT_GFX942);
    expect_near("o", 32, (5 + 6 + 7 + 8 + 1) / 5.0);
    expect_near("o", 64 + 16, 9);
    assert_true(estimate_at("o", 0).error == REF_UNWRITTEN && !ref_is_written(&problem, 0));
    assert_true(estimate_at("o", 96).error == REF_UNWRITTEN && !ref_is_written(&problem, 3));
    assert_true(ref_is_written(&problem, 1) && ref_is_written(&problem, 2));
    // Two rows of q and of o, six keys and values with their share of the table, start and len.
    assert_float_equal(ref_work_of(&problem).bytes, 2 * 32 * (2 + 4) + 6 * (64 + 1) + 12 + 8, 1e-3);
}

static void seeded_inputs_are_ragged_and_poisoned(void **state) {
    (void)state;
    start_sized_problem(PAGED, SIZES([WT_BATCH] = 5, [WT_H] = 2, [WT_SQ] = 40, [WT_SK] = 30,
                                     [WT_PAGE] = 40, [WT_SLOT] = 4));
    fill_inputs(REF_RANDOM, 3);
    int full = 0, empty = 0, keys = 0, k = parameter_named("k"), start = parameter_named("start");
    for (int batch = 0; batch < 5; batch++) {
        int length = (int)ref_get(&problem, parameter_named("len"), batch);
        full += length == 30;
        empty += length == 0;
        keys += ref_get(&problem, start, batch + 1) > ref_get(&problem, start, batch) ? length : 0;
    }
    assert_true(full > 0 && empty > 0 && keys > 0);
    for (size_t i = 0; i < ref_element_count(&problem, k); i += 16)
        keys -= !isnan(ref_get(&problem, k, i));
    assert_int_equal(keys, 0); // so no two sequences share a page
    assert_false(ref_is_written(&problem, 0) || ref_is_written(&problem, 39));
    compute(WT_GFX942);
    for (size_t i = 0; i < answers[parameter_named("o")].count; i++)
        assert_true(isfinite(estimate_at("o", i).value + estimate_at("o", i).error));
}

enum { DEPTH = 128, QUERIES = 4, NONE = -1 };

// A kernel in f32 that chops its weights to bf16, and may lose one key.
static ref_verdict verdict_on_kernel(int64_t lost_key) {
    int q = parameter_named("q"), k = parameter_named("k"), v = parameter_named("v");
    uint16_t stored[QUERIES * DEPTH];
    for (size_t row = 0; row < QUERIES; row++) {
        float sums[DEPTH] = {0}, total = 0;
        for (int64_t key = 0; key < problem.sizes[WT_SK]; key++) {
            float score = 0;
            for (size_t i = 0; i < DEPTH; i++)
                score += (float)(ref_get(&problem, q, row * DEPTH + i) *
                                 ref_get(&problem, k, key * DEPTH + i));
            float weight = key == lost_key ? 0 : expf(score / sqrtf(DEPTH));
            float chopped = (float)ref_decode(WT_BF16, ref_encode(WT_F32, weight) >> 16);
            total += weight;
            for (size_t i = 0; i < DEPTH; i++)
                sums[i] += chopped * (float)ref_get(&problem, v, key * DEPTH + i);
        }
        for (size_t i = 0; i < DEPTH; i++)
            ref_store(WT_BF16, stored, row * DEPTH + i, sums[i] / total);
    }
    return ref_compare(&answers[parameter_named("o")], stored);
}

static void one_lost_key_among_thousands_shows(void **state) {
    (void)state;
    start_sized_problem(
        "kernel a\nsize d=128\nin q bf16[sq,d]\nin k bf16[sk,d]\nin v bf16[sk,d]\n"
        "out o bf16[sq,d] = attention(q, k, v)\n",
        (int64_t[WT_INDEX_COUNT]){[WT_SQ] = QUERIES, [WT_SK] = 2048, [WT_D] = DEPTH});
    for (ref_input_kind kind = REF_SMALL_INTEGERS; kind <= REF_RANDOM; kind++) {
        fill_inputs(kind, 1);
        compute(WT_GFX942);
        ref_verdict verdict = verdict_on_kernel(NONE);
        assert_true(verdict.wrong == 0 && verdict.unbounded == 0 && verdict.worst_ratio > 0.1);
        for (int64_t key = 0; kind == REF_SMALL_INTEGERS && key < 2048; key += 409)
            assert_true(verdict_on_kernel(key).wrong > 0);
    }
}

static void a_sample_holds_whole_rows(void **state) {
    (void)state;
    start_counting(PLAIN "let p = attention(q, k, v, causal=top_left)\n"
                         "out o f32[d,sq] = p\nout l f32[sq] = logsumexp(p)\n",
                   SIZES([WT_SQ] = 1000, [WT_SK] = 1000));
    problem.max_checked = 64;
    compute(WT_GFX942);
    assert_int_equal(answers[parameter_named("o")].count, 64);
    for (size_t i = 0; i < 4; i++) {
        double keys = (double)ref_sample_position(1000, 4, (int64_t)i) + 1;
        expect_near("o", 60 + i, (keys + 1) / 2);
        expect_near("l", i, log(keys));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(masks_follow_their_alignment),
        cmocka_unit_test(options_apply_in_order),
        cmocka_unit_test(lengths_are_clamped),
        cmocka_unit_test(pages_and_starts_place_sequences),
        cmocka_unit_test(seeded_inputs_are_ragged_and_poisoned),
        cmocka_unit_test(one_lost_key_among_thousands_shows),
        cmocka_unit_test(a_sample_holds_whole_rows),
    };
    return cmocka_run_group_tests(tests, NULL, end_problem);
}
