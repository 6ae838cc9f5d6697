// A plan in words: as the schedule that pins it, and as facts for people and for the cache's key.
#include "gen/gemm/gemm.h"
#include "gen/text.h"

static wt_schedule schedule_of(const wt_plan *plan) {
    const wt_tiling *tiling = &plan->tiling;
    wt_side m = plan->gemm.index[WT_ROWS] == WT_M ? WT_ROWS : WT_COLUMNS, n = !m;
    return (wt_schedule){.targets = 1U << plan->target->id,
                         .value = {
                             [WT_SET_TILE] = {tiling->tile[m], tiling->tile[n], tiling->tile_k},
                             [WT_SET_WAVES] = {tiling->waves[m], tiling->waves[n]},
                             [WT_SET_MFMA] = {tiling->instruction->m, tiling->instruction->n,
                                              tiling->instruction->k},
                             [WT_SET_K_PACK] = {tiling->k_pack},
                             [WT_SET_SPLIT_K] = {tiling->split_k},
                             [WT_SET_WAVE_ORDER] = {(int)plan->gemm.index[tiling->wave_order]},
                             [WT_SET_PIPELINE] = {(int)tiling->pipeline},
                             [WT_SET_STREAM_K] = {1 + tiling->stream_k},
                             [WT_SET_STAGES] = {tiling->stages},
                             [WT_SET_REALIGN] = {tiling->realign ? 2 : 0},
                         }};
}

// Says nothing of an operand that the matrix unit takes as it is stored.
static bool say_conversion(wt_fact *fact, const char *name, const wt_gemm *gemm, wt_side side) {
    static const char *const scalings[] = {[WT_DEQUANTISED] = "scaled as it is widened",
                                           [WT_FOLDED] = "scaled in the sums of each group",
                                           [WT_MICROSCALED] = "scaled by the instruction"};
    const wt_format *format = &gemm->formats[side];
    *fact = (wt_fact){.name = name};
    if (wt_is_recoded(format) && !format->by_nibbles)
        wt_append(fact->value, sizeof fact->value, "", "%s to bytes of %s as it is loaded",
                  wt_types[format->stored].name, wt_types[format->staged].name);
    if (format->widened)
        wt_append(fact->value, sizeof fact->value, ", ", "widened to %s",
                  wt_types[gemm->element].name);
    if (format->scaling)
        wt_append(fact->value, sizeof fact->value, ", ", "%s", scalings[format->scaling]);
    if (format->recode_steps + format->widen_steps > 0)
        wt_append(fact->value, sizeof fact->value, "; ", "about %d instructions for 4 elements",
                  format->recode_steps + format->widen_steps);
    return fact->value[0];
}

static const char *path_of(const wt_plan *plan, const wt_operand *operand) {
    return wt_any_batch_last(&plan->gemm)
               ? "element by element to LDS, since an operand's last index is batch"
               : wt_path_of(plan, operand);
}

static int facts_of(const wt_plan *plan, wt_fact facts[WT_MAX_FACTS]) {
    const wt_tiling *tiling = &plan->tiling;
    wt_schedule schedule = schedule_of(plan);
    const int *tile = schedule.value[WT_SET_TILE], *waves = schedule.value[WT_SET_WAVES];
    const int *mfma = schedule.value[WT_SET_MFMA];
    const wt_operand *x = &plan->operands[plan->gemm.index[WT_ROWS] != WT_M];
    const wt_operand *y = &plan->operands[plan->gemm.index[WT_ROWS] == WT_M];
    wt_fact *fact = facts;
    wt_say(fact++, "pipeline", "%s", wt_pipeline_names[tiling->pipeline]);
    wt_say(fact++, "tile", "%dx%dx%d", tile[0], tile[1], tile[2]);
    wt_say(fact++, "waves", "%dx%d", waves[0], waves[1]);
    wt_say(fact++, "mfma", "%dx%dx%d", mfma[0], mfma[1], mfma[2]);
    wt_say_number(fact++, "k_pack", tiling->k_pack);
    wt_say(fact++, "wave_order", "%s", wt_index_names[plan->gemm.index[tiling->wave_order]]);
    wt_say_number(fact++, "stages", tiling->stages);
    wt_say(fact++, "realign", "%s", tiling->realign ? "on" : "off");
    wt_say_number(fact++, "split_k", tiling->split_k);
    wt_say(fact++, "stream_k", "%s", tiling->stream_k ? "on" : "off");
    wt_say(fact++, "first_operand", "%s", path_of(plan, x));
    wt_say(fact++, "second_operand", "%s", path_of(plan, y));
    fact += say_conversion(fact, "first_conversion", &plan->gemm, x->side);
    fact += say_conversion(fact, "second_conversion", &plan->gemm, y->side);
    fact += wt_say_conflicts(fact, plan);
    int stored = plan->stored_vector && tiling->split_k == 1 ? plan->stored_vector : plan->vector;
    wt_say_number(fact++, "store_bytes", stored * wt_type_bytes(plan->gemm.output));
    return (int)(fact - facts);
}

const wt_family wt_gemm_family = {.candidates = wt_gemm_candidates,
                                  .cost = wt_gemm_fitted_cost,
                                  .schedule = schedule_of,
                                  .facts = facts_of,
                                  .launches = wt_gemm_launches};
