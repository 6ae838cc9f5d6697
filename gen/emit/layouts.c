// Prints each operand's struct of index functions, and where a lane's sums lie in the tile.
#include "gen/emit/emit.h"

#define MEMBER "    static WT_INLINE "

// Prints the first line of a wave's first run, then " + ", unless one wave has all lines.
static void emit_wave_start(wt_emitter *e, wt_side side) {
    const wt_tiling *tiling = &e->plan->tiling;
    int waves = wt_waves_along(tiling, side), others = wt_waves_along(tiling, !side);
    int lines = e->plan->operands[side].group_lines;
    if (waves == 1)
        return;
    if (others == 1)
        WT_PRINT(e, "wave * %d + ", lines);
    else if (side == tiling->wave_order)
        WT_PRINT(e, "wave %% %d * %d + ", waves, lines);
    else
        WT_PRINT(e, "wave / %d * %d + ", others, lines);
}

static void emit_counts(wt_emitter *e, const wt_source *source, const wt_operand *operand) {
    const wt_plan *plan = e->plan;
    wt_side side = source->side;
    WT_PRINT(e, "    static constexpr bool FOR_ROWS = %s, ALONG_K = %s;\n",
             side == WT_ROWS ? "true" : "false", source->along_k ? "true" : "false");
    WT_PRINT(e, "    static constexpr int LINES = %d, FRAGMENTS = %d;\n", plan->tiling.tile[side],
             operand->fragments);
    if (plan->tiling.pipeline == WT_STREAMING)
        return;
    WT_PRINT(e, "    static constexpr int PASSES = %d, LOADS_PER_PASS = %d, LOADS = %d",
             operand->passes, operand->loads_per_pass, operand->passes * operand->loads_per_pass);
    if (operand->staging == WT_TRANSPOSED_WRITES)
        WT_PRINT(e, ", PANEL_BLOCKS = %d", wt_panel_blocks(plan, operand));
    if (plan->tiling.pipeline == WT_PING_PONG && !wt_is_paired(&plan->gemm, side))
        WT_PRINT(e, ";\n    static constexpr int HALF_FRAGMENTS = %d, HALF_PASSES = %d",
                 operand->half_fragments, operand->half_passes);
    WT_PRINT(e,
             ";\n    static constexpr int LDS_START = %d, READ_BYTES = %d, SWIZZLED_LINE = %d, "
             "SWIZZLED_K = %d;\n    using Write = %s;\n    using Read = %s;\n",
             operand->lds_start, operand->read_bytes, operand->swizzled_line, operand->swizzled_k,
             operand->staging == WT_TRANSPOSED_WRITES ? "Transposed" : "AsIs",
             operand->staging == WT_TRANSPOSED_READS ? "Transposed" : "AsIs");
    if (plan->gemm.formats[side].scaling)
        WT_PRINT(e, "    static constexpr int SCALES_START = %d, CHUNK_TILES = %d;\n",
                 operand->scales_start, plan->chunk_tiles);
}

static void emit_matrix(wt_emitter *e, const wt_source *source) {
    const wt_parameter *tensor = &e->spec->parameters[source->parameter];
    WT_PRINT(e, "\n" MEMBER "Matrix matrix(const Arguments &args, i64 batch) {\n        return {");
    wt_emit_address(e, source->parameter, (const char *[WT_INDEX_COUNT]){[WT_BATCH] = "batch"});
    WT_PRINT(e, ", args.stride_%s_%s * %d",
             wt_index_names[source->along_k ? e->plan->gemm.index[source->side] : WT_K],
             tensor->name, wt_type_bytes(tensor->type));
    if (e->spec->dot_count > 1)
        wt_emit_use(e, &tensor->use, ", ", "");
    WT_PRINT(e, "};\n    }\n");
}

static void emit_lane_place(wt_emitter *e, wt_side side, const char *name,
                            const wt_place_map *map) {
    WT_PRINT(e, MEMBER "Place %s(int wave, int lane) {\n        return {", name);
    emit_wave_start(e, side);
    wt_bits_print(e->out, &map->line, "lane", " + ");
    WT_PRINT(e, ", ");
    wt_bits_print(e->out, &map->k, "lane", " + ");
    WT_PRINT(e, "};\n    }\n");
}

static void emit_reader(wt_emitter *e, const wt_operand *operand) {
    int per_run = operand->group_lines / e->plan->tiling.instruction->m;
    int turn = wt_waves_along(&e->plan->tiling, operand->side) * operand->group_lines;
    WT_PRINT(e, "    // Where a lane reads its first fragment, and how many lines on it reads the "
                "others.\n");
    emit_lane_place(e, operand->side, "reader", &operand->reader);
    WT_PRINT(e, MEMBER "int fragment_line(int i) { return ");
    if (per_run > 1) {
        WT_PRINT(e, "i / %d * %d + ", per_run, turn);
        wt_bits_print(e->out, &operand->line_of_fragment, "i", " + ");
    } else {
        WT_PRINT(e, "i * %d", turn);
    }
    WT_PRINT(e, "; }\n");
}

