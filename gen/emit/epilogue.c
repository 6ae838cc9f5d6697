// Prints what a tile loads, computes and stores after its main loop.
#include "gen/emit/values.h"

static bool is_tiled(const wt_emitter *e, int parameter) {
    const wt_parameter *output = &e->spec->parameters[parameter];
    return output->role == WT_OUTPUT && wt_output_is_tiled(e->spec, output);
}

static void emit_inputs(wt_emitter *e, const wt_scope *scope, wt_holder holder) {
    bool by_row = holder == WT_BY_ROW;
    const char *type = by_row ? "RowInputs" : "ColumnInputs";
    WT_PRINT(e, "\ntemplate <int N>\nstruct %s {\n", type);
    wt_emit_fields(e, scope, holder);
    WT_PRINT(e,
             "};\n\ntemplate <int N>\nWT_INLINE %s<N> %s_inputs(const Arguments &args, i64 batch, "
             "%si64 column) {\n    %s<N> inputs = {};\n",
             type, by_row ? "row" : "column", by_row ? "i64 row, " : "", type);
    wt_emit_loads(e, scope, holder);
    WT_PRINT(e, "    return inputs;\n}\n");
}

// What is reduced keeps its type.
static wt_type result_type(const wt_emitter *e, const wt_parameter *output) {
    return output->reduction ? e->spec->nodes[output->node].type : output->type;
}

static void emit_results(wt_emitter *e) {
    WT_PRINT(e, "\ntemplate <int N>\nstruct Results {\n");
    for (int i = 0; i < e->spec->parameter_count; i++) {
        if (!is_tiled(e, i))
            continue;
        wt_type type = result_type(e, &e->spec->parameters[i]);
        WT_PRINT(e, "    Vector<%s, N> ", wt_types[wt_is_fp8(type) ? WT_F32 : type].name);
        wt_emit_name(e, i);
        WT_PRINT(e, ";\n");
    }
    WT_PRINT(e, "};\n");
}

static void emit_computation(wt_emitter *e, const wt_scope *scope) {
    WT_PRINT(e,
             "\n// Element e of a vector. Nothing is fused, so every copy of this rounds alike.\n"
             "template <int N>\nWT_INLINE void epilogue(const Arguments &args, "
             "const ColumnInputs<N> &by_column,\n                        "
             "const RowInputs<N> &by_row, const Dots<N> &dots, int e, Results<N> &results) {\n"
             "#pragma clang fp contract(off)\n");
    wt_emit_operations(e, scope);
    for (int i = 0; i < e->spec->parameter_count; i++) {
        const wt_parameter *output = &e->spec->parameters[i];
        if (!is_tiled(e, i))
            continue;
        wt_type from = e->spec->nodes[output->node].type;
        wt_wrapper encoder = wt_encoder(from, result_type(e, output));
        WT_PRINT(e, "    results.");
        wt_emit_name(e, i);
        WT_PRINT(e, "[e] = %s", encoder.before);
        wt_emit_value(e, scope, output->node, from);
        WT_PRINT(e, "%s;\n", encoder.after);
    }
    WT_PRINT(e, "}\n");
}

static void emit_store(wt_emitter *e, const wt_scope *scope, int parameter) {
    const wt_parameter *output = &e->spec->parameters[parameter];
    wt_index columns = e->plan->gemm.index[WT_COLUMNS];
    bool scattered = output->dims[output->rank - 1] != columns, fp8 = wt_is_fp8(output->type);
    WT_PRINT(e, "    %s_vector<N>(", scattered ? "scatter" : "store");
    wt_emit_address(e, parameter, scope->at);
    if (scattered)
        WT_PRINT(e, ", args.stride_%s_%s", wt_index_names[columns], output->name);
    WT_PRINT(e, ", %s%sresults.", fp8 ? wt_types[output->type].name : "", fp8 ? "::from_f32(" : "");
    wt_emit_name(e, parameter);
    WT_PRINT(e, "%s);\n", fp8 ? ")" : "");
}

void wt_emit_epilogue(wt_emitter *e) {
    const wt_spec *spec = e->spec;
    const wt_index *index = e->plan->gemm.index;
    wt_scope scope = {.at = {[WT_BATCH] = "batch"}, .of_tile = true, .indent = "    "};
    scope.at[index[WT_ROWS]] = "row";
    scope.at[index[WT_COLUMNS]] = "column";
    wt_include(e, "epilogue", "dots");
    for (int i = 0; i < spec->parameter_count; i++) {
        const wt_parameter *output = &spec->parameters[i];
        if (!is_tiled(e, i))
            continue;
        wt_scope_add(&scope, spec, output->node);
        wt_include_encoder(e, spec->nodes[output->node].type, result_type(e, output));
        if (!output->reduction && output->dims[output->rank - 1] != index[WT_COLUMNS])
            wt_include(e, "epilogue", "scatter");
    }
    wt_include_scope(e, &scope);

    wt_emit_section(e, "the epilogue");
    emit_inputs(e, &scope, WT_BY_COLUMN);
    emit_inputs(e, &scope, WT_BY_ROW);
    emit_results(e);
    emit_computation(e, &scope);
    WT_PRINT(e,
             "\ntemplate <int N>\nWT_INLINE void store_outputs(const Arguments &args, i64 batch, "
             "i64 row, i64 column,\n                             const Results<N> &results) {\n");
    for (int i = 0; i < spec->parameter_count; i++)
        if (is_tiled(e, i) && !spec->parameters[i].reduction)
            emit_store(e, &scope, i);
    WT_PRINT(e, "}\n");
}
