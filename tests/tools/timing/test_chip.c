// The chip around the CU, and the ways in which a launch is sampled.
#include "tests/tools/timing/prediction.h"

#define MFMA "v_mfma_f32_16x16x16_bf16 v[8:11], v[4:5], v[6:7], v[8:11];"
#define MFMAS_64 ".rept 64;" MFMA ".endr"

enum { CUS = 304, WHOLE_LDS = 64 << 10, MIB = 1 << 20, MFMA_FLOPS = 2 * 16 * 16 * 16 };

// Four waves read the MiB whose number `choice` leaves in s21.
static wtsim_timing read_mebibytes(const char *target, unsigned workgroups, const char *choice,
                                   size_t mebibytes) {
    const char *body =
        ".rept 4; global_load_dwordx4 v[4:7], v2, s[6:7]; v_add_u32 v2, 4096, v2; .endr";
    const char *code = test_format("%s; s_lshl_b32 s21, s21, 20; v_lshl_add_u32 v2, v0, 4, s21; %s",
                                   choice, loop_of(64, body));
    return predict((rig_program){target, code, 4, workgroups, .lds_bytes = WHOLE_LDS},
                   mebibytes * MIB);
}

static void streams_reach_the_measured_hbm_rate(void **state) {
    (void)state;
    static const struct {
        const char *target;
        unsigned workgroups;
        double tbs;
    } chips[] = {{"gfx908", 1200, 1.18},
                 {"gfx90a", 1100, 1.35},
                 {"gfx942", 3040, 3.96},
                 {"gfx950", 2560, 6.8}};
    for (size_t i = 0; i < COUNT(chips); i++) {
        unsigned count = chips[i].workgroups;
        wtsim_timing timing = read_mebibytes(chips[i].target, count, "s_mov_b32 s21, s2", count);
        double tbs = (double)count * MIB / timing.us / 1e6;
        assert_near(timing.hbm_read_bytes, (double)count * MIB, 0.01);
        assert_true(tbs <= chips[i].tbs && tbs > 0.92 * chips[i].tbs);
        assert_string_equal(timing.main.bound, "hbm");
    }
}

// 32 KiB in flight, for an idle chip's latency of 900 cycles.
static void the_l1_bounds_the_bytes_in_flight(void **state) {
    (void)state;
    wtsim_timing timing = read_mebibytes("gfx942", 1, "s_mov_b32 s21, 0", 64);
    assert_near(MIB / working_cycles(timing), 32768.0 / 900, 0.15);
    assert_string_equal(timing.main.bound, "latency");
}

static void only_workgroups_of_one_xcd_share_an_l2(void **state) {
    (void)state;
    wtsim_timing together = read_mebibytes("gfx942", CUS, "s_and_b32 s21, s2, 7", 8);
    wtsim_timing apart = read_mebibytes("gfx942", CUS, "s_lshr_b32 s21, s2, 3", CUS / 8);
    assert_near(together.l2_read_bytes, CUS * MIB, 0.01);
    assert_near(together.fabric_read_bytes, 8 * MIB, 0.01);
    assert_near(apart.fabric_read_bytes, CUS * MIB, 0.01);
    assert_near(apart.hbm_read_bytes, CUS / 8.0 * MIB, 0.01); // the MALL serves the other seven
    assert_true(apart.us > 1.5 * together.us);
}

static void the_l2_keeps_what_fits_for_the_next_round(void **state) {
    (void)state;
    wtsim_timing small = read_mebibytes("gfx942", 4 * CUS, "s_and_b32 s21, s2, 7", 8);
    wtsim_timing large = read_mebibytes("gfx942", 4 * CUS, "s_and_b32 s21, s2, 63", 64);
    assert_near(small.fabric_read_bytes, 8 * MIB, 0.01);
    assert_near(large.fabric_read_bytes, 4 * 64 * MIB, 0.01);
}

static wtsim_timing multiply(const char *target, unsigned workgroups, const char *code) {
    return predict((rig_program){target, code, 4, workgroups, .lds_bytes = WHOLE_LDS}, 64);
}

