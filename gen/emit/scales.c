// Prints how an operand's scales and zero points are loaded, combined and held.
#include "gen/emit/values.h"

static wt_scope scope_of(const wt_emitter *e, const wt_source *source) {
    const wt_gemm *gemm = &e->plan->gemm;
    const wt_dot_operand *operand = wt_dot_operand_of(e->spec, gemm, source);
    wt_scope scope = {.at = {[WT_BATCH] = "batch", [WT_K] = "k"}, .indent = "        "};
    scope.at[gemm->index[source->side]] = "line";
    if (operand->scale >= 0)
        wt_scope_add(&scope, e->spec, operand->scale);
    if (operand->zero >= 0)
        wt_scope_add(&scope, e->spec, operand->zero);
    return scope;
}

void wt_include_scale_types(wt_emitter *e, const wt_source *source) {
    wt_scope scope = scope_of(e, source);
    wt_include_scope(e, &scope);
}

void wt_emit_scale_types(wt_emitter *e, wt_side side) {
    const wt_format *format = &e->plan->gemm.formats[side];
    wt_scale_table table = wt_scale_table_of(e->plan, side);
    const char *scale = wt_storage_name(format->scale_type);
    bool folded = format->scaling == WT_FOLDED;
    WT_PRINT(e, "\n    static constexpr bool SCALED = true, FOLDED = %s, SCALES_ALONG_K = %s;\n",
             WT_BOOL(folded), WT_BOOL(format->scales_along_k));
    if (e->plan->tiling.pipeline != WT_STREAMING)
        WT_PRINT(e, "    static constexpr bool SCALES_AS_STORED = %s;\n",
                 WT_BOOL(format->scales_as_stored));
    WT_PRINT(e, "    static constexpr int GROUP_LINES = %d, GROUP_K = %d, FRAGMENT_SCALES = %d;\n",
             table.lines, table.k, table.per_fragment);
    WT_PRINT(e, "    struct alignas(%d) Scales {\n", wt_min(table.entry_bytes, WT_PIECE_BYTES));
    if (format->has_scale)
        WT_PRINT(e, "        %s scale;\n", scale);
    if (format->has_zero)
        WT_PRINT(e, "        %s minus_zero;\n", wt_types[format->zero_type].name);
    if (format->has_offset)
        WT_PRINT(e, "        %s minus_offset;\n", scale);
    if (e->plan->gemm.shifted && side == WT_ROWS)
        WT_PRINT(e, "        %s;\n",
                 wt_counts_depth(&e->plan->gemm) ? "i32 depth" : "static constexpr i32 depth = 0");
    WT_PRINT(e,
             "    };\n    struct FragmentScales {\n        Scales of[FRAGMENT_SCALES];\n    };\n");
}

static bool is_half(wt_type type) {
    return type == WT_F16 || type == WT_BF16;
}

static wt_type computed_as(wt_type held) {
    return is_half(held) ? WT_F32 : held;
}

// One operand of a pair may lack what the other has.
static void emit_or(wt_emitter *e, const wt_scope *scope, int node, wt_type type, int otherwise) {
    if (node < 0)
        WT_PRINT(e, "%d", otherwise);
    else
        wt_emit_value(e, scope, node, type);
}

static void emit_scale(wt_emitter *e, const wt_scope *scope, const wt_format *format, int node) {
    enum { E8M0_ONE = 127 };
    WT_PRINT(e, "        scales.scale = ");
    if (format->scaling == WT_MICROSCALED && node >= 0) {
        WT_PRINT(e, "inputs.");
        wt_emit_name(e, e->spec->nodes[node].parameter);
    } else {
        emit_or(e, scope, node, computed_as(format->scale_type),
                format->scaling == WT_MICROSCALED ? E8M0_ONE : 1);
    }
    WT_PRINT(e, ";\n");
}

// In 16 bits, the zero point also takes off what widening an integer adds.
static void emit_zero(wt_emitter *e, const wt_scope *scope, const wt_format *format, int node) {
    bool in_half = is_half(format->zero_type);
    WT_PRINT(e, "        scales.minus_zero = -%s", format->zero_type == WT_I32 ? "(u32)" : "");
    emit_or(e, scope, node, in_half ? WT_I32 : format->zero_type, 0);
    WT_PRINT(e, "%s;\n", in_half ? " - Staged::EXCESS" : "");
}

void wt_emit_scale_loads(wt_emitter *e, const wt_source *source) {
    const wt_gemm *gemm = &e->plan->gemm;
    const wt_format *format = &gemm->formats[source->side];
    const wt_dot_operand *operand = wt_dot_operand_of(e->spec, gemm, source);
    wt_scope scope = scope_of(e, source);
    WT_PRINT(e, "    struct ScaleInputs {\n");
    wt_emit_fields(e, &scope, WT_INPUTS);
    WT_PRINT(e, "    };\n" WT_MEMBER "ScaleInputs scale_inputs(const Arguments &args, i64 batch, "
                "i64 line, i64 k) {\n        ScaleInputs inputs = {};\n");
    wt_emit_loads(e, &scope, WT_INPUTS);
    WT_PRINT(e, "        return inputs;\n    }\n" WT_MEMBER "Scales scales(const Arguments &args, "
                "const ScaleInputs &inputs, int depth) {\n");
    wt_emit_operations(e, &scope);
    WT_PRINT(e, "        Scales scales;\n");
    if (format->has_scale)
        emit_scale(e, &scope, format, operand->scale);
    if (format->has_zero)
        emit_zero(e, &scope, format, operand->zero_after_scale ? -1 : operand->zero);
    if (format->has_offset) {
        WT_PRINT(e, "        scales.minus_offset = -%s",
                 format->scale_type == WT_I32 ? "(u32)" : "");
        emit_or(e, &scope, operand->zero_after_scale ? operand->zero : -1,
                computed_as(format->scale_type), 0);
        WT_PRINT(e, ";\n");
    }
    if (source->side == WT_ROWS && wt_counts_depth(gemm))
        WT_PRINT(e, "        scales.depth = depth;\n");
    WT_PRINT(e, "        return scales;\n    }\n");
    if (!format->scales_as_stored || e->plan->tiling.pipeline == WT_STREAMING)
        return;
    WT_PRINT(e,
             WT_MEMBER "const u8 *scales_at(const Arguments &args, i64 batch, i64 line, i64 k) {\n"
                       "        return ");
    wt_emit_address(e, e->spec->nodes[operand->scale].parameter, scope.at);
    WT_PRINT(e, ";\n    }\n");
}
