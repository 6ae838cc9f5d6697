// The order of workgroups, waits between them, and the data that they pass.
#include <stdlib.h>
#include <string.h>

#include "tests/tools/sim/rig.h"

#define WAIT "s_waitcnt vmcnt(0);"

typedef struct {
    const char *target;
    const char *store, *release, *before_flag, *acquire, *load;
    const char *words; // of the report, or NULL
} handover;

static const handover handovers[] = {
    {"gfx942", "", "buffer_wbl2 sc1;" WAIT, "", "buffer_inv sc1;", "", NULL},
    {"gfx950", "sc1", WAIT, "", "", "sc1", NULL},
    {"gfx942", "sc0 sc1", WAIT, "", "buffer_inv sc0 sc1;", "", NULL},
    {"gfx942", "", WAIT, "", "buffer_inv sc1;", "", "may still be in the L2"},
    {"gfx950", "sc0", WAIT, "", "", "sc1", "may still be in the L2"},
    {"gfx942", "", "buffer_wbl2 sc0;" WAIT, "", "buffer_inv sc1;", "", "may still be in the L2"},
    {"gfx942", "", "buffer_wbl2 sc1;", "", "buffer_inv sc1;", "", "did not wait"},
    {"gfx942", "sc1", "", "", "buffer_inv sc1;", "", "did not wait"},
    {"gfx942", "", "buffer_wbl2 sc1;" WAIT, "", "", "", "may hit a stale line"},
    {"gfx942", "", "buffer_wbl2 sc1;" WAIT, "", "buffer_inv sc0;", "", "may hit a stale line"},
    {"gfx942", "", "buffer_wbl2 sc1;" WAIT, "buffer_inv sc1;", "", "", "may hit a stale line"},
    {"gfx90a", "", WAIT, "", "buffer_wbinvl1_vol;", "", NULL},
    {"gfx908", "", WAIT, "", "", "glc", NULL},
    {"gfx90a", "", "", "", "buffer_wbinvl1_vol;", "", "did not wait"},
    {"gfx908", "", WAIT, "", "", "", "may hit a stale line"},
};

// Workgroup 0 writes in[] and raises a flag. Workgroup 1 waits for it, and copies in[] to out[].
static void a_handover_needs_each_of_its_steps(void **state) {
    (void)state;
    for (const handover *h = handovers; h < handovers + COUNT(handovers); h++) {
        const char *fault = rig_run((rig_program){
            .target = h->target,
            .workgroups = 2,
            .code = test_format(
                "v_mov_b32 v3, 1024; s_cmp_eq_u32 s2, 1; s_cbranch_scc1 1f;"
                "global_store_dword v1, v0, s[6:7] %s; %s"
                "global_atomic_add v3, v3, s[4:5]; s_endpgm;"
                "1: %s 2: global_load_dword v2, v3, s[4:5] %s;" WAIT
                "v_cmp_eq_u32 vcc, 0, v2; s_cbranch_vccnz 2b; %s"
                "global_load_dword v2, v1, s[6:7] %s;" WAIT "global_store_dword v1, v2, s[4:5]",
                h->store, h->release, h->before_flag,
                strncmp(h->target, "gfx90", 5) == 0 ? "glc" : "sc1", h->acquire, h->load)});
        if (h->words) {
            assert_contains(fault, h->words);
            assert_contains(fault, "byte 0 of in, which wave 0 of workgroup (0, 0, 0) wrote");
            assert_contains(fault, "test.s:4)");
        } else {
            assert_string_equal(fault, "");
            assert_int_equal(rig_out[63], 63);
        }
    }
}

static void fences_without_a_signal_order_nothing(void **state) {
    (void)state;
    const char *fault = rig_run((rig_program){
        .workgroups = 2,
        .code =
            "v_lshl_add_u32 v3, s2, 8, v1; global_store_dword v3, v0, s[4:5]; buffer_wbl2 sc1;" WAIT
            "v_mov_b32 v4, 1024; global_atomic_add v4, v4, s[4:5];" WAIT
            "buffer_inv sc1; v_xor_b32 v3, 256, v3; global_load_dword v2, v3, s[4:5]"});
    assert_contains(fault, "race between workgroups");
}

static void a_race_is_found_whichever_side_runs_first(void **state) {
    (void)state;
    const char *code = rig_assemble(
        (rig_program){.code = "s_cmp_eq_u32 s2, 1; s_cbranch_scc1 1f;"
                              "v_add_u32 v2, 1, v0; global_store_dword v1, v2, s[4:5]; s_endpgm;"
                              "1: global_load_dword v2, v1, s[4:5]"});
    unsigned reader_was_first = 0;
    for (uint64_t seed = 0; seed < 6; seed++) {
        rig_reset("gfx942")->set_seed(seed);
        const char *fault = rig_launch(code, "test", 2, 64);
        assert_contains(fault, "race between workgroups");
        reader_was_first += strstr(fault, "workgroup (1, 0, 0) read in") != NULL;
    }
    assert_in_range(reader_was_first, 1, 5);
}