static void a_partial_round_takes_as_many_cycles_as_a_full_one(void **state) {
    (void)state;
    const char *code = loop_of(1000, MFMAS_64);
    wtsim_timing full = multiply("gfx942", CUS, code), over = multiply("gfx942", CUS + 1, code);
    assert_near(over.cycles, 2 * full.cycles, 0.01);
    assert_near(over.cycles_in[WTSIM_USE_NO_WORKGROUP], full.cycles, 0.02);
    assert_near(multiply("gfx942", 1000 * CUS, code).cycles, 1000 * full.cycles, 0.01);
    assert_near(multiply("gfx942@38", CUS, code).cycles, 8 * full.cycles, 0.01);
    double sum = 0;
    for (int use = 0; use < WTSIM_USE_COUNT; use++)
        sum += over.cycles_in[use];
    assert_near(sum, over.cycles, 1e-3);
}

static void short_workgroups_fill_the_last_round(void **state) {
    (void)state;
    const char *code =
        "s_cmp_lt_u32 s2, 608; s_cselect_b32 s22, 4, 1; s_mul_i32 s22, s22, 1000; 1:;" MFMAS_64
        "; s_sub_u32 s22, s22, 1; s_cmp_lg_u32 s22, 0; s_cbranch_scc1 1b";
    wtsim_timing timing = multiply("gfx942", 4 * CUS, code);
    assert_near(timing.mfma_flops, 2.0 * CUS * 5000 * 4 * 64 * MFMA_FLOPS, 1e-3);
    assert_near(timing.cycles, multiply("gfx942", CUS, loop_of(10000, MFMAS_64)).cycles, 0.01);
}

static void idle_workgroups_do_not_hide_the_main_loop(void **state) {
    (void)state;
    const char *work = loop_of(4, "ds_read_b32 v2, v3;" MFMAS_64);
    const char *code = test_format("v_lshlrev_b32 v3, 7, v0; s_cmp_lt_u32 s2, 2; s_cbranch_scc0 2f;"
                                   "%s; 2:",
                                   work);
    wtsim_timing alone = multiply("gfx942", 2, code), among_idle = multiply("gfx942", 1000, code);
    assert_true(alone.main.loop_mfma_utilisation > 0.9 && alone.main.lds_conflict_cycles > 0);
    assert_near(among_idle.main.loop_mfma_utilisation, alone.main.loop_mfma_utilisation, 1e-9);
    assert_near(among_idle.main.lds_conflict_cycles, alone.main.lds_conflict_cycles, 1e-9);
}

// An MI300X ran a bf16 GEMM at 1.207 GHz with its matrix cores 94% busy.
static void busy_matrix_cores_lower_the_clock(void **state) {
    (void)state;
    const char *code = loop_of(1000, MFMAS_64 "; s_nop 12");
    wtsim_timing all = multiply("gfx942", CUS, code), few = multiply("gfx942", 8, code);
    assert_near(all.main.loop_mfma_utilisation, 0.94, 0.01);
    assert_near(all.cycles / all.us, 1207, 0.03);
    assert_string_equal(all.main.bound, "power");
    assert_near(few.cycles / few.us, 2100, 1e-6);
    assert_string_equal(few.main.bound, "mfma");
}

static void half_rate_shapes_use_half_of_the_peak(void **state) {
    (void)state;
    assert_near(multiply("gfx950", 1, loop_of(100, MFMAS_64)).main.loop_mfma_utilisation, 0.5,
                0.02);
}

static void folded_loops_take_as_long_as_whole_ones(void **state) {
    (void)state;
    const char *body = MFMA "ds_read_b32 v4, v1; s_waitcnt lgkmcnt(0); s_barrier";
    double whole = working_cycles(multiply("gfx942", 1, loop_of(17, body))) -
                   working_cycles(multiply("gfx942", 1, loop_of(7, body)));
    static const unsigned counts[] = {1000, 100000, 2000000000}; // the last is never walked through
    for (size_t i = 0; i < COUNT(counts); i++) {
        wtsim_timing timing = multiply("gfx942", 1, loop_of(counts[i], body));
        assert_near(working_cycles(timing), whole / 10 * counts[i], 0.02);
        assert_near(timing.mfma_flops, 4.0 * MFMA_FLOPS * counts[i], 0.01);
    }
}

static void nested_loops_count_every_iteration(void **state) {
    (void)state;
    static const unsigned inner_counts[] = {3, 40};
    for (size_t i = 0; i < COUNT(inner_counts); i++) {
        const char *code = test_format("s_mov_b32 s22, 500; 2:; %s; s_sub_u32 s22, s22, 1;"
                                       "s_cmp_lg_u32 s22, 0; s_cbranch_scc1 2b",
                                       loop_of(inner_counts[i], MFMAS_64));
        wtsim_timing timing = multiply("gfx942", 1, code);
        assert_near(timing.cycles_in[WTSIM_USE_MFMA] * CUS, 500.0 * inner_counts[i] * 64 * 16,
                    0.01);
    }
}

