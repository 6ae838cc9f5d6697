// Prints how an output's value is rounded and stored.
#include "gen/emit/values.h"

// What is reduced keeps its type.
static wt_type result_type(const wt_emitter *e, const wt_parameter *output) {
    return output->reduction ? e->spec->nodes[output->node].type : output->type;
}

static bool is_scattered(const wt_scope *scope, const wt_parameter *output) {
    return scope->columns && !output->reduction &&
           1U << output->dims[output->rank - 1] != scope->columns;
}

void wt_include_output(wt_emitter *e, const wt_scope *scope, int number) {
    const wt_parameter *output = &e->spec->parameters[number];
    wt_include(e, "target", "global");
    wt_include_encoder(e, e->spec->nodes[output->node].type, result_type(e, output));
    if (is_scattered(scope, output))
        wt_include(e, "epilogue", "scatter");
}

void wt_emit_result_field(wt_emitter *e, const wt_scope *scope, int number) {
    wt_type type = result_type(e, &e->spec->parameters[number]);
    WT_PRINT(e, "%sVector<%s, N> ", scope->indent, wt_types[wt_is_fp8(type) ? WT_F32 : type].name);
    wt_emit_name(e, number);
    WT_PRINT(e, ";\n");
}

void wt_emit_result(wt_emitter *e, const wt_scope *scope, int number) {
    const wt_parameter *output = &e->spec->parameters[number];
    wt_type from = e->spec->nodes[output->node].type;
    wt_wrapper encoder = wt_encoder(from, result_type(e, output));
    WT_PRINT(e, "%sresults.", scope->indent);
    wt_emit_name(e, number);
    WT_PRINT(e, "[e] = %s", encoder.before);
    wt_emit_value(e, scope, output->node, from);
    WT_PRINT(e, "%s;\n", encoder.after);
}

void wt_emit_store(wt_emitter *e, const wt_scope *scope, int number) {
    const wt_parameter *output = &e->spec->parameters[number];
    bool scattered = is_scattered(scope, output), fp8 = wt_is_fp8(output->type);
    WT_PRINT(e, "%s%s_vector<N>(", scope->indent, scattered ? "scatter" : "store");
    wt_emit_address(e, number, scope->at);
    if (scattered)
        WT_PRINT(e, ", args.stride_%s_%s", wt_index_names[wt_log2((int)scope->columns)],
                 output->name);
    WT_PRINT(e, ", %s%sresults.", fp8 ? wt_types[output->type].name : "", fp8 ? "::from_f32(" : "");
    wt_emit_name(e, number);
    WT_PRINT(e, "%s);\n", fp8 ? ")" : "");
}