static void workgroups_may_share_a_dword_but_not_a_byte(void **state) {
    (void)state;
    assert_string_equal(
        rig_run((rig_program){.workgroups = 4,
                              .code = "v_add_u32 v3, s2, v1; global_store_byte v3, v3, s[4:5]"}),
        "");
    assert_int_equal(rig_out[1], 0x07060504);
    const char *overlap = "v_add_u32 v2, s2, v0; global_store_dword v1, v2, s[4:5]";
    assert_contains(rig_run((rig_program){.workgroups = 64, .code = overlap}), "overwrites byte");
}

static void compiled_fences_pass_and_relaxed_ones_fail(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(rig_targets); i++) {
        const char *sound = rig_compile("handover.hip", rig_targets[i], "-DORDER=__ATOMIC_ACQ_REL");
        memset(rig_in, 0, sizeof rig_in);
        for (uint64_t seed = 0; seed < 2; seed++) {
            rig_reset(rig_targets[i])->set_seed(seed);
            assert_string_equal(rig_launch(sound, "last_one_sums", 16, 128), "");
            assert_int_equal(rig_out[100], 16 * 100 + 15 * 16 / 2);
            assert_string_equal(rig_launch(sound, "chain", 20, 128), "");
            assert_int_equal(rig_out[100], 19 * 20 / 2);
        }
        const char *fault =
            rig_launch(rig_compile("handover.hip", rig_targets[i], "-DORDER=__ATOMIC_RELAXED"),
                       "last_one_sums", 16, 128);
        assert_contains(fault, "race between workgroups");
        assert_contains(fault, "handover.hip:");
    }
}

static void waiting_works_only_among_workgroups_that_fit(void **state) {
    (void)state;
    const char *code = rig_compile("handover.hip", "gfx942", "-DORDER=__ATOMIC_ACQ_REL");
    memset(rig_in, 0, sizeof rig_in);
    rig_reset("gfx942@4"); // 16 workgroups of 2 waves fit a CU
    assert_string_equal(rig_launch(code, "all_meet", 64, 128), "");
    assert_string_equal(rig_launch(code, "counts_tries", 8, 64), "");
    assert_string_equal(rig_launch(code, "chain", 200, 128), "");
    assert_contains(rig_launch(code, "all_meet", 63, 128), "no workgroup is left");
    rig_reset("gfx942@3");
    const char *fault = rig_launch(code, "all_meet", 64, 128);
    assert_contains(fault, "cannot finish");
    assert_contains(fault, "all 48 workgroups that fit on the device wait");
}

static void the_seed_decides_the_order(void **state) {
    (void)state;
    enum { WORKGROUPS = 32 };
    const char *code = rig_assemble((rig_program){
        .code =
            "s_mov_b64 exec, 1; v_mov_b32 v2, 4; global_atomic_add v3, v1, v2, s[4:5] offset:1024 sc0;" WAIT
            "v_mov_b32 v2, s2; global_store_dword v3, v2, s[4:5]"});
    uint32_t orders[3][WORKGROUPS];
    for (size_t run = 0; run < COUNT(orders); run++) {
        rig_reset("gfx942")->set_seed(run / 2);
        assert_string_equal(rig_launch(code, "test", WORKGROUPS, 64), "");
        memcpy(orders[run], rig_out, sizeof *orders);
        uint32_t seen = 0;
        for (size_t i = 0; i < WORKGROUPS; i++)
            seen |= 1U << rig_out[i];
        assert_int_equal(seen, UINT32_MAX);
    }
    assert_memory_equal(orders[0], orders[1], sizeof *orders);
    assert_memory_not_equal(orders[0], orders[2], sizeof *orders);
}

// With one thread the order is exactly the seed's.
static int use_one_thread(void **state) {
    (void)state;
    wtsim_get_api()->set_threads(1);
    return 0;
}

static int use_all_cores(void **state) {
    (void)state;
    wtsim_get_api()->set_threads(0);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_handover_needs_each_of_its_steps),
        cmocka_unit_test_setup_teardown(fences_without_a_signal_order_nothing, use_one_thread,
                                        use_all_cores),
        cmocka_unit_test_setup_teardown(a_race_is_found_whichever_side_runs_first, use_one_thread,
                                        use_all_cores),
        cmocka_unit_test(workgroups_may_share_a_dword_but_not_a_byte),
        cmocka_unit_test(compiled_fences_pass_and_relaxed_ones_fail),
        cmocka_unit_test(waiting_works_only_among_workgroups_that_fit),
        cmocka_unit_test_setup_teardown(the_seed_decides_the_order, use_one_thread, use_all_cores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
