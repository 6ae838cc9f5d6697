// Matrices whose contiguous index is batch, so that no two of their elements are neighbours.
#include "tests/kernels/trial.h"

#define OPERANDS "in a f16[m,k,batch]; in b f16[k,n,batch]; "

static void expect_right(const char *arch, const char *text) {
    trial_open(arch, 4, text, "batch=5 m=37 n=70 k=150");
    trial_sizes(5, 37, 70, 150);
    trial_expect_right(1);
    trial_sizes(1, 3, 1, 17);
    trial_expect_right(2);
}

static void any_matrix_may_end_in_batch(void **state) {
    (void)state;
    static const char *const layouts[][3] = {
        {"m,k,batch", "n,k", "batch,m,n"},       {"k,m,batch", "batch,k,n", "n,m,batch"},
        {"m,k", "n,k,batch", "batch,n,m"},       {"batch,m,k", "k,n,batch", "m,batch,n"},
        {"batch,m,k", "batch,n,k", "m,n,batch"}, {"m,k", "k,n", "n,m,batch"},
    };
    for (int i = 0; i < WT_COUNT_OF(layouts); i++)
        expect_right(trial_target(i)->name,
                     test_format("in a bf16[%s]; in b bf16[%s]; in c f32[m,n,batch]\n"
                                 "out d bf16[%s] = dot(a, b) + c",
                                 layouts[i][0], layouts[i][1], layouts[i][2]));
}

// A type under 8 bits is then packed along batch.
static void every_way_to_the_matrix_unit_is_right(void **state) {
    (void)state;
    static const char *const kinds[][4] = {
        {"gfx90a", "f64", "f64", "dot(a, b)"},     {"gfx908", "i8", "i2", "dot(a, b)"},
        {"gfx942", "e4m3", "e5m2", "dot(a, b)"},   {"gfx942", "f16", "u4", "dot(a, (b - 8)*s)"},
        {"gfx950", "bf16", "nf4", "dot(a, b*s)"},  {"gfx950", "e2m1", "e2m1", "dot(a, b*mx)"},
        {"gfx950", "e4m3", "e3m2", "dot(a, b*s)"}, {"gfx950", "f16", "u1", "dot(a, b)"},
    };
    for (int i = 0; i < WT_COUNT_OF(kinds); i++)
        expect_right(kinds[i][0],
                     test_format("in a %s[m,k,batch]; in b %s[n,k,batch]; in s f16[n,k/32,batch]\n"
                                 "in mx e8m0[n,k/32,batch]; out d f32[m,n,batch] = %s",
                                 kinds[i][1], kinds[i][2], kinds[i][3]));
}

static void every_schedule_with_lds_is_right(void **state) {
    (void)state;
    static const char *const schedules[][2] = {
        {"gfx942", "pipeline=ping_pong split_k=1"},
        {"gfx950", "tile=128x128x64 pipeline=ping_pong stages=2 split_k=1"},
        {"gfx950", "tile=64x64x64 pipeline=interleave stages=3 split_k=2"},
        {"gfx90a", "tile=32x32x32 stream_k=on"},
    };
    for (int i = 0; i < WT_COUNT_OF(schedules); i++)
        expect_right(
            schedules[i][0],
            test_format(OPERANDS "out d f16[m,n,batch] = dot(a, b); schedule %s", schedules[i][1]));
}

static void two_dots_and_reductions_are_right(void **state) {
    (void)state;
    expect_right("gfx942", OPERANDS "in up f16[batch,n,k]; let y = dot(a, b) - dot(a, up)\n"
                                    "out d f32[n,m,batch] = y; out twin f32[batch,m,n] = y\n"
                                    "out top f32[m,batch] = reduce_max(y)\n"
                                    "out sums f32[n,batch] = reduce_sum(b)");
    expect_right("gfx950", "in a f16[m,k]; in gate f16[n,k]; in up f16[n,k,batch]\n"
                           "out d f32[m,n,batch] = dot(a, gate) - dot(a, up)");
}

static void strides_and_offsets_count(void **state) {
    (void)state;
    trial_open("gfx942", 0, OPERANDS "out d f16[m,n,batch] = dot(a, b)", "batch=3 m=20 n=33 k=70");
    trial_sizes(3, 20, 33, 70);
    *trial_placement("a") =
        (harness_placement){.stride_count = 2, .strides = {5, 101}, .offset = 1};
    *trial_placement("b") =
        (harness_placement){.stride_count = 2, .strides = {241, 7}, .offset = 3};
    *trial_placement("d") =
        (harness_placement){.stride_count = 2, .strides = {135, 4}, .offset = 1};
    trial_expect_exact(1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_matrix_may_end_in_batch),
        cmocka_unit_test(every_way_to_the_matrix_unit_is_right),
        cmocka_unit_test(every_schedule_with_lds_is_right),
        cmocka_unit_test(two_dots_and_reductions_are_right),
        cmocka_unit_test(strides_and_offsets_count),
    };
    return cmocka_run_group_tests(tests, NULL, trial_close);
}