// Each leaves 100 in s22, by a way that the search for the instructions that matter must follow.
static void loop_counts_are_followed_through_lanes_and_lds(void **state) {
    (void)state;
    static const char *const ways[] = {
        "s_mov_b32 s23, 100; v_writelane_b32 v3, s23, 0; v_writelane_b32 v3, s2, 1;"
        "v_readlane_b32 s22, v3, 0",
        "v_mov_b32 v3, 100; v_cmp_eq_u32 vcc, 5, v0; s_and_saveexec_b64 s[24:25], vcc;"
        "v_mov_b32 v3, 7; s_or_b64 exec, exec, s[24:25]; v_readfirstlane_b32 s22, v3",
        "v_mov_b32 v3, 100; ds_write_b32 v1, v3; s_waitcnt lgkmcnt(0); s_barrier;"
        "v_xor_b32 v2, 256, v1; ds_read_b32 v3, v2; s_waitcnt lgkmcnt(0); v_readfirstlane_b32 s22, v3",
    };
    for (size_t i = 0; i < COUNT(ways); i++) {
        const char *code = test_format(
            "%s; 1:;" MFMA "s_sub_u32 s22, s22, 1; s_cmp_lg_u32 s22, 0; s_cbranch_scc1 1b",
            ways[i]);
        assert_near(multiply("gfx942", 1, code).mfma_flops, 4.0 * 100 * MFMA_FLOPS, 1e-6);
    }
}

static void a_wait_for_another_workgroup_ends(void **state) {
    (void)state;
    const char *code = "1:; s_load_dword s22, s[6:7], 0 glc; s_waitcnt lgkmcnt(0);"
                       "s_cmp_eq_u32 s22, 0; s_cbranch_scc1 1b;" MFMA;
    assert_near(multiply("gfx942", 1, code).mfma_flops, 4 * MFMA_FLOPS, 1e-6);
}

static void kernels_that_cannot_be_timed_say_why(void **state) {
    (void)state;
    wtsim_timing timing = {0};
    assert_contains(try_prediction((rig_program){.code = "1:; s_branch 1b"}, 64, &timing),
                    "cannot be timed");
    assert_contains(try_prediction((rig_program){.code = "s_sendmsghalt 1"}, 64, &timing),
                    "s_sendmsghalt");
    assert_int_equal(timing.steps, 0);
}

static void steps_add_up(void **state) {
    (void)state;
    rig_program work = {.code = loop_of(100, MFMAS_64)}, finish = {.code = ""};
    wtsim_timing first = predict(work, 64), second = predict(finish, 64), both = first;
    assert_string_equal(try_prediction(finish, 64, &both), "");
    assert_near(both.us, first.us + second.us, 1e-9);
    assert_near(both.main.loop_mfma_utilisation, first.main.loop_mfma_utilisation, 1e-9);
    assert_string_equal(second.main.bound, "launch");
    wtsim_get_api()->predict_clear(1000 * MIB, &both);
    assert_int_equal(both.steps, 3);
    assert_true(both.us > first.us + second.us + 1000.0 * MIB / 3.96e6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(streams_reach_the_measured_hbm_rate),
        cmocka_unit_test(the_l1_bounds_the_bytes_in_flight),
        cmocka_unit_test(only_workgroups_of_one_xcd_share_an_l2),
        cmocka_unit_test(the_l2_keeps_what_fits_for_the_next_round),
        cmocka_unit_test(a_partial_round_takes_as_many_cycles_as_a_full_one),
        cmocka_unit_test(short_workgroups_fill_the_last_round),
        cmocka_unit_test(idle_workgroups_do_not_hide_the_main_loop),
        cmocka_unit_test(busy_matrix_cores_lower_the_clock),
        cmocka_unit_test(half_rate_shapes_use_half_of_the_peak),
        cmocka_unit_test(folded_loops_take_as_long_as_whole_ones),
        cmocka_unit_test(nested_loops_count_every_iteration),
        cmocka_unit_test(loop_counts_are_followed_through_lanes_and_lds),
        cmocka_unit_test(a_wait_for_another_workgroup_ends),
        cmocka_unit_test(kernels_that_cannot_be_timed_say_why),
        cmocka_unit_test(steps_add_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
