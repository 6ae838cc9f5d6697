// The rules of one CU, each against its published figure.
#include "tests/tools/timing/prediction.h"

#define MFMA_942 "v_mfma_f32_16x16x16_bf16 v[8:11], v[4:5], v[6:7], v[8:11];"
#define WIDE_MFMA_950 "v_mfma_f32_32x32x16_bf16 v[16:31], v[4:7], v[8:11], v[16:31];"
#define VALU "v_add_f32 v40, v41, v42;"
#define SALU "s_add_u32 s30, s31, 1;"
#define READ_B128 "ds_read_b128 v[12:15], v2;"

#define assert_cycles(expected, body, ...)                                                         \
    assert_near(cycles_per_copy((rig_program){__VA_ARGS__}, body), expected, 0.02)

static const char *times(unsigned count, const char *code) {
    return test_format(".rept %u; %s .endr;", count, code);
}

// Sets v2 to the lane times `stride`, plus `offset`.
static const char *lanes_apart(unsigned stride, unsigned offset) {
    return test_format("v_and_b32 v2, 63, v0; v_mul_u32_u24 v2, %u, v2; v_add_u32 v2, %u, v2",
                       stride, offset);
}

static void a_wave_issues_every_four_cycles(void **state) {
    (void)state;
    assert_cycles(4, VALU, .waves = 1);
    assert_cycles(8, VALU SALU, .waves = 1);
    assert_cycles(4, VALU, .waves = 4);
    assert_cycles(32, "s_nop 7", .waves = 1);
}

static void waves_of_a_simd_issue_together_only_in_different_classes(void **state) {
    (void)state;
    assert_cycles(8, VALU, .waves = 8);
    assert_cycles(8, SALU, .waves = 8);
    assert_cycles(8, VALU SALU, .waves = 8);
}

