// What the planner promises without compiling anything.
#include <stdlib.h>
#include <string.h>

#include "gen/gemm/gemm.h"
#include "tests/support/support.h"

static wt_spec spec;
static wt_diagnostic diagnostic;

static int forget_spec(void **state) {
    (void)state;
    wt_spec_free(&spec);
    return 0;
}

static wt_request request_for(wt_target_id target, const char *type, int layout, const char *more) {
    const char *text = test_format("in a %s[%s]\nin b %s[%s]\nout d bf16[%s] = dot(a, b)\n%s", type,
                                   layout & 1 ? "k,m" : "m,k", type, layout & 2 ? "k,n" : "n,k",
                                   layout & 4 ? "n,m" : "m,n", more);
    wt_spec_free(&spec);
    assert_true(wt_spec_parse(text, strlen(text), NULL, &spec, &diagnostic));
    return (wt_request){.spec = &spec, .target = &wt_targets[target]};
}

static const char *schedule_of(const wt_plan *plan) {
    char text[256] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    wt_schedule schedule = wt_plan_schedule(plan);
    wt_schedule_print(out, &schedule);
    fclose(out);
    return test_format("%s", text);
}

static void expect_sound(const wt_plan *candidate, void *seen) {
    if (wt_plan_uses_workspace(candidate))
        return;
    wt_plan plan = *candidate;
    wt_plan_lay_out(&plan);
    assert_true(plan.lds_bytes <= plan.target->lds_bytes && plan.occupancy >= 1);
    for (const wt_operand *operand = plan.operands; operand < plan.operands + WT_SIDES; operand++) {
        // A panel narrower than the banks leaves the swizzle too few bits to work with.
        bool narrow =
            operand->staging != WT_AS_IS && operand->panel_lines * operand->bits < 8 * 128;
        if (!narrow && (operand->read_ways > 1 || operand->write_ways > 1))
            fail_msg("%s has %d-way reads and %d-way writes of %s", schedule_of(&plan),
                     operand->read_ways, operand->write_ways, wt_types[plan.gemm.element].name);
    }
    ++*(int *)seen;
}

static void every_candidate_fits_and_is_free_of_conflicts(void **state) {
    (void)state;
    for (int target = 0; target < WT_AMD_TARGET_COUNT; target++) {
        for (int type = 0; type < WT_TYPE_COUNT; type++) {
            if (!wt_types[type].in_dot || type >= WT_U8 || (type == WT_F64 && target == WT_GFX908))
                continue;
            for (int i = 0; i < (type == WT_F64 ? 2 : 4); i++) {
                int edge = i & 2 ? 32 : 16, seen = 0;
                wt_request request = request_for(target, wt_types[type].name, i & 1 ? 3 : 0, "");
                wt_schedule pinned = {0};
                for (int row = wt_instruction_count - 1; row >= 0; row--) {
                    const wt_instruction *it = &wt_instructions[row];
                    if (it->type == (wt_type)type && it->m == edge && it->cycles[target])
                        memcpy(pinned.value[WT_SET_MFMA], (int[]){edge, edge, it->k},
                               3 * sizeof(int));
                }
                assert_true(wt_gemm_candidates(&spec, request.target, &pinned, expect_sound, &seen,
                                               &diagnostic));
                assert_true(seen > 0);
            }
        }
    }
}

static void rows_of_128_bytes_conflict_without_a_swizzle(void **state) {
    (void)state;
    wt_access read = {.phases = wt_targets[WT_GFX942].lds[WT_LDS_READ_16], .bytes = 16};
    for (int lane = 0; lane < 64; lane++)
        read.offsets[lane] = lane % 16 * 128 + lane / 16 * 16;
    wt_bit_map none = {0}, solved = wt_swizzle_solve(&read, 1, 128);
    assert_int_equal(wt_conflict_ways(&read, &none), 4);
    assert_int_equal(wt_conflict_ways(&read, &solved), 1);
    for (int offset = 0; offset < 4096; offset++) {
        int once = offset ^ wt_bits_apply(&solved, offset);
        assert_int_equal(once ^ wt_bits_apply(&solved, once), offset);
        assert_int_equal(once / 128, offset / 128);
    }
}

