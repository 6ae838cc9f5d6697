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

static void emit_results(wt_emitter *e, const wt_scope *scope) {
    WT_PRINT(e, "\ntemplate <int N>\nstruct Results {\n");
    for (int i = 0; i < e->spec->parameter_count; i++)
        if (is_tiled(e, i))
            wt_emit_result_field(e, scope, i);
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
    for (int i = 0; i < e->spec->parameter_count; i++)
        if (is_tiled(e, i))
            wt_emit_result(e, scope, i);
    WT_PRINT(e, "}\n");
}

void wt_emit_epilogue(wt_emitter *e) {
    const wt_spec *spec = e->spec;
    const wt_index *index = e->plan->gemm.index;
    wt_scope scope = {.at = {[WT_BATCH] = "batch"},
                      .columns = 1U << index[WT_COLUMNS],
                      .rows = 1U << index[WT_ROWS],
                      .indent = "    "};
    scope.at[index[WT_ROWS]] = "row";
    scope.at[index[WT_COLUMNS]] = "column";
    wt_include(e, "epilogue", "dots");
    for (int i = 0; i < spec->parameter_count; i++) {
        const wt_parameter *output = &spec->parameters[i];
        if (!is_tiled(e, i))
            continue;
        wt_scope_add(&scope, spec, output->node);
        wt_include_output(e, &scope, i);
    }
    wt_include_scope(e, &scope);

    wt_emit_section(e, "the epilogue");
    emit_inputs(e, &scope, WT_BY_COLUMN);
    emit_inputs(e, &scope, WT_BY_ROW);
    emit_results(e, &scope);
    emit_computation(e, &scope);
    WT_PRINT(e,
             "\ntemplate <int N>\nWT_INLINE void store_outputs(const Arguments &args, i64 batch, "
             "i64 row, i64 column,\n                             const Results<N> &results) {\n");
    for (int i = 0; i < spec->parameter_count; i++)
        if (is_tiled(e, i) && !spec->parameters[i].reduction)
            wt_emit_store(e, &scope, i);
    WT_PRINT(e, "}\n");
}
