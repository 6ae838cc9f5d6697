// Prints a struct for each output that goes through the workspace, and the lists of them.
#include "gen/gemm/reductions.h"

#include "gen/emit/values.h"

#define POSITION "const Arguments &args, i64 batch, i64 row, i64 column"

static const char *const axis_names[WT_AXIS_COUNT] = {"batch", "row", "column"};

static wt_scope scope_of(const wt_emitter *e, const wt_reducer *reducer, int node) {
    wt_scope scope = {.indent = "        "};
    for (int axis = 0; axis < WT_AXIS_COUNT; axis++)
        if (reducer->indices[axis] != WT_INDEX_COUNT)
            scope.at[reducer->indices[axis]] = axis_names[axis];
    if (node >= 0)
        wt_scope_add(&scope, e->spec, node);
    return scope;
}

// An axis that is reduced has fewer partial results than elements, so sizes come from the spec's.
static void emit_side_value(wt_emitter *e, const wt_reducer *reducer) {
    const wt_parameter *output = &e->spec->parameters[reducer->output];
    wt_scope scope = scope_of(e, reducer, output->node);
    WT_PRINT(e, WT_MEMBER "Position sizes(const Arguments &args) { return {args.batches_of_%s",
             output->name);
    for (int axis = WT_ROW_AXIS; axis < WT_AXIS_COUNT; axis++) {
        bool present = reducer->indices[axis] != WT_INDEX_COUNT;
        WT_PRINT(e, ", %s%s", present ? "args." : "1",
                 present ? wt_index_names[reducer->indices[axis]] : "");
    }
    WT_PRINT(e, "}; }\n" WT_MEMBER "Value value(" POSITION ") {\n#pragma clang fp contract(off)\n");
    wt_emit_inputs(e, &scope);
    wt_emit_operations(e, &scope);
    WT_PRINT(e, "        return ");
    wt_emit_value(e, &scope, output->node, reducer->type);
    WT_PRINT(e, ";\n    }\n");
}

// The maximum of no integers is -inf, which only a float can hold.
static wt_type stored_from(const wt_emitter *e, const wt_parameter *output) {
    wt_type type = wt_output_value_type(e->spec, output);
    bool may_be_infinite = output->reduction == WT_REDUCE_MAX && output->combined < 0;
    return type == WT_I32 && may_be_infinite && wt_types[output->type].is_float ? WT_F64 : type;
}

static void emit_store(wt_emitter *e, const wt_reducer *reducer) {
    const wt_parameter *output = &e->spec->parameters[reducer->output];
    wt_scope scope = scope_of(e, reducer, output->combined);
    wt_type type = stored_from(e, output);
    const char *name = wt_types[type].name;
    bool maximum = output->reduction == WT_REDUCE_MAX, fp8 = wt_is_fp8(output->type);
    WT_PRINT(e, WT_MEMBER "void store(" POSITION ", Value total, bool of_none) {\n");
    WT_PRINT(e, "        %s result = %s(%s)total;\n", name,
             maximum && type != reducer->type ? "of_none ? -__builtin_inff() : " : "", name);
    if (output->combined >= 0) {
        wt_emit_inputs(e, &scope);
        WT_PRINT(e, "        result = %s<%s>::combine(", maximum ? "Maximising" : "Adding", name);
        wt_emit_value(e, &scope, output->combined, type);
        WT_PRINT(e, ", result);\n");
    }
    wt_wrapper encoder = wt_encoder(type, output->type);
    WT_PRINT(e, "        *(");
    wt_emit_address(e, reducer->output, scope.at);
    WT_PRINT(e, ") = %s%s%sresult%s%s;\n    }\n", fp8 ? wt_types[output->type].name : "",
             fp8 ? "::from_f32<1>(" : "", encoder.before, encoder.after, fp8 ? ")[0]" : "");
}

