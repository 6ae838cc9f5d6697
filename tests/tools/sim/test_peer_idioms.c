// Behaviour that no manual at hand settles, but that AITER's or Triton's kernels rely on.
#include "tests/tools/sim/rig.h"

enum { LANES = 64 };

#define STORE_V2 "s_waitcnt vmcnt(0) lgkmcnt(0); buffer_store_dword v2, v1, s[8:11], 0 offen"

static int count_from_one(void **state) {
    (void)state;
    for (unsigned i = 0; i < RIG_WORDS; i++)
        rig_in[i] = i + 1;
    return 0;
}

static void assert_counts_then_zeros(uint32_t first, unsigned count) {
    for (unsigned lane = 0; lane < LANES; lane++)
        assert_int_equal(rig_out[lane], lane < count ? first + lane : 0);
}

static void the_scalar_offset_counts_in_the_range_check(void **state) {
    (void)state;
    const char *code = "s_movk_i32 s14, 256; s_movk_i32 s16, 216;"
                       "buffer_load_dword v2, v1, s[12:15], s16 offen;" STORE_V2;
    assert_string_equal(rig_run((rig_program){.code = code}), "");
    assert_counts_then_zeros(55, 10);
}

static void without_an_index_the_range_is_in_bytes_whatever_the_stride(void **state) {
    (void)state;
    const char *code = "s_movk_i32 s14, 40; s_or_b32 s13, s13, 0x40000;"
                       "buffer_load_dword v2, v1, s[12:15], 0 offen;" STORE_V2;
    assert_string_equal(rig_run((rig_program){.code = code}), "");
    assert_counts_then_zeros(1, 10);
}

static void with_an_index_the_range_is_in_records(void **state) {
    (void)state;
    const char *code = "s_movk_i32 s14, 40; s_or_b32 s13, s13, 0x40000;"
                       "buffer_load_dword v2, v0, s[12:15], 0 idxen;" STORE_V2;
    assert_string_equal(rig_run((rig_program){.code = code}), "");
    assert_counts_then_zeros(1, 40);
}

static void a_direct_to_lds_load_out_of_range_writes_zeros(void **state) {
    (void)state;
    const char *code = "v_mov_b32 v2, -1; ds_write_b32 v1, v2; s_waitcnt lgkmcnt(0);"
                       "s_movk_i32 s14, 40; s_mov_b32 m0, 0;"
                       "buffer_load_dword v1, s[12:15], 0 offen lds; s_waitcnt vmcnt(0);"
                       "ds_read_b32 v2, v1;" STORE_V2;
    assert_string_equal(rig_run((rig_program){.code = code, .lds_bytes = 4 * LANES}), "");
    assert_counts_then_zeros(1, 10);
}

// Each of two waves reads what the other wrote, then overwrites what the other is reading.
#define SWAP_THEN_OVERWRITE(between)                                                               \
    (rig_program) {                                                                                \
        .waves = 2, .lds_bytes = 8 * LANES,                                                        \
        .code = "v_xor_b32 v3, 256, v1; v_mov_b32 v4, -1; ds_write_b32 v1, v0;"                    \
                "s_waitcnt lgkmcnt(0); s_barrier; ds_read_b32 v2, v3;" between                     \
                "ds_write_b32 v1, v4;" STORE_V2                                                    \
    }
#define FOUR_NOPS "s_nop 0; s_nop 0; s_nop 0; s_nop 0;"

static void assert_swapped(void) {
    for (unsigned thread = 0; thread < 2 * LANES; thread++)
        assert_int_equal(rig_out[thread], thread ^ LANES);
}

static void a_read_queued_before_a_barrier_precedes_a_write_after_it(void **state) {
    (void)state;
    assert_string_equal(rig_run(SWAP_THEN_OVERWRITE("s_barrier;")), "");
    assert_swapped();
}

static void waves_keep_pace_once_the_race_check_is_off(void **state) {
    (void)state;
    rig_program racy = SWAP_THEN_OVERWRITE(FOUR_NOPS FOUR_NOPS FOUR_NOPS);
    assert_contains(rig_run(racy), "race");
    rig_reset("gfx942")->set_checks(WTSIM_CHECK_ALL & ~WTSIM_CHECK_LDS_RACES);
    assert_string_equal(rig_launch(rig_assemble(racy), "test", 1, 2 * LANES), "");
    assert_swapped();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_scalar_offset_counts_in_the_range_check),
        cmocka_unit_test(without_an_index_the_range_is_in_bytes_whatever_the_stride),
        cmocka_unit_test(with_an_index_the_range_is_in_records),
        cmocka_unit_test(a_direct_to_lds_load_out_of_range_writes_zeros),
        cmocka_unit_test(a_read_queued_before_a_barrier_precedes_a_write_after_it),
        cmocka_unit_test(waves_keep_pace_once_the_race_check_is_off),
    };
    return cmocka_run_group_tests(tests, count_from_one, NULL);
}
