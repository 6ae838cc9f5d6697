// The order of a GEMM's file, and the templates that it takes.
#include "gen/emit/emit.h"

static void include_stager(wt_emitter *e) {
    const wt_tiling *tiling = &e->plan->tiling;
    wt_include_staging(e);
    wt_include(e, "tile",
               tiling->realign      ? "stage_realigned"
               : tiling->stages > 1 ? "stage_direct"
                                    : "stage_registers");
}

static const char *multiplier_of(const wt_plan *plan) {
    const wt_gemm *gemm = &plan->gemm;
    if (gemm->folds)
        return gemm->shifted ? "multiply_shifted" : "multiply_scaled";
    if (plan->target->id == WT_SM_90 && plan->tiling.pipeline != WT_PING_PONG &&
        plan->shares[WT_ROWS].fragments % 2 == 0)
        return "multiply_pairs";
    return wt_is_microscaled(gemm) ? "multiply_microscaled" : "multiply";
}

static void include_main_loop(wt_emitter *e) {
    const wt_gemm *gemm = &e->plan->gemm;
    wt_pipeline pipeline = e->plan->tiling.pipeline;
    bool streaming = pipeline == WT_STREAMING;
    if (wt_any_blocked(gemm))
        wt_include(e, "tile", "source_blocked");
    if (wt_any_batch_last(gemm))
        wt_emit_batch_last_sources(e);
    if (!streaming)
        include_stager(e);
    if (wt_has_scales(gemm))
        wt_include(e, "tile", streaming ? "scales_streamed" : "scales_staged");
    if (wt_dots(gemm) > 1)
        wt_include(e, "tile", streaming ? "pair_streamed" : "pair_staged");
    wt_include(e, "tile", multiplier_of(e->plan));
    wt_include(e, "kernel", wt_pipeline_names[pipeline]);
}

static void include_work(wt_emitter *e) {
    const wt_tiling *tiling = &e->plan->tiling;
    bool tallies = e->plan->gemm.tiled_reductions > 0;
    if (!tallies && tiling->split_k == 1 && !e->plan->stored_vector)
        wt_include(e, "epilogue", "no_tallies");
    if (tiling->split_k == 1)
        wt_include(e, "epilogue", e->plan->stored_vector ? "store_rows" : "store_tile");
    if (wt_plan_shares_k(e->plan))
        wt_include(e, "epilogue", tallies ? "finish_by_tile" : "finish_by_thread");
    if (tiling->pipeline == WT_WGMMA) {
        wt_include(e, "kernel", tiling->split_k > 1 ? "split_jobs" : "whole_jobs");
        wt_include(e, "kernel", "wgmma");
        return;
    }
    wt_include(e, "kernel",
               tiling->stream_k      ? "stream_k"
               : tiling->split_k > 1 ? "split_k"
                                     : "whole_tiles");
}

// Room for a second wave keeps products out of the matrix unit's own registers, from which a fold
// would have to copy them.
static int waves_per_simd(const wt_plan *plan) {
    const wt_target *target = plan->target;
    bool one_file =
        plan->gemm.folds && !target->split_registers && plan->registers <= target->vector_registers;
    return wt_max(wt_divide_up(plan->waves * plan->occupancy, target->simds_per_cu), 1 + one_file);
}

static void emit_entries(wt_emitter *e) {
    const wt_plan *plan = e->plan;
    wt_emit_section(e, "entry");
    if (plan->tiling.pipeline == WT_WGMMA)
        wt_emit_wgmma_entry(e, "gemm");
    else
        wt_emit_entry(e, "wtk", waves_per_simd(plan), "gemm");
    if (wt_plan_shares_k(plan))
        wt_emit_entry(e, "wtf", 1, "finish_gemm");
    if (plan->gemm.reductions > plan->gemm.tiled_reductions)
        wt_emit_entry(e, "wts", 1, "start_reductions");
    if (plan->gemm.reductions > 0)
        wt_emit_entry(e, "wtr", 1, "finish_reductions");
}

void wt_emit_gemm(wt_emitter *e) {
    wt_emit_constants(e);
    wt_emit_arguments(e);
    wt_emit_formats(e);
    wt_emit_layouts(e);
    wt_include(e, "target", "wave");
    if (e->plan->tiling.pipeline == WT_WGMMA)
        wt_emit_wgmma(e);
    else
        include_main_loop(e);
    wt_emit_epilogue(e);
    if (e->plan->gemm.reductions > 0)
        wt_emit_reductions(e);
    include_work(e);
    emit_entries(e);
}
