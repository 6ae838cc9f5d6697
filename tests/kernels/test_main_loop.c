// What the compilers make of the main loop, counted from the disassembly.
#include <string.h>

#include "tests/kernels/trial.h"
#include "tools/codeobject/loop.h"

// Copies between the register files, and the loop over lanes around a load whose window is not
// scalar.
static const char *const wasteful[] = {"v_accvgpr", "v_cmp_eq_u64"};

static co_counts count_main_loop(int *wasted) {
    trial_need_simulator();
    co_error error;
    co_object *object = co_read(the.kernel.binary.code, the.kernel.binary.code_bytes, &error);
    assert_non_null(object);
    co_disassembly *disassembly = co_disassemble(object, &error);
    assert_non_null(disassembly);
    co_range loop;
    assert_true(
        co_find_main_loop(object, disassembly, co_find_kernel(object, "wtk_unnamed"), &loop));
    co_counts counts = co_count(object, disassembly, loop);
    for (size_t i = co_instruction_index(disassembly, loop.first);
         wasted && i < co_instruction_index(disassembly, loop.end); i++)
        for (int kind = 0; kind < WT_COUNT_OF(wasteful); kind++)
            *wasted += strstr(disassembly->instructions[i].mnemonic, wasteful[kind]) != NULL;
    co_disassembly_free(disassembly);
    co_free(object);
    return counts;
}

static void add_row(void *totals, const wtsim_profile_row *row) {
    ((uint64_t *)totals)[0] += row->in_main_loop * row->lds_cycles;
    ((uint64_t *)totals)[1] += row->in_main_loop * row->lds_conflict_cycles;
}

static void profile(void *totals, const wtsim_launch *launch) {
    the.device.sim->profile_launch(launch, &(uint64_t){0}, 1, add_row, totals);
}

// By the simulator's own rules for banks, which share nothing with the generator's.
static uint64_t conflict_cycles(void) {
    uint64_t totals[2] = {0};
    trial_sizes(1, 256, 256, 512);
    must(harness_reserve(&the.problem, &the.error));
    the.device.sim->intercept_launches(profile, totals);
    must(harness_launch(&the.problem, NULL, &the.error));
    the.device.sim->intercept_launches(NULL, NULL);
    assert_true(totals[0] > 0);
    return totals[1];
}

static void open_large(const char *arch, const char *type, int layout, const char *schedule) {
    trial_open(arch, 0,
               test_format("in a %s[%s]; in b %s[%s]; out d bf16[m,n] = dot(a, b); %s", type,
                           layout & 1 ? "k,m" : "m,k", type, layout & 2 ? "k,n" : "n,k", schedule),
               "m=8192 n=8192 k=8192");
}

static co_counts expect_clean_loop(void) {
    co_counts counts = count_main_loop(NULL);
    assert_int_equal(counts.scratch_accesses, 0);
    assert_true(counts.global_loads.total > 0);
    assert_int_equal(counts.global_loads.by_bytes[16], counts.global_loads.total);
    assert_int_equal(conflict_cycles(), 0);
    return counts;
}

// The count is for the tile that peers use. The default plan may have a smaller one, which fills
// the last round of workgroups better; tests/tools/timing holds that to its share of the peak.
static void expect_lean_loop(const char *arch, double budget) {
    open_large(arch, "bf16", 0, "schedule tile=256x256x64");
    co_counts counts = expect_clean_loop();
    assert_int_equal(counts.lds_reads.by_bytes[16], counts.lds_reads.total);
    assert_int_equal(counts.direct_to_lds_loads,
                     the.device.target->direct_to_lds ? counts.global_loads.total : 0);
    double others = counts.others * 16.0 / counts.full_rate_mfma_cycles;
    print_message("%s: %.3f other instructions per 16 MFMA cycles\n", arch, others);
    assert_true(others <= budget);
}

static void bf16_is_lean_on_gfx942(void **state) {
    (void)state;
    expect_lean_loop("gfx942", 0.65);
}

static void bf16_is_lean_on_gfx950(void **state) {
    (void)state;
    expect_lean_loop("gfx950", 1.3);
}

static void every_layout_and_type_stays_on_the_fast_path(void **state) {
    (void)state;
    static const char *const types[] = {"bf16", "i8", "f32", "f64", "f16"};
    for (const wt_target *target = wt_targets; target < wt_targets + WT_AMD_TARGET_COUNT;
         target++) {
        for (int i = 0; i < WT_COUNT_OF(types) * 4; i++) {
            bool sampled = target->id >= WT_GFX942 && i < 8 && i % 4 == 3;
            if ((!test_long() && !sampled) || (target->id == WT_GFX908 && i / 4 == 3))
                continue;
            print_message("%s %s layout %d\n", target->name, types[i / 4], i % 4);
            open_large(target->name, types[i / 4], i % 4, "");
            expect_clean_loop();
        }
    }
}

static void scales_cost_no_copies_and_no_loops_over_lanes(void **state) {
    (void)state;
    trial_open(
        "gfx942", 0,
        "in a e4m3fnuz[m,k]; in sa f32[m,k/128]; in b e4m3fnuz[n,k]; in sb f32[n/128,k/128]\n"
        "out d bf16[m,n] = dot(a*sa, b*sb); schedule tile=48x64x256 waves=1x4",
        NULL);
    int wasted = 0;
    assert_true(count_main_loop(&wasted).mfmas > 0);
    assert_int_equal(wasted, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bf16_is_lean_on_gfx942),
        cmocka_unit_test(bf16_is_lean_on_gfx950),
        cmocka_unit_test(every_layout_and_type_stays_on_the_fast_path),
        cmocka_unit_test(scales_cost_no_copies_and_no_loops_over_lanes),
    };
    return cmocka_run_group_tests(tests, NULL, trial_close);
}
