// Says why a schedule cannot be, and what would work.
#include "gen/culprits.h"
#include "gen/gemm/gemm.h"

static bool refuse_stages(const wt_plan *plan, wt_location at, wt_diagnostic *diagnostic) {
    if (plan->tiling.pipeline == WT_STREAMING)
        return wt_refuse(diagnostic, at,
                         "the streaming pipeline has no stages in LDS; use stages=1");
    if (!plan->target->direct_to_lds)
        return wt_refuse(diagnostic, at,
                         "%s has no 16-byte loads straight to LDS, which more stages need; use "
                         "stages=1",
                         plan->target->name);
    if (plan->tiling.stages > 8)
        return wt_refuse(diagnostic, at, "stages=%d is too many; use 1 to 8", plan->tiling.stages);
    const wt_operand *operand = plan->operands;
    while (!wt_is_recoded(&plan->gemm.formats[operand->side]) &&
           operand->staging != WT_TRANSPOSED_WRITES)
        operand++;
    const wt_format *format = &plan->gemm.formats[operand->side];
    return wt_refuse(
        diagnostic, at, "an operand of %s %s in registers, which more stages bypass; use stages=1",
        wt_types[format->stored].name,
        wt_is_recoded(format) ? "is recoded" : "that is not contiguous in k is turned");
}

static bool refuse_waves(const wt_plan *plan, wt_location at, wt_diagnostic *diagnostic) {
    if (plan->waves <= plan->target->max_waves_per_workgroup)
        return wt_refuse(diagnostic, at,
                         "ping_pong needs two waves on each SIMD, not %d in all; use waves=2x4 or "
                         "waves=4x2",
                         plan->waves);
    return wt_refuse(diagnostic, at, "%d waves are too many; a workgroup of %s has at most %d",
                     plan->waves, plan->target->name, plan->target->max_waves_per_workgroup);
}

static bool refuse_groups(const wt_plan *plan, const wt_schedule *pinned,
                          wt_diagnostic *diagnostic) {
    const wt_instruction *mfma = plan->tiling.instruction;
    int most = wt_k_pack_within_groups(plan);
    if (most == 0 && !pinned->value[WT_SET_MFMA][0])
        return wt_refuse_own_choice(
            diagnostic,
            "each instruction would span the scales' groups along k, or not fit the tile");
    if (most == 0)
        return wt_refuse(diagnostic, pinned->at[WT_SET_MFMA],
                         "mfma=%dx%dx%d would sum across the scales' groups along k; use one with "
                         "a smaller k, or leave it to the planner",
                         mfma->m, mfma->n, mfma->k);
    if (most < wt_least_k_pack(plan))
        return wt_refuse(diagnostic, wt_blame(pinned, WT_SET_PIPELINE),
                         "one streamed load of these operands would span the scales' groups along "
                         "k; use pipeline=interleave");
    return wt_refuse(diagnostic, wt_blame(pinned, WT_SET_K_PACK),
                     "k_pack=%d would span the scales' groups along k; use at most %d",
                     plan->tiling.k_pack, most);
}

static bool refuse_tile_k(const wt_plan *plan, const wt_schedule *pinned,
                          wt_diagnostic *diagnostic) {
    const wt_tiling *tiling = &plan->tiling;
    if (tiling->pipeline == WT_STREAMING && !wt_is_power_of_two(plan->waves))
        return wt_refuse(diagnostic, wt_blame(pinned, WT_SET_WAVES),
                         "streaming waves share the tile's k, so their number must be a power of "
                         "two, not %d",
                         plan->waves);
    if (!pinned->value[WT_SET_TILE][0])
        return wt_refuse_own_choice(diagnostic, "none of its tiles is deep enough along k");
    int bits = wt_min(plan->operands[WT_ROWS].bits, plan->operands[WT_COLUMNS].bits);
    int least = wt_slice_k(tiling) * (tiling->pipeline == WT_STREAMING ? plan->waves : 1);
    return wt_refuse(diagnostic, pinned->at[WT_SET_TILE],
                     "the tile's k is %d; with mfma=%dx%dx%d and k_pack=%d it must be a power of "
                     "two, and at least %d",
                     tiling->tile_k, tiling->instruction->m, tiling->instruction->n,
                     tiling->instruction->k, tiling->k_pack,
                     wt_max(least, 8 * WT_PIECE_BYTES / bits));
}

