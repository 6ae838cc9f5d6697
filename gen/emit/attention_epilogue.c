// Prints what attention computes from its result, and stores.
#include "gen/emit/values.h"

// Whether this is an output that has the value index, or else one that lacks it.
static bool is_output(const wt_emitter *e, int parameter, unsigned columns) {
    const wt_parameter *output = &e->spec->parameters[parameter];
    return output->role == WT_OUTPUT &&
           (wt_parameter_indices(output) & 1U << e->spec->attention.value_index) == columns;
}

static wt_scope scope_of(const wt_emitter *e, unsigned columns) {
    wt_scope scope = {
        .at = {[WT_BATCH] = "query.batch", [WT_H] = "query.head", [WT_SQ] = "query.position"},
        .columns = columns,
        .indent = "    "};
    scope.at[e->spec->attention.value_index] = "column";
    for (int i = 0; i < e->spec->parameter_count; i++)
        if (is_output(e, i, columns))
            wt_scope_add(&scope, e->spec, e->spec->parameters[i].node);
    return scope;
}

static void for_outputs(wt_emitter *e, const wt_scope *scope,
                        void (*emit)(wt_emitter *, const wt_scope *, int)) {
    for (int i = 0; i < e->spec->parameter_count; i++)
        if (is_output(e, i, scope->columns))
            emit(e, scope, i);
}

static void emit_body(wt_emitter *e, const wt_scope *scope) {
    wt_scope inner = *scope;
    inner.indent = "        ";
    bool any = false;
    for (int i = 0; i < e->spec->parameter_count; i++)
        any |= is_output(e, i, scope->columns);
    if (!any)
        return;
    WT_PRINT(e, "\n#pragma clang fp contract(off)\n");
    wt_emit_inputs(e, scope);
    WT_PRINT(e, "    struct {\n");
    for_outputs(e, &inner, wt_emit_result_field);
    WT_PRINT(e, "    } results;\n    WT_UNROLL\n    for (int e = 0; e < N; e++) {\n");
    wt_emit_operations(e, &inner);
    for_outputs(e, &inner, wt_emit_result);
    WT_PRINT(e, "    }\n");
    for_outputs(e, scope, wt_emit_store);
}

void wt_emit_attention_epilogue(wt_emitter *e) {
    wt_scope scopes[] = {scope_of(e, 1U << e->spec->attention.value_index), scope_of(e, 0)};
    for (const wt_scope *scope = scopes; scope < scopes + WT_COUNT_OF(scopes); scope++) {
        wt_include_scope(e, scope);
        for_outputs(e, scope, wt_include_output);
    }
    wt_emit_section(e, "the epilogue");
    WT_PRINT(
        e, "\ntemplate <int N>\nWT_INLINE void store_outputs(const Arguments &args, Query query, "
           "int column,\n                             Vector<f32, N> attention, f32 logsumexp) {");
    emit_body(e, &scopes[0]);
    WT_PRINT(
        e, "}\n\n// Those that have one element for a query.\ntemplate <int N = 1>\n"
           "WT_INLINE void store_row_outputs(const Arguments &args, Query query, f32 logsumexp) {");
    emit_body(e, &scopes[1]);
    WT_PRINT(e, "}\n");
}
