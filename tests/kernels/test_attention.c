// Attention: the examples, faults that other libraries have had, and what serving depends on.
#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/kernels/trial.h"
#include "tools/codeobject/codeobject.h"

#define SIZES(...) ((const int64_t[WT_INDEX_COUNT]){__VA_ARGS__})
#define LIST(...) (const double[]){__VA_ARGS__}, sizeof(double[]){__VA_ARGS__} / sizeof(double)
#define HIP(name, parameters, ...)                                                                 \
    assert_int_equal(((int(*) parameters)dlsym(the.device.hip->library, #name))(__VA_ARGS__), 0)

#define PREFILL "sq=4096 sk=4096"
#define DECODE "sq=1 sk=4096"

static const char plain[] = "in q bf16[sq,d]; in k bf16[sk,d]; in v bf16[sk,d]\n";
static const char batched[] =
    "in q bf16[batch,sq,d]; in k bf16[batch,sk,d]; in v bf16[batch,sk,d]; size d=32\n";
static const char served[] =
    "in q bf16[sq,h,d]; in k bf16[page,slot,h/4,d]; in v bf16[page,slot,h/4,d]\n"
    "in start i32[batch+1]; in table i32[batch,sk/16]; in len i32[batch]; size d=64 slot=16\n"
    "let p = attention(q, k, v, q_start=start, pages=table, k_len=len, causal=bottom_right)\n"
    "out o bf16[sq,h,d] = p; out lse f32[h,sq] = logsumexp(p)\n";
static const char *const ways[] = {"split_k=1", "split_k=3", "stream_k=on"};

// The targets take turns.
static const char *next_arch(void) {
    static int turn;
    return trial_target(turn++)->name;
}

static int parameter(const char *name) {
    return harness_find_parameter(the.kernel.spec, name);
}

static void set_all(const char *name, const double *values, size_t count) {
    assert_int_equal(ref_element_count(&the.problem.values, parameter(name)), count);
    for (size_t i = 0; i < count; i++)
        trial_set(name, i, values[i]);
}

// Values everywhere, for a test that sets its own lengths.
static void fill_whole(uint64_t seed) {
    the.problem.values.keeps_unused = true;
    trial_fill(REF_RANDOM, seed);
}

static void poison_and_check(void) {
    assert_true(ref_poison_unused(&the.problem.values, &(wt_diagnostic){0}));
    assert_int_equal(trial_run_and_check().unbounded, 0);
}

static void *copy_of(const char *name) {
    size_t bytes = ref_byte_count(&the.problem.values, parameter(name));
    void *copy = malloc(bytes);
    assert_non_null(copy);
    return copy ? memcpy(copy, the.problem.values.tensors[parameter(name)], bytes) : NULL;
}

static void expect_same_bits(const char *name, const void *before) {
    assert_memory_equal(before, the.problem.values.tensors[parameter(name)],
                        ref_byte_count(&the.problem.values, parameter(name)));
}

// The examples

static void open_example(const char *arch, const char *name, const char *hint) {
    trial_parse(arch, 0, test_read_file(test_source_path("docs/examples/attention.wt"), NULL),
                name);
    trial_prepare(hint);
}

static void the_examples_are_right(void **state) {
    (void)state;
    for (int target = 0; target < trial_target_count(); target++) {
        const char *arch = trial_target(target)->name;
        open_example(arch, "gqa_causal", "h=32 sq=8192 sk=8192");
        trial_start(SIZES([WT_BATCH] = 1, [WT_H] = 8, [WT_SQ] = 70, [WT_SK] = 203));
        trial_expect_right(target);
        open_example(arch, "paged_decode", "batch=64 h=32 sq=1 sk=4096");
        trial_start(SIZES([WT_BATCH] = 4, [WT_H] = 8, [WT_SQ] = 1 + target % 2, [WT_SK] = 500,
                          [WT_PAGE] = 130));
        trial_expect_right(target);
        open_example(arch, "paged_packed", "batch=64 h=32 sq=2048 sk=4096");
        trial_start(SIZES([WT_BATCH] = 4, [WT_H] = 4, [WT_SQ] = 90, [WT_SK] = 250, [WT_PAGE] = 70));
        trial_expect_right(target);
        the.problem.values.query_lengths = (ref_lengths){2, {{true, 80, 80}, {true, 1, 1}}};
        trial_fill(REF_RANDOM, target);
        trial_run_and_check();
    }
}

static void bitblas_default_problem_is_right(void **state) {
    (void)state;
    for (int target = 0; target < trial_target_count(); target++) {
        open_example(trial_target(target)->name, "mha_transposed_v",
                     "batch=1 h=12 sq=2048 sk=2048");
        trial_start(SIZES([WT_BATCH] = 2, [WT_H] = 1, [WT_SQ] = 37, [WT_SK] = 131));
        trial_expect_right(target);
        trial_start(
            SIZES([WT_BATCH] = 1, [WT_H] = test_long() ? 12 : 1, [WT_SQ] = 2048, [WT_SK] = 2048));
        trial_fill(target % 2 ? REF_RANDOM : REF_SMALL_INTEGERS, target);
        ref_verdict verdict = trial_run_and_check();
        assert_int_equal(verdict.unbounded + verdict.skipped, 0);
    }
}

// Faults of other libraries

static void copy_to_device(const char *name, size_t offset, const void *from, size_t bytes) {
    char *to = harness_buffer_pointer(&the.problem.buffers[parameter(name)]);
    assert_int_equal(the.device.hip->hipMemcpy(to + offset, from, bytes, WT_HIP_HOST_TO_DEVICE), 0);
}

// Only the pages in use are ever touched, so the 17 GB cost nothing.
static void a_cache_past_2_to_the_32_elements_is_reached(void **state) {
    (void)state;
    trial_need_simulator();
    enum { PAGES = 8401239, ROW = 8 * 64 };
    static const int32_t pages[] = {16435, PAGES / 2 + 1, PAGES - 1};
    for (int i = 0; i < 2; i++) {
        trial_open(i ? "gfx950" : "gfx942", 0,
                   "in q bf16[sq,h,d]; in k bf16[page,slot,h,d]; in v bf16[page,slot,h,d]\n"
                   "in table i32[sk/1]; size d=64 slot=1\n"
                   "out o bf16[sq,h,d] = attention(q, k, v, pages=table)",
                   i ? PREFILL : DECODE);
        trial_start(SIZES([WT_H] = 8, [WT_SQ] = 1, [WT_SK] = 1, [WT_PAGE] = PAGES));
        must(harness_reserve(&the.problem, &the.error));
        for (int turn = 0; turn < WT_COUNT_OF(pages); turn++) {
            uint16_t row[ROW], found[ROW];
            for (int e = 0; e < ROW; e++)
                ref_store(WT_BF16, row, e, (e * 7 + turn * 13) % 31 / 16.0 - 1);
            copy_to_device("q", 0, (uint16_t[ROW]){0}, sizeof row);
            copy_to_device("k", pages[turn] * sizeof row, row, sizeof row);
            copy_to_device("v", pages[turn] * sizeof row, row, sizeof row);
            copy_to_device("table", 0, &pages[turn], sizeof *pages);
            must(harness_launch(&the.problem, NULL, &the.error));
            must(harness_device_wait(&the.device, &the.error));
            assert_int_equal(the.device.hip->hipMemcpy(
                                 found,
                                 harness_buffer_pointer(&the.problem.buffers[parameter("o")]),
                                 sizeof found, WT_HIP_DEVICE_TO_HOST),
                             0);
            assert_memory_equal(found, row, sizeof row);
        }
    }
}

static void tiles_that_are_wholly_hidden_give_no_nan(void **state) {
    (void)state;
    for (int way = 0; way < WT_COUNT_OF(ways); way++) {
        trial_open(next_arch(), 3,
                   test_format("%sin len i32[batch]; in mask f32[sk]\n"
                               "let p = attention(q, k, v, k_len=len, bias=mask)\n"
                               "out o bf16[batch,sq,d] = p; out lse f32[batch,sq] = logsumexp(p)\n"
                               "schedule %s",
                               batched, ways[way]),
                   way ? DECODE : PREFILL);
        trial_start(SIZES([WT_BATCH] = 2, [WT_SQ] = 1, [WT_SK] = 130));
        fill_whole(1);
        set_all("len", LIST(0, 5));
        poison_and_check();
        assert_true(trial_get("o", 31) == 0 && trial_get("lse", 0) == -INFINITY);

        fill_whole(2);
        set_all("len", LIST(129, 130));
        for (int key = 0; key < 130; key++)
            trial_set("mask", key, key < 129 ? -INFINITY : 0);
        poison_and_check();
        assert_true(trial_get("o", 0) == 0 && trial_get("lse", 0) == -INFINITY);
        for (int e = 0; e < 32; e++) { // its one weight may be rounded
            double value = trial_get("v", (130 + 129) * 32 + e);
            assert_true(fabs(trial_get("o", 32 + e) - value) <= ldexp(fabs(value), -7));
        }
    }
}

static void unused_slots_of_the_last_page_change_no_bit(void **state) {
    (void)state;
    for (int way = 0; way < WT_COUNT_OF(ways); way++) {
        trial_open(next_arch(), 3, test_format("%sschedule %s", served, ways[way]),
                   way ? DECODE : PREFILL);
        trial_start(SIZES([WT_BATCH] = 1, [WT_H] = 4, [WT_SQ] = 1, [WT_SK] = 32, [WT_PAGE] = 3));
        the.problem.values.key_lengths = (ref_lengths){1, {{true, 10, 10}}};
        fill_whole(1);
        trial_run_and_check();
        void *clean = copy_of("o");
        poison_and_check();
        expect_same_bits("o", clean);
        free(clean);
    }
}

// All scores are 0, and key j has the value j + 1.
static void expect_means(int keys, const double *means, size_t queries) {
    trial_start(SIZES([WT_SQ] = (int64_t)queries, [WT_SK] = keys));
    fill_whole(1);
    for (size_t e = 0; e < 16 * queries; e++)
        trial_set("q", e, 0);
    for (int e = 0; e < 16 * keys; e++)
        trial_set("v", e, floor(e / 16.0) + 1);
    trial_run_and_check();
    for (size_t e = 0; e < 16 * queries; e++)
        assert_true(trial_get("o", e) == means[e / 16]);
}

static void causal_masks_are_aligned_as_asked(void **state) {
    (void)state;
    const char *text = "%ssize d=16; out o bf16[sq,d] = attention(q, k, v, causal=%s)";
    trial_open(next_arch(), 0, test_format(text, plain, "bottom_right"), PREFILL);
    expect_means(5, LIST(2.5, 3));
    expect_means(2, LIST(0, 0, 0, 1, 1.5));
    trial_open(next_arch(), 0, test_format(text, plain, "top_left"), DECODE);
    expect_means(5, LIST(1, 1.5));
    expect_means(2, LIST(1, 1.5, 1.5, 1.5, 1.5));
    trial_open(next_arch(), 0, test_format(text, plain, "top_left, window=2"), DECODE);
    expect_means(3, LIST(1, 1.5, 2.5, 3, 0)); // the window goes on past the last key
}

static const char *with_head_size(int size) {
    return test_format("%ssize d=%d; out o bf16[sq,d] = attention(q, k, v)\n", plain, size);
}

static void odd_head_sizes_are_right_or_refused(void **state) {
    (void)state;
    static const int sizes[] = {40, 72, 80};
    for (int i = 0; i < (test_long() ? 31 * trial_target_count() : WT_COUNT_OF(sizes)); i++) {
        int size = test_long() ? 16 + 8 * (i % 31) : sizes[i];
        trial_open(next_arch(), 0, with_head_size(size), PREFILL);
        trial_start(SIZES([WT_SQ] = 3, [WT_SK] = 3));
        for (int tensor = 0; tensor < the.kernel.spec->parameter_count; tensor++)
            the.problem.placements[tensor] = (harness_placement){1, .strides = {size + 8}};
        trial_expect_right(i);
    }
    wt_spec spec;
    wt_diagnostic diagnostic;
    const char *text = with_head_size(512);
    assert_false(wt_spec_parse(text, strlen(text), NULL, &spec, &diagnostic));
    assert_contains(diagnostic.message, "256");
}

static void the_widest_heads_fit_the_lds(void **state) {
    (void)state;
    trial_need_simulator();
    trial_open("gfx942", 0, with_head_size(256), PREFILL);
    trial_start(SIZES([WT_SQ] = 40, [WT_SK] = 100));
    trial_expect_right(1);
    trial_parse("gfx942", 0, test_format("%sschedule tile=128x256", with_head_size(256)), NULL);
    assert_int_not_equal(harness_kernel_prepare(&the.kernel, NULL, NULL, &the.error), WT_OK);
    assert_contains(the.error.message, "bytes of LDS");
    assert_contains(the.error.message, "65536");
}

// LLVM silently moves an array that it cannot keep in registers to scratch memory or to LDS.
static void expect_only_registers_and_planned_lds(const char *name) {
    co_error error;
    co_object *object = co_read(the.kernel.binary.code, the.kernel.binary.code_bytes, &error);
    assert_non_null(object);
    const co_kernel *kernel = co_find_kernel(object, test_format("wtk_%s", name));
    assert_int_equal(kernel->scratch_bytes, 0);
    assert_int_equal(kernel->lds_bytes, the.kernel.plan.lds_bytes);
    co_free(object);
}

static void prefill_keeps_its_rows_in_registers(void **state) {
    (void)state;
    trial_need_simulator();
    for (int target = WT_GFX942; target <= WT_GFX950; target++) {
        open_example(wt_targets[target].name, "gqa_causal", "h=32 sq=8192 sk=8192");
        expect_only_registers_and_planned_lds("gqa_causal");
    }
}

// On gfx950 the last key stands in for those past it, where the other ways load zeros.
static void direct_loads_read_no_key_past_the_length(void **state) {
    (void)state;
    trial_need_simulator();
    for (int way = 0; way < WT_COUNT_OF(ways); way++) {
        trial_open("gfx950", 3,
                   test_format("in q f16[batch,sq,d]; in k f16[batch,sk,d]; in v f16[batch,sk,d]\n"
                               "in len i32[batch]; size d=%d; schedule stages=2 tile=32x32 %s\n"
                               "out o f16[batch,sq,d] = attention(q, k, v, k_len=len)",
                               40 + 24 * way, ways[way]),
                   NULL);
        trial_start(SIZES([WT_BATCH] = 5, [WT_SQ] = 37, [WT_SK] = 300));
        fill_whole(way);
        set_all("len", LIST(0, 1, 32, 33, 299));
        poison_and_check();
    }
}

// No buffer descriptor spans a tile of these.
static void keys_may_lie_far_apart(void **state) {
    (void)state;
    trial_open(next_arch(), 0, with_head_size(32), PREFILL);
    trial_start(SIZES([WT_SQ] = 5, [WT_SK] = 70));
    *trial_placement("k") = *trial_placement("v") = (harness_placement){1, .strides = {1 << 25}};
    trial_expect_right(1);
}

// Serving

// Each tensor ends where its allocation does, so the simulator reports any access beyond it.
static void numbers_out_of_range_are_clamped(void **state) {
    (void)state;
    for (int way = 0; way < WT_COUNT_OF(ways); way++) {
        trial_open(next_arch(), 3, test_format("%sschedule %s", served, ways[way]),
                   way ? DECODE : PREFILL);
        for (int pages = 0; pages <= 5; pages += 5) {
            trial_start(
                SIZES([WT_BATCH] = 4, [WT_H] = 4, [WT_SQ] = 9, [WT_SK] = 40, [WT_PAGE] = pages));
            fill_whole(way);
            set_all("start", LIST(INT32_MIN, 2, 3, 7, INT32_MAX));
            set_all("len", LIST(41, -1, INT32_MAX, 33));
            set_all("table", LIST(-1, 5, 2, 0, 0, 0, INT32_MAX, INT32_MIN, 1 << 24, 3, 1 << 16, 6));
            poison_and_check();
            set_all("start", LIST(4, 8, 2, -3, -9)); // the last three are empty
            set_all("len", LIST(INT32_MIN, 0, 0, 0));
            poison_and_check();
        }
    }
    trial_open(
        next_arch(), 0,
        "in q f16[batch,sq,d]; in k f16[sk,d]; in v f16[d,sk]; size d=32\n"
        "in len i32[batch]; in start i32[batch+1]\n"
        "out o f16[batch,sq,d] = attention(q, k, v, q_len=len, k_start=start, causal=top_left)",
        PREFILL);
    trial_start(SIZES([WT_BATCH] = 4, [WT_SQ] = 20, [WT_SK] = 77));
    fill_whole(1);
    set_all("len", LIST(INT32_MAX, 21, INT32_MIN, 19));
    set_all("start", LIST(-5, 70, 3, 60, INT32_MAX));
    poison_and_check();
}

static void a_graph_replays_with_new_lengths(void **state) {
    (void)state;
    trial_need_simulator();
    for (int way = 0; way < WT_COUNT_OF(ways); way++) {
        trial_open(next_arch(), 3, test_format("%sschedule %s", served, ways[way]), DECODE);
        trial_start(SIZES([WT_BATCH] = 4, [WT_H] = 4, [WT_SQ] = 7, [WT_SK] = 400, [WT_PAGE] = 100));
        trial_fill(REF_SMALL_INTEGERS, 1);
        must(harness_place(&the.problem, &the.error));
        void *stream = NULL, *graph = NULL, *replay = NULL;
        HIP(hipStreamCreate, (void **), &stream);
        HIP(hipStreamBeginCapture, (void *, int), stream, 0);
        must(harness_launch(&the.problem, stream, &the.error));
        HIP(hipStreamEndCapture, (void *, void **), stream, &graph);
        HIP(hipGraphInstantiate, (void **, void *, void *, void *, size_t), &replay, graph, NULL,
            NULL, 0);
        for (uint64_t seed = 2; seed < 5; seed++) { // the workspace keeps what the last one left
            trial_fill(REF_SMALL_INTEGERS, seed);
            must(harness_write(&the.problem, &the.error));
            HIP(hipGraphLaunch, (void *, void *), replay, stream);
            must(harness_collect(&the.problem, &the.error));
            must(harness_check(&the.problem, NULL, NULL, &the.error));
        }
        HIP(hipGraphExecDestroy, (void *), replay);
        HIP(hipGraphDestroy, (void *), graph);
        HIP(hipStreamDestroy, (void *), stream);
    }
}

static void the_order_of_workgroups_changes_no_bit(void **state) {
    (void)state;
    for (int way = 1; way < WT_COUNT_OF(ways); way++) {
        trial_open(next_arch(), 3, test_format("%sschedule %s", served, ways[way]), DECODE);
        trial_start(SIZES([WT_BATCH] = 3, [WT_H] = 8, [WT_SQ] = 5, [WT_SK] = 900, [WT_PAGE] = 180));
        trial_fill(REF_RANDOM, 1);
        trial_run_and_check();
        assert_true(the.problem.choice.workspace_bytes > 0);
        void *result = copy_of("o"), *logsumexp = copy_of("lse");
        for (int seed = 1; seed <= 3; seed++) {
            trial_shuffle(seed);
            must(harness_run(&the.problem, &the.error));
            expect_same_bits("o", result);
            expect_same_bits("lse", logsumexp);
        }
        free(result);
        free(logsumexp);
    }
}

static void the_workspace_does_not_grow_with_the_keys(void **state) {
    (void)state;
    for (int way = 0; way < WT_COUNT_OF(ways); way++) {
        trial_open(next_arch(), 3, test_format("%sschedule %s", served, ways[way]), DECODE);
        size_t bytes[2];
        for (int i = 0; i < 2; i++) {
            trial_start(SIZES([WT_BATCH] = 3, [WT_H] = 8, [WT_SQ] = 500,
                              [WT_SK] = i ? 1 << 24 : 1 << 16, [WT_PAGE] = 100));
            must(harness_reserve(&the.problem, &the.error));
            bytes[i] = the.problem.choice.workspace_bytes;
        }
        assert_int_equal(bytes[0], bytes[1]);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_examples_are_right),
        cmocka_unit_test(bitblas_default_problem_is_right),
        cmocka_unit_test(a_cache_past_2_to_the_32_elements_is_reached),
        cmocka_unit_test(tiles_that_are_wholly_hidden_give_no_nan),
        cmocka_unit_test(unused_slots_of_the_last_page_change_no_bit),
        cmocka_unit_test(causal_masks_are_aligned_as_asked),
        cmocka_unit_test(odd_head_sizes_are_right_or_refused),
        cmocka_unit_test(the_widest_heads_fit_the_lds),
        cmocka_unit_test(prefill_keeps_its_rows_in_registers),
        cmocka_unit_test(direct_loads_read_no_key_past_the_length),
        cmocka_unit_test(keys_may_lie_far_apart),
        cmocka_unit_test(numbers_out_of_range_are_clamped),
        cmocka_unit_test(a_graph_replays_with_new_lengths),
        cmocka_unit_test(the_order_of_workgroups_changes_no_bit),
        cmocka_unit_test(the_workspace_does_not_grow_with_the_keys),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, trial_close);
}