static void a_plans_schedule_pins_it_whole(void **state) {
    (void)state;
    for (int i = 0; i < 8 * WT_AMD_TARGET_COUNT; i++) {
        wt_plan plans[WT_MAX_VARIANTS], again;
        wt_request request = request_for(i / 8, "f16", i % 8, "hint m=1..16384 k=1024..8192");
        int count = wt_plan_variants(&request, plans, &diagnostic);
        assert_in_range(count, 2, 8 + 3); // as docs/tuning.md promises
        for (const wt_plan *plan = plans; plan < plans + count; plan++) {
            request = request_for(i / 8, "f16", i % 8, schedule_of(plan));
            request.cus = 7;
            assert_true(wt_plan_best(&request, &again, &diagnostic));
            char *first = wt_emit(&spec, plan), *second = wt_emit(&spec, &again);
            assert_string_equal(first, second);
            assert_null(strstr(first, "#include"));
            free(first);
            free(second);
        }
    }
}

static void some_variant_needs_no_workspace(void **state) {
    (void)state;
    wt_plan plans[WT_MAX_VARIANTS];
    wt_request request = request_for(WT_GFX942, "bf16", 0, "hint m=16 n=64 k=1000000");
    assert_int_equal(wt_plan_variants(&request, plans, &diagnostic), 2);
    assert_true(wt_plan_uses_workspace(&plans[0]));
    assert_false(wt_plan_uses_workspace(&plans[1]));
}

static void decode_stays_fast_without_a_workspace(void **state) {
    (void)state;
    const int64_t sizes[WT_INDEX_COUNT] = {1, 1, 8192, 28672};
    wt_plan plans[WT_MAX_VARIANTS], best;
    wt_request request = request_for(WT_GFX942, "bf16", 0,
                                     "hint m=1 n=8192 k=28672; schedule split_k=1 stream_k=off");
    assert_true(wt_plan_best(&request, &best, &diagnostic));
    request = request_for(WT_GFX942, "bf16", 0, "hint m=1..16384 n=8192 k=28672");
    int cus = request.target->default_cus, fast = 0;
    for (int i = wt_plan_variants(&request, plans, &diagnostic); i-- > 0;)
        fast += !wt_plan_uses_workspace(&plans[i]) &&
                wt_plan_cost(&plans[i], sizes, cus) <= 1.25 * wt_plan_cost(&best, sizes, cus);
    assert_true(fast > 0);
}

static void extreme_hints_are_planned(void **state) {
    (void)state;
    static const char *const hints[] = {
        "hint m=0 n=0 k=0", "size m=1 n=1 k=1",
        "hint m=0..4000000000000 n=1..4000000000000 k=1..4000000000000"};
    for (int i = 0; i < WT_COUNT_OF(hints); i++) {
        wt_plan plans[WT_MAX_VARIANTS];
        wt_request request = request_for(WT_GFX950, "i8", 0, hints[i]);
        assert_true(wt_plan_variants(&request, plans, &diagnostic) > 0);
        const int64_t huge[WT_INDEX_COUNT] = {INT64_MAX, INT64_MAX, INT64_MAX, INT64_MAX};
        assert_true(wt_plan_cost(plans, huge, 1) >
                    wt_plan_cost(plans, (int64_t[WT_INDEX_COUNT]){1, 1, 1, 1}, 1));
    }
}

static void a_kernel_that_fills_lds_is_planned_on_one_wave(void **state) {
    (void)state;
    const char *text =
        "in a e4m3fnuz[k,m]; in sa f32[m,k/128]; in za u8[m,k/128]; in b e4m3fnuz[k,n]; "
        "in sb f32[n,k/16]; in c e4m3fnuz[n,k]; in sc f32[n,k/128]; in zc u8[n,k/128]; "
        "out d f32[m,n] = dot(a*sa - za, b*sb) * dot(a*sa - za, (c - zc)*sc)";
    wt_plan plan;
    wt_spec_free(&spec);
    assert_true(wt_spec_parse(text, strlen(text), NULL, &spec, &diagnostic));
    wt_request request = {.spec = &spec, .target = &wt_targets[WT_GFX942]};
    assert_true(wt_plan_best(&request, &plan, &diagnostic));
    assert_int_equal(plan.waves, 1);
}