static void mfmas_take_their_cycles(void **state) {
    (void)state;
    static const struct {
        const char *target, *code;
        double cycles;
    } cases[] = {
        {"gfx908", "v_mfma_f32_16x16x16f16 a[0:3], v[4:5], v[6:7], a[0:3]", 32},
        {"gfx90a", "v_mfma_f32_32x32x8f16 v[16:31], v[4:5], v[6:7], v[16:31]", 64},
        {"gfx942", MFMA_942, 16},
        {"gfx950", WIDE_MFMA_950, 32},
        {"gfx950", "v_mfma_f32_16x16x128_f8f6f4 v[8:11], v[16:23], v[24:27], v[8:11] blgp:4", 32},
        {"gfx950", "v_mfma_f32_16x16x128_f8f6f4 v[8:11], v[16:19], v[24:27], v[8:11] cbsz:4 blgp:4",
         16},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_cycles(cases[i].cycles, cases[i].code, .target = cases[i].target);
    assert_cycles(32, MFMA_942, .waves = 8);
}

static void valu_work_hides_in_an_mfmas_open_cycles(void **state) {
    (void)state;
    const char *old = "v_mfma_f32_16x16x16f16 a[0:3], v[4:5], v[6:7], a[0:3];";
    assert_cycles(32, test_format("%s%s", old, times(6, VALU)), .target = "gfx908");
    assert_cycles(36, test_format("%s%s", old, times(7, VALU)), .target = "gfx908");
    assert_cycles(16, MFMA_942 VALU VALU VALU, .target = "gfx942");
    assert_cycles(20, MFMA_942 VALU VALU VALU VALU, .target = "gfx942");
    assert_cycles(36, "v_mfma_f32_16x16x4_f32 v[8:11], v4, v6, v[8:11];" VALU, .target = "gfx942");

    const char *exp = "v_exp_f32 v40, v41;";
    assert_cycles(32, test_format(WIDE_MFMA_950 "%s", times(6, VALU)), .target = "gfx950");
    assert_cycles(36, test_format(WIDE_MFMA_950 "%s", times(7, VALU)), .target = "gfx950");
    assert_cycles(32, test_format(WIDE_MFMA_950 "%s", times(3, exp)), .target = "gfx950");
    assert_cycles(40, test_format(WIDE_MFMA_950 "%s", times(4, exp)), .target = "gfx950");
    assert_cycles(36, WIDE_MFMA_950 "v_pk_mul_f32 v[40:41], v[42:43], v[44:45]",
                  .target = "gfx950");
}

static void lds_reads_take_the_traced_cycles_on_gfx950(void **state) {
    (void)state;
    static const struct {
        unsigned stride, offset;
        double one_wave, four_waves;
    } traced[] = {
        {16, 0, 8, 16}, {32, 0, 8, 32}, {64, 0, 16, 64}, {128, 0, 32, 128}, {16, 4, 64, 256},
    };
    for (size_t i = 0; i < COUNT(traced); i++) {
        const char *code = lanes_apart(traced[i].stride, traced[i].offset);
        assert_cycles(traced[i].one_wave, READ_B128, "gfx950", code, .waves = 1, .lds_bytes = 8192);
        assert_cycles(traced[i].four_waves, READ_B128, "gfx950", code, .waves = 4,
                      .lds_bytes = 8192);
    }
}

static void lds_ports_and_banks_on_gfx942(void **state) {
    (void)state;
    const char *wide = lanes_apart(16, 0);
    assert_cycles(4 * 8, READ_B128, .code = wide, .waves = 4, .lds_bytes = 1024);
    assert_cycles(16, READ_B128, .code = wide, .lds_bytes = 1024);
    assert_cycles(8, "ds_write_b32 v1, v4", .lds_bytes = 1024);
    assert_cycles(20, "ds_write_b128 v2, v[4:7]", .code = wide, .lds_bytes = 1024);
    assert_cycles(2 * 20, "ds_write_b128 v2, v[4:7]", .code = wide, .waves = 2, .lds_bytes = 1024);
}

static void conflicts_are_counted_in_the_main_loop_alone(void **state) {
    (void)state;
    const char *code = test_format("%s;" READ_B128 "%s", lanes_apart(64, 0),
                                   loop_of(1000, READ_B128 "s_waitcnt lgkmcnt(0);" MFMA_942));
    wtsim_timing timing = predict((rig_program){"gfx950", code, .waves = 2, .lds_bytes = 4096}, 64);
    assert_near(timing.main.lds_conflict_cycles, 2 * 1000 * (16 - 4), 1e-6);
}

static void waits_last_for_the_latency(void **state) {
    (void)state;
    const char *lds = "ds_read_b32 v4, v1; s_waitcnt lgkmcnt(0)";
    const char *hit = "buffer_load_dword v4, v1, s[12:15], 0 offen; s_waitcnt vmcnt(0)";
    assert_near(cycles_per_copy((rig_program){.lds_bytes = 256}, lds), 51, 0.05);
    assert_near(cycles_per_copy((rig_program){0}, hit), 116, 0.05);
    assert_near(cycles_per_copy((rig_program){.target = "gfx908"}, hit), 136, 0.05);
    // With one load left in flight, two overlap.
    const char *ahead = "buffer_load_dword v4, v1, s[12:15], 0 offen; s_waitcnt vmcnt(1)";
    assert_near(cycles_per_copy((rig_program){0}, ahead), 116 / 2.0, 0.05);
}

static void the_l1_moves_64_bytes_a_cycle(void **state) {
    (void)state;
    assert_cycles(4 * 4, "buffer_load_dword v4, v2, s[12:15], 0 offen", .code = lanes_apart(4, 0),
                  .waves = 4);
    assert_cycles(16, "buffer_load_dwordx2 v[4:5], v2, s[12:15], 0 offen",
                  .code = lanes_apart(8, 0));
    assert_cycles(16, "buffer_load_dwordx4 v[4:7], v2, s[12:15], 0 offen",
                  .code = lanes_apart(16, 0));
    assert_cycles(16, "buffer_load_dwordx4 v2, s[12:15], 0 offen lds", "gfx950",
                  test_format("%s; s_mov_b32 m0, 0", lanes_apart(16, 0)), .lds_bytes = 1024);
}

// The second four waves pass one barrier more at the start, and so stay a phase behind.
#define OFFSET_WAVES                                                                               \
    "v_readfirstlane_b32 s21, v0; s_cmp_lt_u32 s21, 256; s_cbranch_scc1 2f; s_barrier; 2:"

static void barriers_make_waves_wait_for_the_slowest(void **state) {
    (void)state;
    const char *phases =
        test_format("%s s_barrier; %s s_barrier", times(16, MFMA_942), times(3, "s_nop 15;"));
    double in_step = cycles_per_copy((rig_program){.waves = 8}, phases);
    assert_near(in_step, 2 * 16 * 16 + 3 * 64, 0.02);
    assert_cycles(2 * 16 * 16, phases, .code = OFFSET_WAVES, .waves = 8);
}

// Both waves of a SIMD need the VALU, and only the younger then sleeps. It is best served first.
static void priority_overrides_age(void **state) {
    (void)state;
    double cycles[2];
    for (int priority = 0; priority < 2; priority++) {
        const char *code = test_format(
            "v_readfirstlane_b32 s21, v0; s_cmp_lt_u32 s21, 256; s_cbranch_scc1 2f; s_setprio %d; 2:;"
            "s_barrier; %s s_cbranch_scc1 3f; s_sleep 100; 3:",
            priority, times(1000, VALU));
        cycles[priority] = predict((rig_program){.code = code, .waves = 8}, 64).cycles;
    }
    assert_near(cycles[0] - cycles[1], 4 * 1000, 0.02);
}

// A traced loop with one wave to a SIMD lost 333.7 cycles to its 16 stores.
static void a_wave_hides_no_lds_store_behind_its_own_mfmas_on_gfx942(void **state) {
    (void)state;
    const char *work = test_format("%s" READ_B128 "%s", times(8, MFMA_942), times(8, MFMA_942));
    const char *store = "ds_write_b128 v2, v[4:7];";
    rig_program program = {.code = lanes_apart(16, 0), .waves = 4, .lds_bytes = 1024};
    assert_near(cycles_per_copy(program, test_format("%s%s", work, store)) - 256, 333.7 / 16, 0.05);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wave_issues_every_four_cycles),
        cmocka_unit_test(waves_of_a_simd_issue_together_only_in_different_classes),
        cmocka_unit_test(mfmas_take_their_cycles),
        cmocka_unit_test(valu_work_hides_in_an_mfmas_open_cycles),
        cmocka_unit_test(lds_reads_take_the_traced_cycles_on_gfx950),
        cmocka_unit_test(lds_ports_and_banks_on_gfx942),
        cmocka_unit_test(conflicts_are_counted_in_the_main_loop_alone),
        cmocka_unit_test(waits_last_for_the_latency),
        cmocka_unit_test(the_l1_moves_64_bytes_a_cycle),
        cmocka_unit_test(barriers_make_waves_wait_for_the_slowest),
        cmocka_unit_test(priority_overrides_age),
        cmocka_unit_test(a_wave_hides_no_lds_store_behind_its_own_mfmas_on_gfx942),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
