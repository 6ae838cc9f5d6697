// Prints the plan's numbers and types.
#include "gen/emit/emit.h"

static void emit_numbers(wt_emitter *e) {
    enum { DIRECT_ALIGNMENT = 4, SLOTS_AT_ONCE = 8 };
    const wt_plan *plan = e->plan;
    const wt_tiling *tiling = &plan->tiling;
    WT_PRINT(e, "constexpr int TILE_ROWS = %d, TILE_COLUMNS = %d, TILE_K = %d;\n",
             tiling->tile[WT_ROWS], tiling->tile[WT_COLUMNS], tiling->tile_k);
    WT_PRINT(e, "constexpr int MFMA_LINES = %d, MFMA_K = %d, K_PACK = %d;\n",
             tiling->instruction->m, tiling->instruction->k, tiling->k_pack);
    WT_PRINT(e, "constexpr int THREADS = %d, WAVE_SIZE = %d;\n", plan->threads,
             plan->target->wave_size);
    WT_PRINT(e, "constexpr int LDS_BYTES = %d", plan->lds_bytes);
    if (tiling->pipeline != WT_STREAMING)
        WT_PRINT(e, ", BUFFERS = %d, BUFFER_BYTES = %d", tiling->stages, plan->buffer_bytes);
    WT_PRINT(e, ";\nconstexpr int LOAD_ALIGNMENT = %d;\n",
             plan->target->vendor == WT_NVIDIA ? WT_PIECE_BYTES
             : tiling->stages > 1              ? DIRECT_ALIGNMENT
                                               : 1);
    WT_PRINT(e, "constexpr int DOTS = %d, VECTOR = %d, ROWS_AT_ONCE = %d;\n", wt_dots(&plan->gemm),
             plan->vector, plan->rows_at_once);
    WT_PRINT(e, "constexpr u32 GRID_WIDTH = %d, DIES = %d, BAND = %d;\n", WT_GRID_WIDTH,
             plan->target->dies, plan->band);
    WT_PRINT(e, "constexpr bool BATCHED = %s;\n", WT_BOOL(plan->gemm.batched));
    if (tiling->split_k == 1 && plan->stored_vector)
        WT_PRINT(e, "constexpr int STORED_VECTOR = %d;\n", plan->stored_vector);
    if (tiling->split_k > 1)
        WT_PRINT(e, "constexpr int SPLIT_K = %d;\n", tiling->split_k);
    if (wt_plan_shares_k(plan))
        WT_PRINT(e, "constexpr int FINISH_VECTOR = %d, SLOTS_AT_ONCE = %d;\n", plan->finish_vector,
                 tiling->stream_k ? SLOTS_AT_ONCE : wt_min(tiling->split_k, SLOTS_AT_ONCE));
}

void wt_emit_constants(wt_emitter *e) {
    const wt_gemm *gemm = &e->plan->gemm;
    int sums = wt_result_sums(e->plan->tiling.instruction, e->plan->target);
    wt_emit_section(e, "the plan");
    WT_PRINT(e, "\n// The output's rows are %s, and its columns %s.\n",
             wt_index_names[gemm->index[WT_ROWS]], wt_index_names[gemm->index[WT_COLUMNS]]);
    emit_numbers(e);
    WT_PRINT(e,
             "\nconstexpr int ACCUMULATOR_SUMS = %d;\nusing Sum = %s;\n"
             "using Accumulator = Vector<%s, ACCUMULATOR_SUMS>;\n",
             sums, wt_types[gemm->sum].name,
             gemm->accumulator == gemm->sum ? "Sum" : wt_types[gemm->accumulator].name);
    if (gemm->folds)
        WT_PRINT(e, "using Partial = %s;\nusing Partials = Vector<Partial, %d>;\n",
                 wt_types[wt_types[gemm->element].accumulator].name, sums);
}