static void an_odd_k_avoids_direct_loads(void **state) {
    (void)state;
    wt_plan plan;
    for (int k = 4096; k <= 4097; k++) {
        wt_request request = request_for(WT_GFX950, "bf16", 0, test_format("hint k=%d", k));
        assert_true(wt_plan_best(&request, &plan, &diagnostic));
        assert_int_equal(plan.tiling.stages == 1, k % 2);
    }
}

static void refusals_give_the_cause_and_a_way_out(void **state) {
    (void)state;
    static const struct {
        wt_target_id target;
        const char *type, *schedule, *words;
    } cases[] = {
        {WT_GFX942, "bf16", "tile=256x128x128", "needs 98304 bytes of LDS, and gfx942 has 65536"},
        {WT_GFX950, "bf16", "tile=256x256x64 stages=3",
         "needs 196608 bytes of LDS, and gfx950 has 163840"},
        {WT_GFX942, "bf16", "tile=256x256x32 waves=1x1", "registers a lane, and gfx942 has 512"},
        {WT_GFX942, "bf16", "tile=4096x4096x4096", "bytes of LDS"},
        {WT_GFX942, "f64", "tile=4096x4096x4096 waves=1x1 k_pack=2", "bytes of LDS"},
        {WT_GFX942, "bf16", "tile=48x64x64 waves=2x2", "its m must be a multiple of 32"},
        {WT_GFX942, "bf16", "tile=64x64x48", "must be a power of two, and at least 32"},
        {WT_GFX942, "bf16", "mfma=16x16x32", "it has 16x16x16, 32x32x8"},
        {WT_GFX942, "bf16", "k_pack=3", "a power of two from 1 up to 8"},
        {WT_GFX942, "bf16", "waves=4096x4096", "at most 16"},
        {WT_GFX942, "bf16", "stages=2", "use stages=1"},
        {WT_GFX950, "bf16", "stages=9", "use 1 to 8"},
        {WT_GFX950, "bf16", "pipeline=ping_pong waves=2x2", "use waves=2x4"},
        {WT_GFX950, "bf16", "pipeline=ping_pong tile=32x64x64", "cannot cut"},
        {WT_GFX950, "bf16", "pipeline=streaming waves=1x3", "power of two, not 3"},
        {WT_GFX950, "bf16", "split_k=2 stream_k=on", "keep one"},
        {WT_GFX908, "f64", "split_k=1", "gfx908 has no matrix instruction for f64"},
    };
    for (int i = 0; i < WT_COUNT_OF(cases); i++) {
        wt_plan plan;
        wt_request request = request_for(cases[i].target, cases[i].type, 0,
                                         test_format("schedule %s", cases[i].schedule));
        assert_false(wt_plan_best(&request, &plan, &diagnostic));
        assert_contains(diagnostic.message, cases[i].words);
        assert_int_equal(diagnostic.at.line, cases[i].target == WT_GFX908 ? 3 : 4);
    }
}

static void a_refusal_blames_only_what_was_asked_for(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"in a i8[m,k]; in b u1[n,k]; in s f16[n,k/16]; schedule pipeline=streaming",
         "use pipeline=interleave"},
        {"in a f16[m,k]; in b u1[n,k]; in s f16[n]; schedule pipeline=streaming tile=16x16x32 "
         "waves=1x1",
         "the tile's k is 32"},
        {"in a e2m1[m,k]; in b e2m1[n,k]; in s e8m0[n,k/32]; schedule k_pack=2", "use k_pack=1"},
    };
    for (int i = 0; i < WT_COUNT_OF(cases); i++) {
        const char *text = test_format("%s; out d f32[m,n] = dot(a, b*s)", cases[i][0]);
        wt_plan plan;
        wt_spec_free(&spec);
        assert_true(wt_spec_parse(text, strlen(text), NULL, &spec, &diagnostic));
        wt_request request = {.spec = &spec, .target = &wt_targets[WT_GFX950]};
        assert_false(wt_plan_best(&request, &plan, &diagnostic));
        assert_contains(diagnostic.message, cases[i][1]);
    }
}

