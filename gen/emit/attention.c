// The order of attention's file, its numbers, and the templates that it takes.
#include "gen/attention/attention.h"

#include "gen/emit/emit.h"

static void emit_numbers(wt_emitter *e) {
    enum { CAUSAL_HEADS_PER_DIE = 4 };
    const wt_plan *plan = e->plan;
    const wt_tiling *tiling = &plan->tiling;
    const wt_attention_problem *problem = &plan->attention;
    wt_emit_section(e, "the plan");
    WT_PRINT(e, "\n// A tile's rows are queries, each with the GROUP heads that share k and v.\n");
    WT_PRINT(e, "constexpr int TILE_ROWS = %d, TILE_KEYS = %d, GROUP = %d;\n",
             tiling->tile[WT_ROWS], tiling->tile[WT_COLUMNS], problem->group);
    // A lane's pairs of k lie apart in wgmma, so each half of its k counts as a slice.
    int slices = tiling->pipeline == WT_WGMMA ? 2 : 1;
    WT_PRINT(e, "constexpr int MFMA_LINES = %d, MFMA_K = %d, K_PACK = %d;\n",
             tiling->instruction->m, tiling->instruction->k / slices, tiling->k_pack);
    WT_PRINT(e, "constexpr int THREADS = %d, WAVE_SIZE = %d, ROW_FRAGMENTS = %d, VECTOR = %d;\n",
             plan->threads, plan->target->wave_size, wt_row_fragments(plan), plan->vector);
    WT_PRINT(e, "constexpr int LDS_BYTES = %d, BUFFERS = %d, BUFFER_BYTES = %d, READ_AHEAD = %d;\n",
             plan->lds_bytes, wt_attention_buffers(plan), plan->buffer_bytes, wt_read_ahead(plan));
    WT_PRINT(e, "constexpr u32 GRID_WIDTH = %d", WT_GRID_WIDTH);
    if (wt_scans_lengths(plan))
        WT_PRINT(e, ", LEAST_PART_KEYS = %d;\nconstexpr bool BY_LENGTHS = %s;\n",
                 WT_LEAST_PART_TILES * tiling->tile[WT_COLUMNS], WT_BOOL(tiling->stream_k));
    else
        WT_PRINT(e, ", HEADS_TOGETHER = %d;\n",
                 plan->target->dies * (problem->causal ? CAUSAL_HEADS_PER_DIE : 1));
    WT_PRINT(e, "constexpr int SPLIT_K = %d;\n", tiling->split_k);
    WT_PRINT(e, "\nusing Element = %s;\nusing Accumulator = Vector<f32, %d>;\n",
             wt_types[problem->element].name, wt_result_sums(tiling->instruction, plan->target));
}

static void emit_format(wt_emitter *e) {
    const wt_instruction *mfma = e->plan->tiling.instruction;
    wt_include(e, "tile", "format");
    wt_emit_section(e, "the instruction");
    WT_PRINT(e,
             "\nstruct Format : Plain<Element> {\n    using Operand = %s;\n"
             "    static constexpr int RUN_K = %d;\n};\n\n"
             "WT_INLINE Accumulator mfma(Format::Operand x, Format::Operand y, Accumulator sum) {\n"
             "    return %s(x, y, sum, 0, 0, 0);\n}\n",
             mfma->operand, wt_fragment_k(e->plan), mfma->builtin);
}

void wt_emit_attention(wt_emitter *e) {
    const wt_plan *plan = e->plan;
    bool shares = wt_plan_shares_k(plan), direct = plan->tiling.stages > 1;
    emit_numbers(e);
    wt_emit_struct(e);
    if (plan->tiling.pipeline == WT_WGMMA) {
        wt_emit_hopper_attention(e);
        return;
    }
    emit_format(e);
    wt_emit_attention_tensors(e);
    wt_emit_attention_epilogue(e);
    wt_include(e, "target", "wave");
    wt_include_staging(e);
    if (direct) // for rows that it cannot load
        wt_include(e, "tile", "write_as_is");
    wt_include(e, "attention", direct ? "stage_direct" : "stage_registers");
    wt_include(e, "attention", wt_scans_lengths(plan) ? "find_by_lengths" : "find_evenly");
    wt_include(e, "attention", shares ? "parts" : "no_parts");
    wt_include(e, "kernel", "attention");

    // With room for two waves, the compiler keeps all sums where the softmax can reach them.
    int least =
        plan->registers <= plan->target->vector_registers && !plan->target->split_registers ? 2 : 1;
    wt_emit_section(e, "entry");
    wt_emit_entry(
        e, "wtk",
        wt_max(least, wt_divide_up(plan->waves * plan->occupancy, plan->target->simds_per_cu)),
        "attend");
    if (shares)
        wt_emit_entry(e, "wtf", 1, "merge_parts");
}
