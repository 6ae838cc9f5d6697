// Which plans are offered for timing.
#include <string.h>

#include "gen/arithmetic.h"
#include "gen/generate.h"
#include "tests/support/support.h"

enum { MOST = 24 };

static wt_plan plans[MOST];

static bool is_same(const wt_plan *a, const wt_plan *b) {
    wt_schedule x = wt_plan_schedule(a), y = wt_plan_schedule(b);
    return memcmp(x.value, y.value, sizeof x.value) == 0;
}

// Fills `plans`, and checks what holds of every list.
static int shortlist(const char *schedule, wt_target_id id, int64_t m, int most) {
    const char *text =
        test_format("in a f16[m,k]; in b f16[n,k]; out d f16[m,n] = dot(a, b); %s", schedule);
    const int64_t sizes[WT_INDEX_COUNT] = {1, m, 4096, 4096};
    const wt_target *target = &wt_targets[id];
    wt_spec spec;
    wt_diagnostic diagnostic;
    wt_plan usual;
    assert_true(wt_spec_parse(text, strlen(text), NULL, &spec, &diagnostic));
    wt_request request = wt_request_at(&spec, target, target->default_cus, sizes);
    assert_true(wt_plan_best(&request, &usual, &diagnostic));
    int count = wt_plan_shortlist(&spec, target, request.cus, sizes, plans, most, &diagnostic);
    wt_spec_free(&spec);
    assert_in_range(count, 1, most);
    assert_true(is_same(&plans[0], &usual));
    for (int i = 0; i < count; i++)
        for (int j = 0; j < i; j++)
            assert_false(is_same(&plans[i], &plans[j]));
    return count;
}

static void the_list_is_full_and_diverse(void **state) {
    (void)state;
    for (int target = 0; target < WT_AMD_TARGET_COUNT; target++)
        for (int64_t m = 1; m <= 4096; m *= 16) {
            assert_int_equal(shortlist("", target, m, MOST), MOST);
            unsigned pipelines = 0;
            int large_mfmas = 0, without_workspace = 0;
            for (const wt_plan *plan = plans; plan < plans + MOST; plan++) {
                pipelines |= 1U << plan->tiling.pipeline;
                large_mfmas += plan->tiling.instruction->m == 32;
                without_workspace += !wt_plan_uses_workspace(plan);
                int same_tile = 0;
                for (const wt_plan *other = plans; other < plans + MOST; other++)
                    same_tile += other->tiling.pipeline == plan->tiling.pipeline &&
                                 !memcmp(other->tiling.tile, plan->tiling.tile, sizeof(int[2]));
                assert_true(same_tile <= MOST / 3);
            }
            assert_true(__builtin_popcount(pipelines) >= 2);
            assert_in_range(large_mfmas, 1, MOST / 8);
            assert_true(without_workspace > 0);
        }
    assert_int_equal(shortlist("", WT_GFX942, 128, 1), 1);
}

static void the_list_keeps_to_the_specs_schedule(void **state) {
    (void)state;
    int count = shortlist("schedule tile=64x128x64 split_k=1", WT_GFX950, 128, MOST);
    assert_true(count > 1);
    for (const wt_plan *plan = plans; plan < plans + count; plan++) {
        wt_schedule schedule = wt_plan_schedule(plan);
        assert_memory_equal(schedule.value[WT_SET_TILE], ((int[]){64, 128, 64}), sizeof(int[3]));
        assert_false(wt_plan_uses_workspace(plan));
        // So they all sum in one order.
        assert_ptr_equal(plan->tiling.instruction, plans->tiling.instruction);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_list_is_full_and_diverse),
        cmocka_unit_test(the_list_keeps_to_the_specs_schedule),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