static bool can_plan(wt_target_id target, const char *kernel, const char *settings) {
    const char *text = test_format("%s\n%s%s", kernel, *settings ? "schedule " : "", settings);
    wt_spec_free(&spec);
    assert_true(wt_spec_parse(text, strlen(text), NULL, &spec, &diagnostic));
    wt_plan plan;
    return wt_plan_best(&(wt_request){.spec = &spec, .target = &wt_targets[target]}, &plan,
                        &diagnostic);
}

#define PRODUCT(type, more, dot)                                                                   \
    "in a " type "[m,k]; in b " type "[n,k]; " more "out d f32[m,n] = " dot
#define PLAIN PRODUCT("f16", "", "dot(a, b)")
#define GATED PRODUCT("f16", "in c f16[n,k]; in s f16[n,k/16]; ", "dot(a, b*s)*dot(a, c*s)")
#define SCALED PRODUCT("e4m3", "in s f32[m,k/16]; ", "dot(a*s, b)")
#define WIDE_HEADS                                                                                 \
    "in q f16[sq,d]; in k f16[sk,d]; size d=256; out o f16[sq,d] = attention(q, k, k)"

static void a_tile_that_nobody_pinned_is_not_blamed(void **state) {
    (void)state;
    static const struct {
        wt_target_id target;
        const char *kernel, *kept, *culprit, *cause;
    } cases[] = {
        {WT_GFX908, "in a bf16[m,k]; in b e4m3[k,n]; out d f16[m,n] = dot(a, b)", "split_k=1",
         "pipeline=ping_pong", "bytes of LDS"},
        {WT_GFX908, PLAIN, "waves=16x1", "k_pack=8", "81920 bytes of LDS, and there are 65536"},
        {WT_GFX950, PLAIN, "pipeline=ping_pong", "stages=8", "bytes of LDS"},
        {WT_GFX950, SCALED, "split_k=2", "waves=16x1", "divides among the waves"},
        {WT_GFX950, SCALED, "waves=8x1", "pipeline=ping_pong", "into halves"},
        {WT_GFX950, SCALED, "waves=2x2", "k_pack=2", "the scales' groups"},
        {WT_GFX950, WIDE_HEADS, "split_k=2", "mfma=32x32x8", "too many registers"},
    };
    for (int i = 0; i < WT_COUNT_OF(cases); i++) {
        const char *settings = test_format("%s %s", cases[i].kept, cases[i].culprit);
        assert_false(can_plan(cases[i].target, cases[i].kernel, settings));
        assert_contains(diagnostic.message, cases[i].cause);
        assert_contains(diagnostic.message, "; drop ");
        assert_string_equal(strstr(diagnostic.message, "; drop ") + strlen("; drop "),
                            cases[i].culprit);
        assert_int_equal(diagnostic.at.line, 2);
        assert_int_equal(diagnostic.at.column, strlen("schedule ") + strlen(cases[i].kept) + 2);
        assert_true(can_plan(cases[i].target, cases[i].kernel, cases[i].kept));
    }
}

