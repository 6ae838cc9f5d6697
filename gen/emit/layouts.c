// Prints the struct of each of a GEMM's operands, and where a lane's sums lie in the tile.
#include "gen/emit/emit.h"

static void emit_matrix(wt_emitter *e, const wt_source *source) {
    const wt_parameter *tensor = &e->spec->parameters[source->parameter];
    WT_PRINT(e,
             "\n" WT_MEMBER "Matrix matrix(const Arguments &args, i64 batch) {\n        return {");
    wt_emit_address(e, source->parameter, (const char *[WT_INDEX_COUNT]){[WT_BATCH] = "batch"});
    WT_PRINT(e, ", args.stride_%s_%s * %d",
             wt_index_names[source->along_k ? e->plan->gemm.index[source->side] : WT_K],
             tensor->name, wt_type_bytes(tensor->type));
    if (e->spec->dot_count > 1)
        wt_emit_use(e, &tensor->use, ", ", "");
    WT_PRINT(e, "};\n    }\n");
    if (source->batch_last)
        WT_PRINT(e,
                 WT_MEMBER
                 "i64 line_stride(const Arguments &args) { return args.stride_%s_%s * %d; }\n",
                 wt_index_names[e->plan->gemm.index[source->side]], tensor->name,
                 wt_type_bytes(tensor->type));
}

// What comes before the A or B of an operand's struct.
static const char *prefix_of(const wt_gemm *gemm, int number) {
    if (!wt_is_paired(gemm, gemm->sources[number].side))
        return "";
    return number < WT_SIDES ? "First" : "Second";
}

static void emit_operand(wt_emitter *e, int number) {
    const wt_plan *plan = e->plan;
    const wt_source *source = &plan->gemm.sources[number];
    const wt_operand *operand = &plan->operands[number];
    char letter = "AB"[source->side];
    WT_PRINT(e, "\n// %s, which has a line for each %s.\nstruct %s%c : Format%c {\n",
             e->spec->parameters[source->parameter].name,
             source->side == WT_ROWS ? "row" : "column", prefix_of(&plan->gemm, number), letter,
             letter);
    WT_PRINT(e, "    using Format = Format%c;\n", letter);
    WT_PRINT(e, "    static constexpr bool FOR_ROWS = %s, BLOCKED = %s;\n",
             WT_BOOL(source->side == WT_ROWS), WT_BOOL(source->is_blocked));
    if (wt_is_paired(&plan->gemm, source->side) && !wt_lanes_stage(plan))
        WT_PRINT(e, "    static constexpr int PASSES = 0, LOADS = 0; // which its pair adds up\n");
    wt_emit_operand(e, operand);
    emit_matrix(e, source);
    bool scaled = plan->gemm.formats[source->side].scaling;
    if (scaled && plan->tiling.pipeline != WT_WGMMA) {
        if (plan->tiling.pipeline != WT_STREAMING)
            WT_PRINT(e, "\n    static constexpr int SCALES_START = %d, CHUNK_TILES = %d;",
                     operand->scales_start, plan->chunk_tiles);
        WT_PRINT(e, "\n    // The first element whose scales a lane holds.\n");
        wt_emit_lane_place(e, operand, "holder", &operand->holder);
    }
    if (scaled)
        wt_emit_scale_loads(e, source);
    WT_PRINT(e, "};\n");
}

static void emit_side(wt_emitter *e, wt_side side) {
    emit_operand(e, side);
    if (!wt_is_paired(&e->plan->gemm, side))
        return;
    emit_operand(e, WT_SIDES);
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
    wt_emit_wave_start(e, &plan->operands[WT_ROWS]);
    WT_PRINT(e, "lane %% %d; }\nWT_INLINE int lane_column(int wave, int lane) { return ", edge);
    wt_emit_wave_start(e, &plan->operands[WT_COLUMNS]);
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

void wt_emit_batch_last_sources(wt_emitter *e) {
    const wt_gemm *gemm = &e->plan->gemm;
    wt_include(e, "tile", "source_batch_last");
    wt_emit_section(e, "operands whose last index is batch");
    for (int i = 0; i < gemm->operand_count; i++) {
        const char *prefix = prefix_of(gemm, i);
        char letter = "AB"[gemm->sources[i].side];
        if (gemm->sources[i].batch_last)
            WT_PRINT(e,
                     "\ntemplate <>\nstruct Source<%s%c> : BatchLastSource<%s%c> {\n"
                     "    using BatchLastSource::BatchLastSource;\n};\n",
                     prefix, letter, prefix, letter);
    }
}