static void emit_lds_offset(wt_emitter *e, const wt_operand *operand) {
    int element = operand->bits / 8, row = wt_lds_row_bytes(e->plan, operand);
    WT_PRINT(e, MEMBER "int swizzle(int offset) {\n        return offset");
    if (wt_bits_sources(&operand->swizzle)) {
        WT_PRINT(e, " ^ ");
        wt_bits_print(e->out, &operand->swizzle, "offset", " ^ ");
    }
    WT_PRINT(e, ";\n    }\n" MEMBER "int lds_offset(Place at) {\n        return swizzle(");
    if (operand->staging == WT_TRANSPOSED_READS)
        WT_PRINT(e, "(at.line >> %d) * %d + at.k * %d + (at.line & %d) * %d",
                 wt_log2(operand->panel_lines), e->plan->tiling.tile_k * row, row,
                 operand->panel_lines - 1, element);
    else if (element == 0)
        WT_PRINT(e, "at.line * %d + (at.k >> %d)", row, wt_log2(8 / operand->bits));
    else
        WT_PRINT(e, "at.line * %d + at.k * %d", row, element);
    WT_PRINT(e, ");\n    }\n");
}

static void emit_piece(wt_emitter *e, const wt_operand *operand) {
    int tile_k = e->plan->tiling.tile_k, panel = operand->panel_lines;
    if (operand->staging == WT_TRANSPOSED_WRITES) {
        WT_PRINT(e,
                 "    // The corner of block i, which a thread loads and turns.\n" MEMBER
                 "Place piece(u32 i) {\n        return {(int)(i / PANEL_BLOCKS * %d + ",
                 panel);
        wt_bits_print(e->out, &operand->block.line, "i", " + ");
        WT_PRINT(e, "), (int)(");
        wt_bits_print(e->out, &operand->block.k, "i", " + ");
        WT_PRINT(e, ")};\n    }\n");
        return;
    }
    WT_PRINT(e, "    // What belongs in piece i of LDS.\n" MEMBER "Place piece(int i) {\n"
                "        const int e = (u32)swizzle(i * PIECE_BYTES) * 8 / STAGED_BITS;\n");
    if (operand->staging == WT_TRANSPOSED_READS)
        WT_PRINT(e, "        return {(e >> %d) * %d + (e & %d), e >> %d & %d};\n    }\n",
                 wt_log2(panel * tile_k), panel, panel - 1, wt_log2(panel), tile_k - 1);
    else
        WT_PRINT(e, "        return {e >> %d, e & %d};\n    }\n", wt_log2(tile_k), tile_k - 1);
}

static void emit_operand(wt_emitter *e, int number, const char *prefix) {
    const wt_plan *plan = e->plan;
    const wt_source *source = &plan->gemm.sources[number];
    const wt_operand *operand = &plan->operands[number];
    char letter = "AB"[source->side];
    WT_PRINT(e, "\n// %s, which has a line for each %s.\nstruct %s%c : Format%c {\n",
             e->spec->parameters[source->parameter].name,
             source->side == WT_ROWS ? "row" : "column", prefix, letter, letter);
    WT_PRINT(e, "    using Format = Format%c;\n", letter);
    emit_counts(e, source, operand);
    emit_matrix(e, source);
    emit_reader(e, operand);
    if (plan->tiling.pipeline != WT_STREAMING) {
        emit_lds_offset(e, operand);
        emit_piece(e, operand);
    }
    if (plan->gemm.formats[source->side].scaling) {
        WT_PRINT(e, "\n    // The first element whose scales a lane holds.\n");
        emit_lane_place(e, source->side, "holder", &operand->holder);
        wt_emit_scale_loads(e, source);
    }
    WT_PRINT(e, "};\n");
}

static void emit_side(wt_emitter *e, wt_side side) {
    bool paired = wt_is_paired(&e->plan->gemm, side);
    emit_operand(e, side, paired ? "First" : "");
    if (!paired)
        return;
    emit_operand(e, WT_SIDES, "Second");
    WT_PRINT(e, "\nusing %c = Pair<First%c, Second%c>;\n", "AB"[side], "AB"[side], "AB"[side]);
}

static void emit_sums(wt_emitter *e) {
    const wt_plan *plan = e->plan;
    int edge = plan->tiling.instruction->n, lines = plan->operands[WT_COLUMNS].group_lines;
    int across = plan->target->wave_size / edge * plan->vector;
    int turn = wt_waves_along(&plan->tiling, WT_COLUMNS) * lines;
    WT_PRINT(e, "\nconstexpr int ROW_FRAGMENTS = %d, COLUMN_FRAGMENTS = %d; // of each dot\n",
             plan->operands[WT_ROWS].fragments, plan->operands[WT_COLUMNS].fragments);
    WT_PRINT(e,
             "\n// Where a lane's first sum lies, and how many columns on its other vectors do.\n"
             "WT_INLINE int lane_row(int wave, int lane) { return ");
    if (plan->tiling.pipeline == WT_STREAMING)
        WT_PRINT(e, "wave * TILE_ROWS + ");
    emit_wave_start(e, WT_ROWS);
    WT_PRINT(e, "lane %% %d; }\nWT_INLINE int lane_column(int wave, int lane) { return ", edge);
    emit_wave_start(e, WT_COLUMNS);
    WT_PRINT(e, "lane / %d * VECTOR; }\nWT_INLINE int vector_column(int i) { return ", edge);
    if (lines > across)
        WT_PRINT(e, "i / %d * %d + i %% %d * %d; }\n", lines / across, turn, lines / across,
                 across);
    else
        WT_PRINT(e, "i * %d; }\n", turn);
}

void wt_emit_layouts(wt_emitter *e) {
    if (wt_dots(&e->plan->gemm) > 1)
        wt_include(e, "tile", "pair");
    wt_emit_section(e, "layouts");
    emit_side(e, WT_ROWS);
    emit_side(e, WT_COLUMNS);
    emit_sums(e);
}
