// A plan for attention in words: as the schedule that pins it, and as facts.
#include "gen/attention/attention.h"

static wt_schedule schedule_of(const wt_plan *plan) {
    const wt_tiling *tiling = &plan->tiling;
    const wt_instruction *mfma = tiling->instruction;
    return (wt_schedule){.targets = 1U << plan->target->id,
                         .value = {
                             [WT_SET_TILE] = {tiling->tile[WT_ROWS], tiling->tile[WT_COLUMNS]},
                             [WT_SET_WAVES] = {plan->waves},
                             [WT_SET_MFMA] = {mfma->m, mfma->n, mfma->k},
                             [WT_SET_K_PACK] = {tiling->k_pack},
                             [WT_SET_STAGES] = {tiling->stages},
                             [WT_SET_SPLIT_K] = {tiling->split_k},
                             [WT_SET_PIPELINE] = {(int)tiling->pipeline},
                             [WT_SET_STREAM_K] = {1 + tiling->stream_k},
                         }};
}

static int facts_of(const wt_plan *plan, wt_fact facts[WT_MAX_FACTS]) {
    const wt_tiling *tiling = &plan->tiling;
    const wt_instruction *mfma = tiling->instruction;
    wt_fact *fact = facts;
    wt_say(fact++, "pipeline", "%s", wt_pipeline_names[tiling->pipeline]);
    wt_say(fact++, "tile", "%dx%d", tiling->tile[WT_ROWS], tiling->tile[WT_COLUMNS]);
    wt_say(fact++, "waves", "%d", plan->waves);
    wt_say(fact++, "mfma", "%dx%dx%d", mfma->m, mfma->n, mfma->k);
    wt_say_number(fact++, "k_pack", tiling->k_pack);
    wt_say_number(fact++, "stages", tiling->stages);
    wt_say_number(fact++, "split_k", tiling->split_k);
    wt_say(fact++, "stream_k", "%s", tiling->stream_k ? "on" : "off");
    wt_say_number(fact++, "heads_in_a_tile", plan->attention.group);
    wt_say_number(fact++, "padded_d", wt_padded_d(plan));
    wt_say_number(fact++, "padded_dv", plan->operands[WT_VALUES].lines);
    wt_say(fact++, "keys", "%s", wt_path_of(plan, &plan->operands[WT_KEYS]));
    wt_say(fact++, "values", "%s", wt_path_of(plan, &plan->operands[WT_VALUES]));
    fact += wt_say_conflicts(fact, plan);
    return (int)(fact - facts);
}

const wt_family wt_attention_family = {.candidates = wt_attention_candidates,
                                       .cost = wt_attention_fitted_cost,
                                       .schedule = schedule_of,
                                       .facts = facts_of,
                                       .launches = wt_attention_launches};
