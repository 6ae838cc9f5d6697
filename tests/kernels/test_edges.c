// Sizes, strides and values that other GEMM libraries have got wrong. The harness ends each tensor
// at an inaccessible page, fills the gaps of inputs with NaN, and guards outputs with canaries.
#include <math.h>

#include "tests/kernels/trial.h"

// A kernel of each kind of staging and pipeline.
static const struct {
    const char *arch, *schedule;
} kinds[] = {
    {"gfx942", "tile=64x64x64 pipeline=interleave split_k=1"},
    {"gfx950", "tile=128x128x64 pipeline=ping_pong stages=2 split_k=1"},
    {"gfx942", "tile=16x32x256 waves=1x4 pipeline=streaming split_k=1"},
};
enum { KINDS = WT_COUNT_OF(kinds), KINDS_WITH_LDS = 2 };

static void open_kind(int kind, const char *type, int layout) {
    trial_open(kinds[kind].arch, 0,
               test_format("in a %s[%s]; in b %s[%s]; out d f16[m,n] = dot(a, b)\nschedule %s",
                           type, layout & 1 ? "k,m" : "m,k", type, layout & 2 ? "k,n" : "n,k",
                           kinds[kind].schedule),
               NULL);
}

static void stride(const char *name, int64_t elements, int64_t offset) {
    *trial_placement(name) =
        (harness_placement){.stride_count = 1, .strides = {elements}, .offset = offset};
}

static void the_tail_of_k_stays_inside_the_operands(void **state) {
    (void)state;
    for (int kind = 0; kind < KINDS; kind++) {
        for (int layout = 0; layout < (kind < KINDS_WITH_LDS ? 4 : 1); layout++) {
            open_kind(kind, "f16", layout);
            trial_sizes(1, 64, 16, 94);
            trial_expect_exact(1);
            trial_sizes(1, 62, 18, 128);
            trial_expect_exact(1);
        }
    }
}

// Symmetric data would hide a transposed lane layout.
static void times_the_identity_changes_nothing(void **state) {
    (void)state;
    static const char *const types[] = {"f16", "bf16", "i8", "f32", "f64"};
    for (int i = 0; i < WT_COUNT_OF(types) * 4; i++) {
        int layout = i % 4, offset = i / 4 == 2 ? -128 : 0;
        trial_open(i % 8 < 4 ? "gfx950" : "gfx942", 0,
                   test_format("in a %s[%s]; in b %s[%s]; out d f32[m,n] = dot(a, b)\n"
                               "schedule tile=16x16x64 split_k=1",
                               types[i / 4], layout & 1 ? "k,m" : "m,k", types[i / 4],
                               layout & 2 ? "k,n" : "n,k"),
                   NULL);
        trial_sizes(1, 16, 16, 16);
        trial_fill(REF_SMALL_INTEGERS, 1);
        for (int e = 0; e < 256; e++) {
            trial_set("a", layout & 1 ? e % 16 * 16 + e / 16 : e, e + offset);
            trial_set("b", e, e % 17 == 0);
        }
        trial_run_and_check();
        for (int e = 0; e < 256; e++)
            assert_true(trial_get("d", e) == e + offset);
    }
}

static void a_zero_scalar_reads_nothing(void **state) {
    (void)state;
    for (int split_k = 1; split_k <= 2; split_k++) {
        trial_open(
            "gfx942", 0,
            test_format("in alpha f32; in beta f32; in a f16[m,k]; in b f16[n,k]; in c f16[m,n]\n"
                        "out d f16[m,n] = alpha*dot(a, b) + beta*c\n"
                        "schedule tile=32x32x64 split_k=%d",
                        split_k),
            NULL);
        for (int i = 0; i < 2; i++) {
            trial_sizes(1, 17, 17, 8);
            trial_set_scalar(i ? "alpha" : "beta", 0);
            trial_expect_exact(1);
            assert_true(isnan(trial_get(i ? "a" : "c", 0)));
            for (int e = 0; e < 17 * 17; e++)
                assert_true(isfinite(trial_get("d", e)));
        }
        trial_sizes(1, 37, 37, 80);
        trial_placement("d")->in_place_of = "c";
        trial_expect_exact(1);
    }
}

