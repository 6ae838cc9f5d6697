// Prints the members of an operand's struct that say where its elements are in lanes and in LDS.
#include "gen/emit/emit.h"

void wt_emit_wave_start(wt_emitter *e, const wt_operand *operand) {
    const wt_tiling *tiling = &e->plan->tiling;
    int waves = operand->waves, others = e->plan->waves / waves, lines = operand->group_lines;
    if (waves == 1)
        return;
    if (others == 1)
        WT_PRINT(e, "wave * %d + ", lines);
    else if (operand->side == tiling->wave_order)
        WT_PRINT(e, "wave %% %d * %d + ", waves, lines);
    else
        WT_PRINT(e, "wave / %d * %d + ", others, lines);
}

void wt_emit_lane_place(wt_emitter *e, const wt_operand *operand, const char *name,
                        const wt_place_map *map) {
    WT_PRINT(e, WT_MEMBER "Place %s(int wave, int lane) {\n        return {", name);
    wt_emit_wave_start(e, operand);
    wt_bits_print(e->out, &map->line, "lane", " + ");
    WT_PRINT(e, ", ");
    wt_bits_print(e->out, &map->k, "lane", " + ");
    WT_PRINT(e, "};\n    }\n");
}

static void emit_reader(wt_emitter *e, const wt_operand *operand) {
    int per_run = operand->group_lines / e->plan->tiling.instruction->m;
    int turn = operand->waves * operand->group_lines;
    if (e->plan->tiling.pipeline != WT_WGMMA) {
        WT_PRINT(e,
                 "    // Where a lane reads its first fragment, and how many lines on it reads the "
                 "others.\n");
        wt_emit_lane_place(e, operand, "reader", &operand->reader);
    }
    WT_PRINT(e, WT_MEMBER "int fragment_line(int i) { return ");
    if (per_run > 1) {
        WT_PRINT(e, "i / %d * %d + ", per_run, turn);
        wt_bits_print(e->out, &operand->line_of_fragment, "i", " + ");
    } else {
        WT_PRINT(e, "i * %d", turn);
    }
    WT_PRINT(e, "; }\n");
}

static void emit_lds_offset(wt_emitter *e, const wt_operand *operand) {
    int element = operand->bits / 8, row = wt_lds_row_bytes(operand);
    WT_PRINT(e, WT_MEMBER "int swizzle(int offset) {\n        return offset");
    if (wt_bits_sources(&operand->swizzle)) {
        WT_PRINT(e, " ^ ");
        wt_bits_print(e->out, &operand->swizzle, "offset", " ^ ");
    }
    WT_PRINT(e, ";\n    }\n" WT_MEMBER "int lds_offset(Place at) {\n        return swizzle(");
    if (operand->staging == WT_TRANSPOSED_READS)
        WT_PRINT(e, "(at.line >> %d) * %d + at.k * %d + (at.line & %d) * %d",
                 wt_log2(operand->panel_lines), operand->depth * row, row, operand->panel_lines - 1,
                 element);
    else if (element == 0)
        WT_PRINT(e, "at.line * %d + (at.k >> %d)", row, wt_log2(8 / operand->bits));
    else
        WT_PRINT(e, "at.line * %d + at.k * %d", row, element);
    WT_PRINT(e, ");\n    }\n");
}

static void emit_piece(wt_emitter *e, const wt_operand *operand) {
    int tile_k = operand->depth, panel = operand->panel_lines;
    if (operand->staging == WT_TRANSPOSED_WRITES) {
        WT_PRINT(e,
                 "    // The corner of block i, which a thread loads and turns.\n" WT_MEMBER
                 "Place piece(u32 i) {\n        return {(int)(i / PANEL_BLOCKS * %d + ",
                 panel);
        wt_bits_print(e->out, &operand->block.line, "i", " + ");
        WT_PRINT(e, "), (int)(");
        wt_bits_print(e->out, &operand->block.k, "i", " + ");
        WT_PRINT(e, ")};\n    }\n");
        return;
    }
    WT_PRINT(e, "    // What belongs in piece i of LDS.\n" WT_MEMBER "Place piece(int i) {\n"
                "        const int e = (u32)swizzle(i * PIECE_BYTES) * 8 / STAGED_BITS;\n");
    if (operand->staging == WT_TRANSPOSED_READS)
        WT_PRINT(e, "        return {(e >> %d) * %d + (e & %d), e >> %d & %d};\n    }\n",
                 wt_log2(panel * tile_k), panel, panel - 1, wt_log2(panel), tile_k - 1);
    else
        WT_PRINT(e, "        return {e >> %d, e & %d};\n    }\n", wt_log2(tile_k), tile_k - 1);
}

static void emit_staging(wt_emitter *e, const wt_operand *operand) {
    WT_PRINT(e, "    static constexpr int PASSES = %d, LOADS_PER_PASS = %d, LOADS = %d",
             operand->passes, operand->loads_per_pass, operand->passes * operand->loads_per_pass);
    if (operand->staging == WT_TRANSPOSED_WRITES)
        WT_PRINT(e, ", PANEL_BLOCKS = %d", wt_panel_blocks(operand));
    if (operand->half_fragments)
        WT_PRINT(e, ";\n    static constexpr int HALF_FRAGMENTS = %d, HALF_PASSES = %d",
                 operand->half_fragments, operand->half_passes);
    WT_PRINT(e,
             ";\n    static constexpr int LDS_START = %d, READ_BYTES = %d, SWIZZLED_LINE = %d, "
             "SWIZZLED_K = %d;\n    using Write = %s;\n    using Read = %s;\n",
             operand->lds_start, operand->read_bytes, operand->swizzled_line, operand->swizzled_k,
             operand->staging == WT_TRANSPOSED_WRITES ? "Transposed" : "AsIs",
             operand->staging == WT_TRANSPOSED_READS ? "Transposed" : "AsIs");
}

void wt_emit_operand(wt_emitter *e, const wt_operand *operand) {
    bool is_staged = wt_lanes_stage(e->plan);
    WT_PRINT(e, "    static constexpr bool ALONG_K = %s;\n", WT_BOOL(operand->along_k));
    WT_PRINT(e, "    static constexpr int LINES = %d, FRAGMENTS = %d;\n", operand->lines,
             operand->fragments);
    if (e->plan->tiling.pipeline == WT_WGMMA)
        wt_emit_boxes(e, operand);
    if (is_staged)
        emit_staging(e, operand);
    WT_PRINT(e, "\n");
    emit_reader(e, operand);
    if (is_staged) {
        emit_lds_offset(e, operand);
        emit_piece(e, operand);
    }
}

void wt_include_staging(wt_emitter *e) {
    for (int i = 0; i < e->plan->operand_count; i++) {
        wt_staging staging = e->plan->operands[i].staging;
        wt_include(e, "tile", staging == WT_TRANSPOSED_READS ? "read_transposed" : "read_as_is");
        if (e->plan->tiling.stages == 1)
            wt_include(e, "tile",
                       staging == WT_TRANSPOSED_WRITES ? "write_transposed" : "write_as_is");
    }
}
