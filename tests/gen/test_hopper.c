// What the planner promises on sm_90, without compiling anything.
#include <stdlib.h>
#include <string.h>

#include "gen/arithmetic.h"
#include "gen/generate.h"
#include "tests/support/support.h"

#define DOT(a, b) "in a " a "; in b " b "; out d f32[m,n] = dot(a, b)"

static wt_spec spec;
static wt_diagnostic diagnostic;

static int forget_spec(void **state) {
    (void)state;
    wt_spec_free(&spec);
    return 0;
}

static wt_request request_for(const char *text) {
    wt_spec_free(&spec);
    assert_true(wt_spec_parse(text, strlen(text), NULL, &spec, &diagnostic));
    return (wt_request){.spec = &spec, .target = &wt_targets[WT_SM_90]};
}

static wt_plan best_for(const char *text) {
    wt_request request = request_for(text);
    wt_plan plan;
    if (!wt_plan_best(&request, &plan, &diagnostic))
        fail_msg("%s: %s", text, diagnostic.message);
    return plan;
}

static const char *schedule_of(const wt_plan *plan) {
    char text[256] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    wt_schedule schedule = wt_plan_schedule(plan);
    wt_schedule_print(out, &schedule);
    fclose(out);
    return test_format("%s", text);
}

static void variants_fit_a_lane_if_any_does_and_can_be_pinned(void **state) {
    (void)state;
    static const char *const texts[] = {
        DOT("f32[m,k]", "f32[k,n]"),
        DOT("bf16[m,k]", "e4m3[k,n]"),
        DOT("u8[k,m]", "i2[k,n]"),
        DOT("f16[m,k]", "u4[n,k]"),
        "in a e2m1[m,k]; in sa e8m0[m,k/32]; in b e2m3[n,k]; in sb e8m0[n,k/32]; "
        "out d f32[m,n] = dot(a*sa, b*sb)",
        "in a u8[k,m]; in za u8[m,k/16]; in sa f32[m,k/16]; in b u1[k,n]; in c u1[k,n]; "
        "in z f32[k/16,n]; in s f32[k/16,n]; "
        "out d f32[m,n] = dot((a - za)*sa, (b - z)*s) * dot((a - za)*sa, (c - z)*s)",
    };
    for (int i = 0; i < WT_COUNT_OF(texts); i++) {
        wt_plan plans[WT_MAX_VARIANTS];
        wt_request request = request_for(test_format("%s; hint m=1..8192", texts[i]));
        int count = wt_plan_variants(&request, plans, &diagnostic);
        assert_true(count > 0);
        for (const wt_plan *plan = plans; plan < plans + count; plan++) {
            assert_int_equal(plan->registers > 255,
                             i == WT_COUNT_OF(texts) - 1); // no tile fits that
            wt_plan again = best_for(test_format("%s; %s", texts[i], schedule_of(plan)));
            assert_string_equal(schedule_of(&again), schedule_of(plan));
        }
    }
}

static void a_plan_that_spills_on_pinned_waves_can_be_pinned(void **state) {
    (void)state;
    const char *text = DOT("u8[m,k]", "u1[k,n]");
    wt_plan plan = best_for(test_format("%s; schedule waves=4x4", text));
    assert_true(plan.registers > 128);
    wt_plan again = best_for(test_format("%s; %s", text, schedule_of(&plan)));
    assert_string_equal(schedule_of(&again), schedule_of(&plan));
}

static void a_tile_beyond_255_registers_is_refused(void **state) {
    (void)state;
    wt_plan plan;
    wt_request request = request_for(
        DOT("f16[m,k]", "f16[n,k]") "; schedule pipeline=interleave tile=128x256x32 waves=2x2");
    assert_false(wt_plan_best(&request, &plan, &diagnostic));
    assert_contains(diagnostic.message, "sm_90 has 255 for each of 4 waves");
}

static void short_contexts_are_split_evenly(void **state) {
    (void)state;
    wt_plan plan =
        best_for("in q f16[batch,sq,h,d]; in k f16[batch,sk,h/4,d]; size d=128\n"
                 "out o f16[batch,sq,h,d] = attention(q, k, k); hint batch=4 h=32 sq=1 sk=1024");
    assert_int_equal(plan.tiling.split_k, 4);
}

static void nibbles_stay_in_bf16_only_if_they_round_once(void **state) {
    (void)state;
    static const struct {
        const char *inputs, *weight;
        wt_type applied_in;
    } cases[] = {
        {"in z u4[n,k/128]; in s bf16[n,k/128]", "(w - z)*s", WT_BF16},
        {"in z bf16[n,k/128]; in s bf16[n,k/128]", "w*s - z", WT_BF16},
        {"in s bf16[n,k/128]", "(w - 63)*s", WT_BF16},
        {"in s e8m0[n,k/32]", "w*s", WT_BF16},
        {"in s bf16[n,k/128]", "(w - 64)*s", WT_F32},
        {"in s f16[n,k/128]", "w*s", WT_F32},
        {"in z u8[n,k/128]; in s bf16[n,k/128]", "(w - z)*s", WT_F32},
        {"in z bf16[n,k/128]; in s bf16[n,k/128]", "(w - z)*s", WT_F32},
        {"in z f32[n,k/128]; in s bf16[n,k/128]", "w*s - z", WT_F32},
    };
    for (int i = 0; i < WT_COUNT_OF(cases); i++) {
        wt_plan plan =
            best_for(test_format("in a bf16[m,k]; in w u4[n,k]; %s; out d f32[m,n] = dot(a, %s)",
                                 cases[i].inputs, cases[i].weight));
        assert_int_equal(plan.gemm.formats[WT_ROWS].scale_type, cases[i].applied_in);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variants_fit_a_lane_if_any_does_and_can_be_pinned),
        cmocka_unit_test(a_plan_that_spills_on_pinned_waves_can_be_pinned),
        cmocka_unit_test(a_tile_beyond_255_registers_is_refused),
        cmocka_unit_test(short_contexts_are_split_evenly),
        cmocka_unit_test(nibbles_stay_in_bf16_only_if_they_round_once),
    };
    return cmocka_run_group_tests(tests, NULL, forget_spec);
}
