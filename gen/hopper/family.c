// What a wgmma plan adds to a GEMM's schedule, facts and launches.
#include <string.h>

#include "gen/hopper/hopper.h"

static wt_schedule schedule_of(const wt_plan *plan) {
    static const wt_setting unused[] = {WT_SET_MFMA, WT_SET_K_PACK, WT_SET_WAVE_ORDER,
                                        WT_SET_STREAM_K, WT_SET_REALIGN};
    wt_schedule schedule = wt_gemm_family.schedule(plan);
    for (int i = 0; i < WT_COUNT_OF(unused) && plan->tiling.pipeline == WT_WGMMA; i++)
        memset(schedule.value[unused[i]], 0, sizeof *schedule.value);
    return schedule;
}

static int facts_of(const wt_plan *plan, wt_fact facts[WT_MAX_FACTS]) {
    int count = wt_gemm_family.facts(plan, facts);
    bool is_warpgroups = plan->tiling.pipeline == WT_WGMMA && !wt_has_few_columns(plan);
    for (wt_fact *fact = facts; fact < facts + count && is_warpgroups; fact++)
        if (strcmp(fact->name, "mfma") == 0)
            wt_say(fact, "mfma", "%dx%dx%d", WT_WARPGROUP_ROWS, wt_side_lines(plan, WT_COLUMNS),
                   plan->tiling.instruction->k);
    return count;
}

static wt_record_map map_of(const wt_launches *b, const wt_operand *operand) {
    const wt_parameter *tensor = &b->spec->parameters[operand->parameter];
    wt_record_map map = {.swizzle_bytes = wt_lds_row_bytes(operand)};
    for (int i = 0; i < operand->parameter; i++)
        map.tensor += b->spec->parameters[i].role != WT_SCALAR;
    for (int d = 0; d < tensor->rank; d++)
        map.box[d] = tensor->dims[d] == WT_BATCH ? 1
                     : tensor->dims[d] == WT_K   ? operand->depth * wt_min(operand->bits, 8) / 8
                                                 : wt_box_lines(b->plan, operand);
    return map;
}

// Each CU gets one workgroup, which takes its share of the jobs that would otherwise have one each.
static void launches(wt_launches *b) {
    const wt_plan *plan = b->plan;
    wt_gemm_launches(b);
    if (plan->tiling.pipeline != WT_WGMMA)
        return;
    wt_record_launch *launch = &b->record->launches[0];
    int jobs = wt_pass(b, "jobs", b->record->terms[launch->grid[0]].left);
    launch->block += WT_PRODUCERS;
    launch->grid[0] = wt_term_of(b, WT_TERM_MIN, jobs, wt_term_of(b, WT_TERM_CUS, 0, 0));
    launch->grid[1] = wt_constant(b, 1);
    for (int i = 0; i < plan->operand_count; i++)
        b->record->maps[b->record->map_count++] = map_of(b, &plan->operands[i]);
}

const wt_family wt_hopper_family = {.candidates = wt_hopper_candidates,
                                    .cost = wt_hopper_cost,
                                    .schedule = schedule_of,
                                    .facts = facts_of,
                                    .launches = launches};
