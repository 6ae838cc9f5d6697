// Prints what only a GEMM for sm_90 has: mma.sync, and a wgmma plan's ring, boxes and entry.
#include "gen/hopper/hopper.h"

#include "gen/emit/emit.h"

void wt_emit_mma(wt_emitter *e, const char *name) {
    const char *sums = e->plan->gemm.folds ? "Partials" : "Accumulator";
    WT_PRINT(e,
             "\nWT_INLINE void mfma_pair(FormatB::Operand x, FormatA::Operand y, "
             "FormatA::Operand z,\n                         %s &y_sum, %s &z_sum) {\n"
             "    %s(x, y, z, y_sum, z_sum);\n}\n"
             "\nWT_INLINE %s mfma(FormatB::Operand x, FormatA::Operand y, %s sum) {\n"
             "    %s spare = {};\n    mfma_pair(x, y, {}, sum, spare);\n    return sum;\n}\n",
             sums, sums, name, sums, sums, sums);
}

void wt_emit_boxes(wt_emitter *e, const wt_operand *operand) {
    const wt_parameter *tensor = &e->spec->parameters[operand->parameter];
    WT_PRINT(e, "    static constexpr int LDS_START = %d, ROW_BYTES = %d, DEPTH = %d",
             operand->lds_start, wt_lds_row_bytes(operand), operand->depth);
    if (e->plan->gemm.formats[operand->side].scaling)
        WT_PRINT(e, ", SCALES_START = %d", operand->scales_start);
    WT_PRINT(e,
             ";\n    static constexpr int MAP = %d, BOX_LINES = %d;\n"
             "\n    // As the copy engine counts.\n" WT_MEMBER
             "Vector<i32, %d> corner(int batch, int line, int k) { return {",
             (int)(operand - e->plan->operands), wt_box_lines(e->plan, operand), tensor->rank);
    const char *const at[WT_INDEX_COUNT] = {[WT_BATCH] = "batch",
                                            [WT_M] = "line",
                                            [WT_N] = "line",
                                            [WT_K] = operand->bits == 4 ? "k / 2" : "k"};
    for (int d = tensor->rank - 1; d >= 0; d--)
        WT_PRINT(e, "%s%s", at[tensor->dims[d]], d > 0 ? ", " : "}; }");
}

static wt_type operand_type(const wt_gemm *gemm, wt_side side) {
    return gemm->formats[side].widened ? gemm->element : gemm->formats[side].staged;
}

static void emit_instruction(wt_emitter *e) {
    const wt_gemm *gemm = &e->plan->gemm;
    wt_wgmma wgmma = {.name = "wgmma",
                      .columns = wt_side_lines(e->plan, WT_COLUMNS),
                      .rows_in_registers = wt_wgmma_widens(gemm)};
    for (wt_side side = 0; side < WT_SIDES; side++) {
        wgmma.types[side] = operand_type(gemm, side);
        wgmma.along_k[side] = gemm->sources[side].along_k;
    }
    wt_emit_wgmma_call(e, &wgmma);
}

static void emit_operand_list(wt_emitter *e) {
    WT_PRINT(e, "\ntemplate <class Visit>\nWT_INLINE void for_operands(Visit visit) {\n");
    for (int i = 0; i < e->plan->operand_count; i++) {
        wt_side side = e->plan->operands[i].side;
        WT_PRINT(e, "    visit(%s%c{});\n",
                 !wt_is_paired(&e->plan->gemm, side) ? ""
                 : i < WT_SIDES                      ? "First"
                                                     : "Second",
                 "AB"[side]);
    }
    WT_PRINT(e, "}\n");
}

void wt_emit_wgmma(wt_emitter *e) {
    const wt_plan *plan = e->plan;
    const wt_gemm *gemm = &plan->gemm;
    int ring_start = plan->lds_bytes - plan->tiling.stages * plan->buffer_bytes;
    wt_emit_section(e, "the ring");
    WT_PRINT(
        e, "\nconstexpr int MAPS = %d, SIGNALS_START = %d, RING_START = %d, VECTORS_AHEAD = %d;\n",
        plan->operand_count, ring_start - WT_SIGNALS_BYTES, ring_start, wt_vectors_ahead(plan));
    wt_emit_register_split(e);
    WT_PRINT(e, "constexpr bool LANES_READ = %s;\n",
             WT_BOOL(wt_wgmma_widens(gemm) || wt_has_scales(gemm)));
    if (wt_wgmma_widens(gemm))
        WT_PRINT(e, "constexpr bool BY_NIBBLES = %s;\n",
                 WT_BOOL(gemm->formats[WT_ROWS].by_nibbles));
    if (wt_wgmma_folds(gemm) && !gemm->folds)
        WT_PRINT(e, "using Partials = Accumulator;\n");
    emit_operand_list(e);
    if (wt_has_few_columns(plan)) {
        wt_include(e, "sm_90", "mma");
        wt_emit_mma(e, plan->tiling.instruction->builtin);
        wt_include(e, "tile", "ring_few_columns");
        return;
    }
    emit_instruction(e);
    wt_include(e, "tile",
               wt_wgmma_widens(gemm)  ? "ring_widen"
               : wt_wgmma_folds(gemm) ? "ring_fold"
                                      : "ring_sum");
}

void wt_emit_wgmma_entry(wt_emitter *e, const char *call) {
    WT_PRINT(e,
             "\nWT_KERNEL(THREADS + WARPGROUP_THREADS, 1)\n"
             "wtk_%s(const Arguments args, const __grid_constant__ Maps maps) {\n"
             "    %s(args, maps);\n}\n",
             e->spec->name, call);
}
