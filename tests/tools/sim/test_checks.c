// For each check within a workgroup, a faulty kernel that it catches and the sound one beside it.
#include <string.h>

#include "tests/tools/sim/rig.h"

#define WAIT "s_waitcnt vmcnt(0) lgkmcnt(0);"
#define SAVE "global_store_dword v1, v2, s[4:5]"
#define LOAD(to) "global_load_dword " to ", v1, s[6:7];"
#define LOAD_TO_LDS                                                                                \
    "v_readfirstlane_b32 s20, v1; s_mov_b32 m0, s20; buffer_load_dword v1, s[12:15], 0 offen lds;"
#define WRITE_OWN "ds_write_b32 v1, v0;"
#define READ_OWN "ds_read_b32 v2, v1;"
#define READ_OTHER "v_xor_b32 v3, 256, v1; ds_read_b32 v2, v3;"
#define ONLY_WAVE(n, code)                                                                         \
    "v_readfirstlane_b32 s20, v0; s_cmp_lg_u32 s20, 64 * " #n "; s_cbranch_scc1 1f;" code "; 1:;"

typedef struct {
    const char *name, *code;
    const char *words[3]; // that the report must have; none if the kernel is sound
    unsigned check;       // without which there is no report
} example;

static const example examples[] = {
    {"a_load_is_used_at_once",
     .code = LOAD("v2") "v_add_u32 v3, 1, v2",
     {"v2 is read before the s_waitcnt vmcnt(0)", "test.s:1)", "`v_add_u32_e32 v3, 1, v2`"},
     WTSIM_CHECK_WAITS},
    {"the_older_load_is_waited_for",
     .code = LOAD("v2") LOAD("v3") "s_waitcnt vmcnt(1); v_mov_b32 v4, v2"},
    {"the_count_is_one_too_high",
     .code = LOAD("v2") LOAD("v3") LOAD("v4") "s_waitcnt vmcnt(2); v_mov_b32 v5, v3",
     {"v3 is read before the s_waitcnt vmcnt(1)", "test.s:2)", "test.s:5)"},
     WTSIM_CHECK_WAITS},
    {"stores_count_too", .code = LOAD("v3") SAVE "; s_waitcnt vmcnt(1); v_mov_b32 v4, v3"},
    {"the_wrong_counter_is_waited_for",
     .code = WRITE_OWN READ_OWN "s_waitcnt vmcnt(0);" SAVE,
     {"v2 is read before the s_waitcnt lgkmcnt(0)"},
     WTSIM_CHECK_WAITS},
    {"a_load_lands_on_a_later_value",
     .code = LOAD("v2") "v_mov_b32 v2, 0",
     {"v2 is overwritten before"},
     WTSIM_CHECK_WAITS},
    {"two_loads_land_in_order", .code = LOAD("v2") LOAD("v2") WAIT SAVE},
    {"scalar_loads_return_in_any_order",
     .code =
         "s_load_dword s20, s[6:7], 0; s_load_dword s21, s[6:7], 4; s_waitcnt lgkmcnt(1); s_mov_b32 s22, s20",
     {"s20 is read before the s_waitcnt lgkmcnt(0)"},
     WTSIM_CHECK_WAITS},
    {"an_mfma_uses_a_load",
     .code = LOAD("a3") "v_mfma_f32_16x16x4_f32 a[0:3], v0, v0, a[0:3]",
     {"a3 is read before"},
     WTSIM_CHECK_WAITS},

    {"lds_is_read_before_its_load_lands",
     .code = LOAD_TO_LDS READ_OWN,
     {"is read before the s_waitcnt vmcnt(0) that covers the direct-to-LDS load", "test.s:3)"},
     WTSIM_CHECK_WAITS},
    {"lds_is_read_after_its_load_lands",
     .code = LOAD_TO_LDS "s_waitcnt vmcnt(0);" READ_OWN WAIT SAVE},
    {"a_barrier_does_not_wait_for_loads",
     .code = LOAD_TO_LDS "s_barrier;" WAIT READ_OTHER,
     {"race", "passed the barrier before any s_waitcnt vmcnt"},
     WTSIM_CHECK_LDS_RACES},
    {"a_load_is_waited_for_before_the_barrier",
     .code = LOAD_TO_LDS WAIT "s_barrier;" READ_OTHER WAIT SAVE},

    {"a_read_races_with_a_write",
     .code = WRITE_OWN WAIT READ_OTHER,
     {"race", "wave 0", "wave 1"},
     WTSIM_CHECK_LDS_RACES},
    {"a_race_is_not_blamed_on_unwritten_lds",
     .code = WRITE_OWN WAIT READ_OTHER WAIT SAVE,
     {"race"}},
    {"a_barrier_orders_them", .code = WRITE_OWN WAIT "s_barrier;" READ_OTHER WAIT SAVE},
    {"a_barrier_does_not_wait_for_writes",
     .code = WRITE_OWN "s_barrier;" READ_OTHER,
     {"race", "before any s_waitcnt lgkmcnt"},
     WTSIM_CHECK_LDS_RACES},
    {"a_buffer_is_refilled_too_soon",
     .code = WRITE_OWN WAIT "s_barrier;" READ_OTHER WAIT "ds_write_b32 v1, v1",
     {"race", "no barrier lies between"},
     WTSIM_CHECK_LDS_RACES},
    {"a_buffer_is_refilled_after_a_barrier",
     .code = WRITE_OWN WAIT "s_barrier;" READ_OTHER "s_barrier; ds_write_b32 v1, v1"},
    {"two_waves_write_different_values",
     .code = "v_and_b32 v3, 255, v1; ds_write_b32 v3, v0",
     {"race", "writes in"},
     WTSIM_CHECK_LDS_RACES},
    {"two_waves_write_the_same_value",
     .code = "v_and_b32 v3, 255, v1; ds_write_b32 v3, v3; ds_read_b32 v2, v3;" WAIT SAVE},
    {"two_waves_write_bytes_of_one_dword",
     .code =
         "v_lshrrev_b32 v3, 6, v0; v_and_or_b32 v3, v1, 60, v3; ds_write_b8 v3, v0; ds_read_u8 v2, v3;" WAIT
             SAVE},
    {"a_byte_races_with_a_wide_read",
     .code = ONLY_WAVE(0, "v_lshlrev_b32 v3, 4, v0; ds_read_b128 v[4:7], v3")
         ONLY_WAVE(1, "v_mov_b32 v3, 37; ds_write_b8 v3, v0"),
     {"race", "LDS address 37"},
     WTSIM_CHECK_LDS_RACES},
    {"atomics_do_not_race", .code = WRITE_OWN WAIT "s_barrier; v_mov_b32 v3, 0; ds_add_u32 v3, v0"},
    {"a_read_races_with_an_atomic",
     .code = WRITE_OWN WAIT "s_barrier; v_mov_b32 v3, 0; ds_add_u32 v3, v0; ds_read_b32 v2, v3",
     {"race"},
     WTSIM_CHECK_LDS_RACES},

    {"unwritten_lds_is_stored",
     .code = READ_OWN WAIT SAVE,
     {"a stored value depends on LDS that was never written", "test.s:1)", "test.s:3)"},
     WTSIM_CHECK_NEVER_WRITTEN},
    {"unwritten_lds_is_multiplied_by_zero",
     .code = READ_OWN WAIT
     "v_mov_b32 v3, 0; v_mfma_f32_16x16x4_f32 v[4:7], v2, v3, 0; v_mov_b32 v2, v4;" SAVE,
     {"never written"},
     WTSIM_CHECK_NEVER_WRITTEN},
    {"unwritten_lds_passes_through_another_wave",
     .code = "ds_read_b32 v2, v1 offset:512;" WAIT "ds_write_b32 v1, v2;" WAIT
             "s_barrier;" READ_OTHER WAIT SAVE,
     {"never written"},
     WTSIM_CHECK_NEVER_WRITTEN},
    {"unwritten_lds_decides_a_branch",
     .code = READ_OWN WAIT "v_cmp_gt_i32 vcc, 0, v2; s_cbranch_vccz 1f; s_nop 0; 1:",
     {"a branch depends on LDS that was never written"},
     WTSIM_CHECK_NEVER_WRITTEN},
    {"unwritten_lds_makes_an_address",
     .code = READ_OWN WAIT "v_and_b32 v3, 252, v2; global_load_dword v4, v3, s[6:7]",
     {"an address depends on LDS that was never written"},
     WTSIM_CHECK_NEVER_WRITTEN},
    {"unwritten_lds_is_left_unused",
     .code = READ_OWN WAIT "v_cmp_eq_u32 vcc, v0, v0; v_cndmask_b32 v2, v2, v0, vcc;" SAVE},
    {"unwritten_bytes_are_not_stored",
     .code = "ds_write_b16 v1, v0;" READ_OWN WAIT "global_store_short v1, v2, s[4:5]"},
    {"unwritten_lds_is_stored_out_of_range",
     .code =
         READ_OWN WAIT "v_or_b32 v3, 0x80000000, v1; buffer_store_dword v2, v3, s[8:11], 0 offen"},
    {"unwritten_lds_is_loaded_over",
     .code = READ_OWN WAIT LOAD_TO_LDS WAIT READ_OWN LOAD("v3") WAIT "v_add_u32 v2, v2, v3;" SAVE},

    {"one_wave_skips_a_barrier",
     .code = "s_barrier;" ONLY_WAVE(1, "s_barrier"),
     {"unequal barrier counts", "wave 1 is at its barrier number 2", "wave 0 ended after 1"},
     WTSIM_CHECK_BARRIERS},
    {"waves_play_ping_pong",
     .code = ONLY_WAVE(
         1, "s_barrier") "s_mov_b32 s21, 5; 2: v_mov_b32 v2, s21; v_and_b32 v3, 255, v1;"
                         "v_add_u32 v2, v2, v0; ds_write_b32 v3, v2;" WAIT "s_barrier; s_barrier;"
                         "s_sub_u32 s21, s21, 1; s_cmp_lg_u32 s21, 0; s_cbranch_scc1 2b;" ONLY_WAVE(
                             0, "s_barrier")},

    {"a_loop_has_no_exit",
     .code = "s_nop 0; 1: s_branch 1b",
     {"cannot finish", "`s_branch", "test.s:2)"}},
    {"a_flag_is_never_set",
     .code = "1: s_barrier; global_load_dword v2, v1, s[4:5] sc1;" WAIT
             "v_cmp_eq_u32 vcc, 0, v2; s_cbranch_vccnz 1b",
     {"cannot finish", "nothing changed"}},
    {"one_wave_spins_while_another_is_at_a_barrier",
     .code = ONLY_WAVE(1, "2: s_sleep 1; s_branch 2b") "s_barrier",
     {"cannot finish", "by wave 1"}},
    {"a_count_never_reaches_its_end",
     .code = "s_mov_b32 s20, 1; 1: s_add_u32 s20, s20, 2; s_cmp_lg_u32 s20, 0; s_cbranch_scc1 1b",
     {"cannot finish", "after 100000 instructions"}},
    {"a_loop_counts_in_a_vector_register",
     .code =
         "v_mov_b32 v2, 0; 1: v_add_u32 v2, 1, v2; v_cmp_gt_u32 vcc, 500, v2; s_cbranch_vccnz 1b"},
};

static void check_example(void **state) {
    const example *e = *state;
    const char *code = rig_assemble((rig_program){.code = e->code, .lds_bytes = 1024});
    const wtsim_api *sim = rig_reset("gfx942");
    sim->set_instruction_limit(100000);
    for (uint64_t seed = 0; seed < 3; seed++) {
        sim->set_seed(seed);
        const char *fault = rig_launch(code, "test", 1, 128);
        if (!e->words[0])
            assert_string_equal(fault, "");
        for (size_t i = 0; i < COUNT(e->words) && e->words[i]; i++)
            assert_contains(fault, e->words[i]);
    }
    if (e->check) {
        sim->set_checks(WTSIM_CHECK_ALL & ~e->check);
        assert_string_equal(rig_launch(code, "test", 1, 128), "");
    }
}

int main(void) {
    struct CMUnitTest tests[COUNT(examples)];
    for (size_t i = 0; i < COUNT(tests); i++)
        tests[i] = (struct CMUnitTest){.name = examples[i].name,
                                       .test_func = check_example,
                                       .initial_state = (void *)&examples[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
