// Split-K and Stream-K: tiles that several workgroups share, and what the bits may depend on.
#include <stdlib.h>
#include <string.h>

#include "tests/kernels/trial.h"

static const char *const ways[] = {"split_k=4", "stream_k=on"};
static const char linear[] = "in a bf16[batch,m,k]; in b bf16[n,k]; in bias f32[n]\n"
                             "out d f32[batch,m,n] = relu(dot(a, b) + bias)\n";
enum { OUTPUT = 3 };

static void open_shared(int way) {
    trial_open(way ? "gfx950" : "gfx942", 5,
               test_format("%sschedule tile=64x64x64 %s", linear, ways[way]), NULL);
}

static void *copy_of_output(size_t *bytes) {
    *bytes = ref_byte_count(&the.problem.values, OUTPUT);
    void *copy = malloc(*bytes);
    assert_non_null(copy);
    return copy ? memcpy(copy, the.problem.values.tensors[OUTPUT], *bytes) : NULL;
}

static void nothing_is_stored_past_the_edge(void **state) {
    (void)state;
    for (int way = 0; way < WT_COUNT_OF(ways); way++) {
        open_shared(way);
        trial_sizes(1, 129, 193, 256);
        *trial_placement("d") = (harness_placement){.stride_count = 2, .strides = {129 * 200, 200}};
        trial_expect_exact(1);
        assert_true(the.problem.choice.workspace_bytes > 0);
    }
}

static void the_order_of_workgroups_changes_no_bit(void **state) {
    (void)state;
    for (int way = 0; way < WT_COUNT_OF(ways); way++) {
        open_shared(way);
        trial_sizes(2, 70, 100, 2000);
        trial_fill(REF_RANDOM, 1);
        trial_run_and_check();
        size_t bytes;
        void *first = copy_of_output(&bytes);
        for (int seed = 1; seed <= 3; seed++) {
            trial_shuffle(seed);
            trial_run_and_check();
            assert_memory_equal(first, the.problem.values.tensors[OUTPUT], bytes);
        }
        free(first);
    }
}

static void a_pinned_tile_gives_a_row_the_same_bits_among_any_others(void **state) {
    (void)state;
    const char *text = test_format("%sschedule tile=128x128x64 mfma=16x16x16 split_k=1", linear);
    void *row = NULL;
    size_t bytes = 0;
    for (int m = 1; m <= 200; m += 199) {
        trial_open("gfx950", 0, text, m == 1 ? "m=1 k=4097" : "m=16384 n=16384");
        trial_sizes(1, m, 130, 1000);
        trial_fill(REF_RANDOM, m);
        for (int e = 0; e < 130 * 1000; e++)
            trial_set("b", e, (e % 997 - 498) / 311.0);
        for (int e = 0; e < 1000; e++) {
            trial_set("a", (m - 1) * 1000 + e, (e % 89 - 44) / 13.0);
            trial_set("bias", e % 130, 100);
        }
        trial_run_and_check();
        if (!row)
            row = copy_of_output(&bytes);
        assert_memory_equal(row, (char *)the.problem.values.tensors[OUTPUT] + (m - 1) * bytes,
                            bytes);
    }
    free(row);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_stored_past_the_edge),
        cmocka_unit_test(the_order_of_workgroups_changes_no_bit),
        cmocka_unit_test(a_pinned_tile_gives_a_row_the_same_bits_among_any_others),
    };
    return cmocka_run_group_tests(tests, NULL, trial_close);
}