static void strides_count_even_with_one_row(void **state) {
    (void)state;
    for (int kind = 0; kind < KINDS; kind++) {
        open_kind(kind, "f16", 0);
        for (int m = 1; m <= 4; m += 3) {
            trial_sizes(1, m, 40, 128);
            stride("a", 6288, 6144);
            trial_expect_exact(1);
        }
    }
}

static void odd_strides_and_offsets_are_right(void **state) {
    (void)state;
    for (int kind = 0; kind < KINDS; kind++) {
        open_kind(kind, "f16", 0);
        for (int i = 0; i < 3; i++) {
            trial_sizes(1, 16, 16, 16);
            for (const char *name = "abd"; *name; name++)
                stride((char[]){*name, 0}, i < 2 ? 17 : 16, i > 0);
            trial_expect_exact(1);
        }
    }
}

static void tensors_reach_past_4_gib(void **state) {
    (void)state;
    for (int kind = 0; kind < KINDS; kind++) {
        for (int layout = 0; layout < (kind < KINDS_WITH_LDS ? 4 : 1); layout += 3) {
            open_kind(kind, "f16", layout);
            for (int power = 29; power <= 30; power++) {
                for (const char *name = "abd"; *name; name++) {
                    trial_sizes(1, 3, 5, 16);
                    stride((char[]){*name, 0}, (INT64_C(1) << power) + 8, 0);
                    trial_expect_exact(1);
                }
            }
            // Tiles that each fit a window, in tensors that do not.
            trial_sizes(1, 600, 600, layout ? 600 : 72);
            for (const char *name = "abd"; *name; name++)
                stride((char[]){*name, 0}, 1 << 22, 0);
            trial_expect_exact(1);
        }
    }
}

static void count_store(void *stored, uint64_t address, uint32_t bytes) {
    uint64_t start = (uint64_t)harness_buffer_pointer(&the.problem.buffers[2]);
    bool inside = address >= start && address + bytes <= start + 17 * 17 * 2;
    ((size_t *)stored)[inside] += bytes;
}

static void idle_lanes_store_nothing(void **state) {
    (void)state;
    trial_need_simulator();
    for (int kind = 0; kind < KINDS; kind++) {
        open_kind(kind, "f16", 0);
        trial_sizes(1, 17, 17, 16);
        trial_fill(REF_SMALL_INTEGERS, 1);
        size_t stored[2] = {0};
        must(harness_place(&the.problem, &the.error));
        the.device.sim->on_global_store(count_store, stored);
        must(harness_launch(&the.problem, NULL, &the.error));
        must(harness_collect(&the.problem, &the.error));
        the.device.sim->on_global_store(NULL, NULL);
        assert_int_equal(stored[false], 0);
        assert_int_equal(stored[true], 17 * 17 * 2);
    }
}

static void only_gfx90a_flushes_subnormal_inputs(void **state) {
    (void)state;
    for (int turn = 0; turn < trial_target_count(); turn++) {
        const wt_target *target = trial_target(turn);
        trial_open(target->name, 0,
                   "in a f16[m,k]; in b f16[n,k]; out d f32[m,n] = dot(a, b)\n"
                   "schedule tile=16x16x64 split_k=1",
                   NULL);
        trial_sizes(1, 1, 1, 16);
        trial_fill(REF_SMALL_INTEGERS, 1);
        for (int e = 0; e < 16; e++) {
            trial_set("a", e, 0x1p-20);
            trial_set("b", e, 1024);
        }
        trial_run_and_check();
        assert_true(trial_get("d", 0) == (target->id == WT_GFX90A ? 0 : 0x1p-6));
    }
}

