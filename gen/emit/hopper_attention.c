// The order of attention's file for sm_90, and what it has beyond that of other targets.
#include "gen/attention/attention.h"
#include "gen/emit/emit.h"
#include "gen/hopper/hopper.h"

void wt_emit_ring_operand(wt_emitter *e, int which) {
    const wt_operand *operand = &e->plan->operands[which];
    WT_PRINT(e,
             "    static constexpr bool ALONG_K = %s;\n"
             "    static constexpr int LINES = %d, FRAGMENTS = %d, PADDED = %d;\n"
             "    static constexpr int LDS_START = %d, ROW_BYTES = %d;\n",
             WT_BOOL(operand->along_k), operand->lines, operand->fragments,
             wt_round_up(e->plan->attention.widths[which], operand->panel_lines),
             operand->lds_start, WT_SWIZZLED_BYTES);
}

static void emit_ring(wt_emitter *e) {
    const wt_plan *plan = e->plan;
    wt_include(e, "tile", "format");
    wt_emit_section(e, "the ring");
    WT_PRINT(e, "\nconstexpr int SIGNALS_START = 0, RING_START = %d;\n",
             plan->lds_bytes - plan->tiling.stages * plan->buffer_bytes);
    wt_emit_register_split(e);
    WT_PRINT(e, "constexpr bool LANES_READ = false;\n");
    WT_PRINT(e,
             "\nstruct Format : Plain<Element> {\n    using Operand = u32;\n};\n"
             "\n// The queries, in LDS.\nstruct Q : Format {\n"
             "    static constexpr bool ALONG_K = true;\n"
             "    static constexpr int LINES = TILE_ROWS, DEPTH = %d, LDS_START = %d, "
             "ROW_BYTES = %d;\n};\n",
             WT_SWIZZLED_BYTES / wt_type_bytes(plan->attention.element), WT_RING_ALIGNMENT,
             WT_SWIZZLED_BYTES);
    wt_type element = plan->attention.element;
    for (int i = 0; i < plan->operand_count; i++)
        wt_emit_wgmma_call(e, &(wt_wgmma){.name = i == WT_KEYS ? "make_scores" : "add_values",
                                          .columns = plan->operands[i].lines,
                                          .types = {element, element},
                                          .along_k = {true, plan->operands[i].along_k},
                                          .rows_in_registers = i == WT_VALUES});
}

void wt_emit_hopper_attention(wt_emitter *e) {
    bool shares = wt_plan_shares_k(e->plan);
    emit_ring(e);
    wt_emit_attention_tensors(e);
    wt_emit_attention_epilogue(e);
    wt_include(e, "target", "wave");
    wt_include(e, "attention", wt_scans_lengths(e->plan) ? "find_by_lengths" : "find_evenly");
    wt_include(e, "attention", shares ? "parts" : "no_parts");
    wt_include(e, "kernel", "attention_wgmma");
    wt_emit_section(e, "entry");
    WT_PRINT(e,
             "\nWT_KERNEL(THREADS + WARPGROUP_THREADS, 1) wtk_%s(const Arguments args) {\n"
             "    attend(args);\n}\n",
             e->spec->name);
    if (shares)
        wt_emit_entry(e, "wtf", 1, "merge_parts");
}