static bool refuse_pinned_tile(const wt_plan *plan, wt_misfit misfit, const wt_schedule *pinned,
                               wt_diagnostic *diagnostic) {
    const wt_tiling *tiling = &plan->tiling;
    wt_schedule all = wt_plan_schedule(plan);
    const int *tile = all.value[WT_SET_TILE], *waves = all.value[WT_SET_WAVES];
    wt_location at_tile = pinned->at[WT_SET_TILE];
    int edge = tiling->instruction->m;
    bool streaming = tiling->pipeline == WT_STREAMING;
    switch (misfit) {
    case WT_BAD_TILE:
        return wt_refuse(diagnostic, at_tile,
                         "a tile of %dx%d does not divide among %dx%d waves of %dx%d instructions; "
                         "its m must be a multiple of %d, and its n of %d",
                         tile[0], tile[1], waves[0], waves[1], edge, edge,
                         edge * (streaming ? 1 : waves[0]), edge * (streaming ? 1 : waves[1]));
    case WT_CANNOT_HALVE:
        return wt_refuse(diagnostic, at_tile,
                         "ping_pong cannot cut a tile of %dx%dx%d into halves that all %d threads "
                         "load together; use a larger tile, or pipeline=interleave",
                         tile[0], tile[1], tile[2], plan->threads);
    case WT_TOO_MUCH_LDS:
        return wt_refuse(diagnostic, at_tile,
                         "a tile of %dx%dx%d needs %d bytes of LDS, and %s has %d; use a smaller "
                         "tile%s",
                         tile[0], tile[1], tile[2], plan->lds_bytes, plan->target->name,
                         plan->target->lds_bytes,
                         pinned->value[WT_SET_STAGES][0] > 1 ? " or fewer stages" : "");
    default:
        return wt_refuse(
            diagnostic, at_tile,
            "a tile of %dx%dx%d on %dx%d waves needs about %d registers a lane, and %s "
            "has %d for each of %d waves; use a smaller tile",
            tile[0], tile[1], tile[2], waves[0], waves[1], plan->registers, plan->target->name,
            wt_plan_register_limit(plan), plan->waves);
    }
}

// The plan is the one that came nearest to fitting.
static bool refuse_listed_tiles(const wt_plan *plan, wt_misfit misfit, wt_diagnostic *diagnostic) {
    switch (misfit) {
    case WT_BAD_TILE:
        return wt_refuse_own_choice(diagnostic, "none of its tiles divides among the waves");
    case WT_CANNOT_HALVE:
        return wt_refuse_own_choice(
            diagnostic,
            "ping_pong cannot cut any of its tiles into halves that all threads load together");
    case WT_TOO_MUCH_LDS:
        return wt_refuse_own_choice(diagnostic,
                                    "the smallest needs %d bytes of LDS, and there are %d",
                                    plan->lds_bytes, plan->target->lds_bytes);
    default:
        return wt_refuse_own_choice(diagnostic, "each needs too many registers");
    }
}

bool wt_gemm_refuse(const wt_plan *plan, wt_misfit misfit, const wt_schedule *pinned,
                    wt_diagnostic *diagnostic) {
    const wt_tiling *tiling = &plan->tiling;
    switch (misfit) {
    case WT_BAD_STAGES:
        return refuse_stages(plan, wt_blame(pinned, WT_SET_STAGES), diagnostic);
    case WT_BAD_WAVES:
        return refuse_waves(plan, wt_blame(pinned, WT_SET_WAVES), diagnostic);
    case WT_BAD_K_PACK:
        if (wt_least_k_pack(plan) == wt_most_k_pack(plan))
            return wt_refuse(diagnostic, wt_blame(pinned, WT_SET_K_PACK),
                             "k_pack=%d does not suit this instruction; use k_pack=%d",
                             tiling->k_pack, wt_most_k_pack(plan));
        return wt_refuse(
            diagnostic, wt_blame(pinned, WT_SET_K_PACK),
            "k_pack=%d does not suit this instruction and pipeline; use a power of two "
            "from %d up to %d",
            tiling->k_pack, wt_least_k_pack(plan), wt_most_k_pack(plan));
    case WT_SPANS_GROUPS:
        return refuse_groups(plan, pinned, diagnostic);
    case WT_CANNOT_REALIGN:
        return wt_refuse(
            diagnostic, wt_blame(pinned, WT_SET_REALIGN),
            "realign needs pipeline=ping_pong with stages=2, k as the last index of "
            "the operands, lines of 128 bytes or more in a tile, and no scales or layout; use "
            "realign=off");
    case WT_BAD_TILE_K:
        return refuse_tile_k(plan, pinned, diagnostic);
    case WT_CANNOT_STREAM:
        return wt_refuse(diagnostic, wt_blame(pinned, WT_SET_PIPELINE),
                         "the streaming pipeline needs k as the last index of both operands; use "
                         "pipeline=interleave");
    default:
        return pinned->value[WT_SET_TILE][0] ? refuse_pinned_tile(plan, misfit, pinned, diagnostic)
                                             : refuse_listed_tiles(plan, misfit, diagnostic);
    }
}