static void emit_reducer(wt_emitter *e, const wt_reducer *reducer, int tiled_before) {
    const wt_parameter *output = &e->spec->parameters[reducer->output];
    const char *name = output->name;
    WT_PRINT(e, "\nstruct Reduced_%s : %s<%s> {\n", name,
             output->reduction == WT_REDUCE_MAX ? "Maximising" : "Adding",
             wt_types[reducer->type].name);
    WT_PRINT(e,
             "    static constexpr bool KEEPS_BATCH = %s, KEEPS_ROWS = %s, KEEPS_COLUMNS = %s;\n",
             WT_BOOL(reducer->keeps[WT_BATCH_AXIS]), WT_BOOL(reducer->keeps[WT_ROW_AXIS]),
             WT_BOOL(reducer->keeps[WT_COLUMN_AXIS]));
    WT_PRINT(e, "    static constexpr int WAVE_OUTPUTS = %d", reducer->wave_outputs);
    WT_PRINT(e, reducer->tiled ? ", NUMBER = %d;\n\n" : ";\n\n", tiled_before);
    WT_PRINT(e,
             WT_MEMBER
             "PartialResults<Reduced_%s, Value> partials(const Arguments &args) {\n"
             "        return {(Value *)(args.workspace + args.partials_of_%s),\n"
             "                {args.batches_of_%s, args.rows_of_%s, args.columns_of_%s}};\n"
             "    }\n",
             name, name, name, name, name);
    if (reducer->tiled)
        WT_PRINT(e,
                 "    template <int N>\n" WT_MEMBER
                 "Vector<Value, N> of(const Results<N> &results) { return results.out_%s; }\n",
                 name);
    else
        emit_side_value(e, reducer);
    emit_store(e, reducer);
    WT_PRINT(e, "};\n");
}

static void include_parts(wt_emitter *e, const wt_reducer *reducer) {
    const wt_parameter *output = &e->spec->parameters[reducer->output];
    wt_scope scope = scope_of(e, reducer, output->combined);
    wt_scope_add(&scope, e->spec, output->node);
    wt_include_scope(e, &scope);
    wt_include_encoder(e, stored_from(e, output), output->type);
    wt_include(e, reducer->tiled ? "epilogue" : "kernel",
               reducer->tiled ? "tallies" : "side_outputs");
}

static void emit_numbers(wt_emitter *e) {
    const wt_plan *plan = e->plan;
    bool streaming = plan->tiling.pipeline == WT_STREAMING;
    wt_emit_section(e, "how reductions are shared out");
    WT_PRINT(e, "\n");
    if (plan->gemm.tiled_reductions > 0)
        WT_PRINT(e,
                 "constexpr int WAVES_DOWN = %d, WAVES_ACROSS = %d;\n"
                 "constexpr int WAVE_ROWS = %d, WAVE_COLUMNS = %d; // from one to the next\n",
                 wt_reducing_waves(plan, WT_ROWS), wt_reducing_waves(plan, WT_COLUMNS),
                 streaming ? plan->tiling.tile[WT_ROWS] : plan->operands[WT_ROWS].group_lines,
                 plan->operands[WT_COLUMNS].group_lines);
    if (plan->gemm.reductions > plan->gemm.tiled_reductions)
        WT_PRINT(e, "constexpr int SIDE_STEPS = %d;\n", WT_SIDE_STEPS);
}

// A function that takes one step of all reducers, or of those that are not tiled.
static void emit_step(wt_emitter *e, const char *step, const wt_reducer *reducers, bool all) {
    WT_PRINT(e, "\nWT_INLINE void %s_reductions(const Arguments &args) {\n", step);
    for (int i = 0; i < e->plan->gemm.reductions; i++)
        if (all || !reducers[i].tiled)
            WT_PRINT(e, "    %s_reduction<Reduced_%s>(args);\n", step,
                     e->spec->parameters[reducers[i].output].name);
    WT_PRINT(e, "}\n");
}

void wt_emit_reductions(wt_emitter *e) {
    wt_reducer reducers[WT_MAX_REDUCTIONS];
    int count = wt_gemm_reducers(e->spec, &e->plan->gemm, reducers), tiled = 0;
    emit_numbers(e);
    for (int i = 0; i < count; i++)
        include_parts(e, &reducers[i]);
    wt_include(e, "kernel", "finish_reductions");
    wt_emit_section(e, "reductions");
    for (int i = 0; i < count; i++) {
        emit_reducer(e, &reducers[i], tiled);
        tiled += reducers[i].tiled;
    }
    for (int i = 0, listed = 0; i < count; i++)
        if (reducers[i].tiled)
            WT_PRINT(e, "%sReduced_%s", listed++ ? ", " : "\nusing Tallies = TalliesOf<",
                     e->spec->parameters[reducers[i].output].name);
    WT_PRINT(e, "%s", tiled > 0 ? ">;\n" : "");
    if (tiled < count)
        emit_step(e, "start", reducers, false);
    emit_step(e, "finish", reducers, true);
}
