// The spans that trace_launch reports, on programs whose course is plain.
#include <string.h>

#include "tests/tools/timing/prediction.h"

#define MFMA "v_mfma_f32_16x16x16_bf16 v[8:11], v[4:5], v[6:7], v[8:11];"

enum { WAVES = 8 };

static struct {
    int64_t cycles[WAVES][WTSIM_SPAN_KIND_COUNT];
    int counts[WAVES][WTSIM_SPAN_KIND_COUNT];
    int64_t reached[WAVES], core_free[4];
    int gaps, clashes, loop_mfmas;
    char longest_wait[32]; // the instruction that it held up
    int64_t longest;
} seen;

static void on_span(void *user, const wtsim_span *span) {
    (void)user;
    bool waits = span->kind >= WTSIM_SPAN_WAIT_UNIT;
    seen.cycles[span->wave][span->kind] += span->end - span->start;
    seen.counts[span->wave][span->kind]++;
    seen.gaps += span->start != seen.reached[span->wave];
    seen.reached[span->wave] = waits ? span->end : span->start + 4;
    if (span->kind == WTSIM_SPAN_MFMA) {
        seen.clashes += span->start < seen.core_free[span->simd];
        seen.core_free[span->simd] = span->end;
        seen.loop_mfmas += span->in_main_loop;
    }
    if (waits && span->start > 0 && span->end - span->start > seen.longest) {
        seen.longest = span->end - span->start;
        snprintf(seen.longest_wait, sizeof seen.longest_wait, "%s", span->mnemonic);
    }
}

static wtsim_timing follow(rig_program program) {
    memset(&seen, 0, sizeof seen);
    wtsim_timing timing = trace(program, sizeof rig_in, on_span);
    assert_int_equal(seen.gaps, 0);
    assert_int_equal(seen.clashes, 0);
    return timing;
}

static void waves_of_one_simd_take_turns_at_its_matrix_core(void **state) {
    (void)state;
    rig_program program = {.code = test_format(MFMA "%s", loop_of(10, MFMA MFMA)), .waves = WAVES};
    wtsim_timing timing = follow(program);
    for (int wave = 0; wave < WAVES; wave++) {
        assert_int_equal(seen.counts[wave][WTSIM_SPAN_MFMA], 21);
        assert_int_equal(seen.cycles[wave][WTSIM_SPAN_MFMA], 21 * 16);
        assert_true(seen.cycles[wave][WTSIM_SPAN_WAIT_UNIT] >= 10 * 12);
    }
    assert_int_equal(seen.loop_mfmas, WAVES * 20);
    assert_true(timing.us == predict(program, sizeof rig_in).us);
    // AMD gives 1307.4 TFLOP/s for MI300X in bf16.
    assert_near(timing.main.peak_tflops, 1307.4, 1e-3);
}

static void a_wait_has_its_cause(void **state) {
    (void)state;
    follow((rig_program){.code = "buffer_load_dword v2, v1, s[12:15], 0 offen; s_waitcnt vmcnt(0);"
                                 "ds_write_b32 v1, v2; ds_read_b32 v2, v1; ds_read_b32 v3, v1",
                         .lds_bytes = 256});
    assert_string_equal(seen.longest_wait, "s_waitcnt");
    assert_int_equal(seen.cycles[0][WTSIM_SPAN_WAIT_MEMORY], seen.longest);
    assert_true(seen.longest > 288); // an L2 hit
    assert_int_equal(seen.counts[0][WTSIM_SPAN_GLOBAL], 1);
    assert_int_equal(seen.counts[0][WTSIM_SPAN_LDS_WRITE], 1);
    assert_int_equal(seen.counts[0][WTSIM_SPAN_LDS_READ], 2);

    // The second wave sleeps for 640 cycles before the barrier.
    follow((rig_program){.code = "v_readfirstlane_b32 s22, v0; s_cmp_eq_u32 s22, 0;"
                                 "s_cbranch_scc1 2f; s_sleep 10; 2:; s_barrier;" MFMA,
                         .waves = 2});
    assert_near((double)seen.cycles[0][WTSIM_SPAN_WAIT_BARRIER], 640, 0.03);
    assert_true(seen.cycles[1][WTSIM_SPAN_WAIT_BARRIER] <= 4);
}

static void a_long_loop_shows_its_first_iterations(void **state) {
    (void)state;
    follow((rig_program){.code = loop_of(5000, MFMA)});
    assert_int_equal(seen.counts[0][WTSIM_SPAN_MFMA], 18);
}

static void it_follows_a_workgroup_that_has_work(void **state) {
    (void)state;
    const char *code =
        test_format("s_cmp_eq_u32 s2, 7; s_cbranch_scc0 2f; %s; 2:", loop_of(10, MFMA));
    follow((rig_program){.code = code, .workgroups = 1000});
    assert_int_equal(seen.loop_mfmas, 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waves_of_one_simd_take_turns_at_its_matrix_core),
        cmocka_unit_test(a_wait_has_its_cause),
        cmocka_unit_test(a_long_loop_shows_its_first_iterations),
        cmocka_unit_test(it_follows_a_workgroup_that_has_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