// A matrix unit that keeps fewer bits than f32 would stop counting on the way.
static void a_long_sum_of_8_bit_floats_is_exact(void **state) {
    (void)state;
    enum { K = 1 << 16 };
    for (int turn = 0; turn < trial_target_count(); turn++) {
        trial_open(trial_target(turn)->name, 0,
                   "in a e4m3[m,k]; in b e4m3[n,k]; out d f32[m,n] = dot(a, b); schedule split_k=1",
                   "m=64 n=64 k=4096");
        trial_sizes(1, 1, 1, K);
        trial_fill(REF_SMALL_INTEGERS, 1);
        for (int e = 0; e < K; e++) {
            trial_set("a", e, 1);
            trial_set("b", e, 1);
        }
        assert_int_equal(trial_run_and_check().exact, 1);
        assert_true(trial_get("d", 0) == K);
    }
}

static void fixed_sizes_and_awkward_names_compile(void **state) {
    (void)state;
    trial_open(
        "gfx942", 0,
        "kernel int; in k f16[batch,m,k]; in args f16[n,k]; in relu f32[n,batch]; in THREADS i32\n"
        "out sum f32[batch,m,n] = relu(dot(k, args) + relu) * THREADS - -2147483648 * 0\n"
        "size batch=2 n=37 k=100",
        "m=40");
    trial_sizes(2, 45, 37, 100);
    trial_set_scalar("THREADS", -3);
    trial_expect_exact(1);
}

// LLVM 19's copy propagation loses a scale of this kernel from its fourth k tile on.
static void a_kernel_that_spills_accumulators_is_right(void **state) {
    (void)state;
    trial_need_simulator();
    trial_open("gfx908", 0,
               "in a e2m3[batch,m,k]; in sa f32[m/8,batch,k/16]; in za u2[m,k/32]\n"
               "in b e2m3[batch,n,k]; in sb f16[k/16,n/3]\n"
               "out d f32[n,batch,m] = dot((a - za)*sa, b*sb)\n"
               "schedule tile=32x64x128 waves=2x2 k_pack=1 wave_order=m pipeline=interleave\n"
               "schedule split_k=1",
               NULL);
    trial_sizes(1, 32, 64, 512);
    trial_fill(REF_SMALL_INTEGERS, 1);
    assert_int_equal(trial_run_and_check().exact, 32 * 64);
}

// LLVM 19 moves this one's spilled scalars through registers whose inactive lanes are in use.
// The unused inputs help to bring that about.
static void a_kernel_that_spills_scalars_is_right(void **state) {
    (void)state;
    trial_need_simulator();
    trial_open("gfx908", 0,
               "in s f32[m,k/64]; in a e3m2[m,k]; in sa f32[k/128,m]; in za u2[m/8]\n"
               "in ta f32[m/8,k/32]; in b e5m2fnuz[n,k]; in sb f16[n]; in zb bf16[n,k/128]\n"
               "in tb f32[n/3,k/128]; in c e5m2fnuz[k,n]; in sc bf16[k/48,n]\n"
               "in zc u2[k/48,n]; in tc u2[k/128,n/8]\n"
               "out d f32[n,m] = dot(a*s, b - zb) - 2*dot(a*s, (c - 2)*(sc*tc))\n"
               "schedule tile=64x32x64 waves=1x2 k_pack=1 wave_order=m pipeline=interleave\n"
               "schedule split_k=1",
               NULL);
    trial_sizes(1, 27, 26, 384);
    trial_fill(REF_SMALL_INTEGERS, 1);
    assert_int_equal(trial_run_and_check().exact, 27 * 26);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tail_of_k_stays_inside_the_operands),
        cmocka_unit_test(times_the_identity_changes_nothing),
        cmocka_unit_test(a_zero_scalar_reads_nothing),
        cmocka_unit_test(strides_count_even_with_one_row),
        cmocka_unit_test(odd_strides_and_offsets_are_right),
        cmocka_unit_test(tensors_reach_past_4_gib),
        cmocka_unit_test(idle_lanes_store_nothing),
        cmocka_unit_test(only_gfx90a_flushes_subnormal_inputs),
        cmocka_unit_test(a_long_sum_of_8_bit_floats_is_exact),
        cmocka_unit_test(a_kernel_that_spills_accumulators_is_right),
        cmocka_unit_test(a_kernel_that_spills_scalars_is_right),
        cmocka_unit_test(fixed_sizes_and_awkward_names_compile),
    };
    return cmocka_run_group_tests(tests, NULL, trial_close);
}