static void no_refusal_names_a_tile_or_an_instruction_of_the_planners(void **state) {
    (void)state;
    static const char *const kernels[] = {PLAIN, GATED, SCALED, WIDE_HEADS};
    static const char *const pipelines[] = {"", "pipeline=ping_pong ", "pipeline=streaming "};
    static const char *const others[] = {"split_k=1", "stages=2",  "stages=8",
                                         "k_pack=2",  "k_pack=8",  "waves=1x1",
                                         "waves=3x1", "waves=8x1", "waves=16x1"};
    int traced = 0;
    for (wt_target_id target = WT_GFX908; target <= WT_GFX950; target++)
        for (int i = 0; i < WT_COUNT_OF(kernels) * WT_COUNT_OF(pipelines); i++)
            for (int j = 0; j < WT_COUNT_OF(others); j++) {
                const char *settings =
                    test_format("%s%s", pipelines[i % WT_COUNT_OF(pipelines)], others[j]);
                if (can_plan(target, kernels[i / WT_COUNT_OF(pipelines)], settings))
                    continue;
                const char *message = diagnostic.message;
                if (strstr(message, "a tile of") || strstr(message, "the tile's k is") ||
                    strstr(message, "mfma=") || diagnostic.at.line != 2)
                    fail_msg("%s on %s: %s", settings, wt_targets[target].name, message);
                traced += strstr(message, "; drop ") != NULL;
            }
    assert_true(traced > 0);
}

static void attention_is_offered_one_buffer_only_if_that_fits(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"tile=128x64 pipeline=ping_pong", "use fewer keys, or pipeline=interleave with stages=1"},
        {"tile=128x128", "use fewer keys"},
    };
    for (int i = 0; i < WT_COUNT_OF(cases); i++) {
        const char *text = test_format("in q f16[sq,d]; in k f16[sk,d]; size d=256; schedule %s; "
                                       "out o f16[sq,d] = attention(q, k, k)",
                                       cases[i][0]);
        wt_plan plan;
        wt_spec_free(&spec);
        assert_true(wt_spec_parse(text, strlen(text), NULL, &spec, &diagnostic));
        wt_request request = {.spec = &spec, .target = &wt_targets[WT_GFX942]};
        assert_false(wt_plan_best(&request, &plan, &diagnostic));
        assert_contains(diagnostic.message, "use fewer keys");
        assert_string_equal(strstr(diagnostic.message, "use fewer keys"), cases[i][1]);
    }
}

static void short_contexts_are_not_shared_by_length(void **state) {
    (void)state;
    for (int is_long = 0; is_long < 2; is_long++) {
        const char *text = test_format(
            "in q f16[batch,sq,h,d]; in k f16[batch,sk,h/4,d]; in len i32[batch]; size d=128\n"
            "out o f16[batch,sq,h,d] = attention(q, k, k, k_len=len); hint batch=4 h=8 sq=1 sk=%d",
            is_long ? 131072 : 300);
        wt_plan plan;
        wt_spec_free(&spec);
        assert_true(wt_spec_parse(text, strlen(text), NULL, &spec, &diagnostic));
        wt_request request = {.spec = &spec, .target = &wt_targets[WT_GFX942]};
        assert_true(wt_plan_best(&request, &plan, &diagnostic));
        assert_int_equal(plan.tiling.stream_k, is_long);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_candidate_fits_and_is_free_of_conflicts),
        cmocka_unit_test(rows_of_128_bytes_conflict_without_a_swizzle),
        cmocka_unit_test(a_plans_schedule_pins_it_whole),
        cmocka_unit_test(some_variant_needs_no_workspace),
        cmocka_unit_test(decode_stays_fast_without_a_workspace),
        cmocka_unit_test(extreme_hints_are_planned),
        cmocka_unit_test(a_kernel_that_fills_lds_is_planned_on_one_wave),
        cmocka_unit_test(an_odd_k_avoids_direct_loads),
        cmocka_unit_test(refusals_give_the_cause_and_a_way_out),
        cmocka_unit_test(a_refusal_blames_only_what_was_asked_for),
        cmocka_unit_test(a_tile_that_nobody_pinned_is_not_blamed),
        cmocka_unit_test(no_refusal_names_a_tile_or_an_instruction_of_the_planners),
        cmocka_unit_test(attention_is_offered_one_buffer_only_if_that_fits),
        cmocka_unit_test(short_contexts_are_not_shared_by_length),
    };
    return cmocka_run_group_tests(tests, NULL, forget_spec);
}
