// Prints the spec's expression as straight-line code, and the loads that feed it.
#include "gen/emit/emit.h"
#include "gen/spec/numbers.h"

static bool varies_with(const wt_emitter *e, const wt_node *node, wt_side side) {
    return node->indices >> e->plan->gemm.index[side] & 1;
}

static const wt_parameter *tensor_of(const wt_emitter *e, const wt_node *node) {
    const wt_parameter *parameter = &e->spec->parameters[node->parameter];
    bool loaded = node->kind == WT_NODE_PARAMETER && parameter->role == WT_INPUT;
    return loaded && !(node->indices >> WT_K & 1) ? parameter : NULL;
}

static bool is_gathered(const wt_emitter *e, const wt_node *node) {
    const wt_parameter *tensor = tensor_of(e, node);
    return tensor && varies_with(e, node, WT_COLUMNS) &&
           tensor->dims[tensor->rank - 1] != e->plan->gemm.index[WT_COLUMNS];
}

static void emit_load(wt_emitter *e, const wt_node *node) {
    const wt_index *index = e->plan->gemm.index;
    const char *at[WT_INDEX_COUNT] = {[WT_BATCH] = "batch"};
    at[index[WT_ROWS]] = "row";
    at[index[WT_COLUMNS]] = "column";
    wt_emit_use(e, &node->use, "    if (", ")\n    ");
    WT_PRINT(e, "    inputs.");
    wt_emit_name(e, node->parameter);
    WT_PRINT(e, " = %s(",
             !varies_with(e, node, WT_COLUMNS) ? "*"
             : is_gathered(e, node)            ? "gather_vector<N>"
                                               : "load_vector<N>");
    wt_emit_address(e, node->parameter, at);
    if (is_gathered(e, node))
        WT_PRINT(e, ", args.stride_%s_%s", wt_index_names[index[WT_COLUMNS]],
                 tensor_of(e, node)->name);
    WT_PRINT(e, ");\n");
}

// Inputs that are the same in every row are loaded once for all of them.
static void emit_inputs(wt_emitter *e, bool by_row) {
    const wt_node *nodes = e->spec->nodes, *end = nodes + e->spec->node_count;
    const char *type = by_row ? "RowInputs" : "ColumnInputs";
    WT_PRINT(e, "\ntemplate <int N>\nstruct %s {\n", type);
    for (const wt_node *node = nodes; node < end; node++) {
        if (!tensor_of(e, node) || varies_with(e, node, WT_ROWS) != by_row)
            continue;
        WT_PRINT(e, varies_with(e, node, WT_COLUMNS) ? "    Vector<%s, N> " : "    %s ",
                 wt_types[tensor_of(e, node)->type].name);
        wt_emit_name(e, node->parameter);
        WT_PRINT(e, ";\n");
    }
    WT_PRINT(e,
             "};\n\ntemplate <int N>\nWT_INLINE %s<N> %s_inputs(const Arguments &args, i64 batch, "
             "%si64 column) {\n    %s<N> inputs = {};\n",
             type, by_row ? "row" : "column", by_row ? "i64 row, " : "", type);
    for (const wt_node *node = nodes; node < end; node++)
        if (tensor_of(e, node) && varies_with(e, node, WT_ROWS) == by_row)
            emit_load(e, node);
    WT_PRINT(e, "    return inputs;\n}\n");
}

static void emit_parameter(wt_emitter *e, const wt_node *node) {
    if (e->spec->parameters[node->parameter].type != node->type)
        WT_PRINT(e, "(%s)", wt_types[node->type].name);
    WT_PRINT(e, "%s.",
             !tensor_of(e, node)             ? "args"
             : varies_with(e, node, WT_ROWS) ? "by_row"
                                             : "by_column");
    wt_emit_name(e, node->parameter);
    WT_PRINT(e, "%s", varies_with(e, node, WT_COLUMNS) ? "[e]" : "");
}

static void emit_value(wt_emitter *e, int number, wt_type as) {
    const wt_node *node = &e->spec->nodes[number];
    if (node->type != as)
        WT_PRINT(e, "(%s)", wt_types[as].name);
    if (node->kind == WT_NODE_NUMBER) {
        bool negative = __builtin_signbit(node->number);
        // The least integer is the negation of a wider one in C++.
        WT_PRINT(e, "%s%s", node->type == WT_I32 && node->number == INT32_MIN ? "(i32)" : "",
                 negative ? "(" : "");
        wt_literal_print(e->out, node->type, node->number);
        WT_PRINT(e, "%s%s", node->type == WT_F32 ? "f" : "", negative ? ")" : "");
    } else if (node->kind == WT_NODE_PARAMETER) {
        emit_parameter(e, node);
    } else if (node->kind == WT_NODE_DOT) {
        WT_PRINT(e, "sum");
    } else {
        WT_PRINT(e, "v%d", number);
    }
}

static void emit_operation(wt_emitter *e, const wt_node *node) {
    static const char symbols[] = {[WT_NODE_NEGATE] = '-',
                                   [WT_NODE_ADD] = '+',
                                   [WT_NODE_SUBTRACT] = '-',
                                   [WT_NODE_MULTIPLY] = '*',
                                   [WT_NODE_DIVIDE] = '/'};
    const char *wrapping = node->type == WT_I32 ? "(u32)" : "";
    if (node->kind == WT_NODE_CALL) {
        WT_PRINT(e, "%s(", wt_functions[node->function].name);
        for (int i = 0; i < node->operand_count; i++) {
            WT_PRINT(e, "%s", i > 0 ? ", " : "");
            emit_value(e, node->operands[i], node->type);
        }
        WT_PRINT(e, ")");
        return;
    }
    if (node->kind == WT_NODE_MULTIPLY && node->type != WT_I32)
        wt_emit_use(e, &(wt_use){1, {node->zeroed_by}}, "", " ? ");
    WT_PRINT(e, "%s%s", node->kind == WT_NODE_NEGATE ? "-" : "", wrapping);
    emit_value(e, node->operands[0], node->type);
    if (node->operand_count > 1) {
        WT_PRINT(e, " %c ", symbols[node->kind]);
        emit_value(e, node->operands[1], node->type);
    }
    if (node->kind == WT_NODE_MULTIPLY && node->type != WT_I32 && node->zeroed_by)
        WT_PRINT(e, " : 0");
}

// f32 holds every value of the narrower types, so from f32 one conversion rounds once.
static bool needs_round_to_odd(wt_type from, wt_type to) {
    return from != WT_F32 && wt_types[to].is_float && wt_types[to].bits < wt_types[WT_F32].bits;
}

static void emit_result(wt_emitter *e, int node) {
    wt_type from = e->spec->nodes[node].type, to = e->plan->gemm.output;
    const wt_type_info *type = &wt_types[to];
    int open = 0;
    WT_PRINT(e, "    return ");
    if (!type->is_float && to != from) {
        long long high = (1LL << (type->bits - type->is_signed)) - 1;
        open += WT_PRINT(e, "saturate<%lld, %lld>(", type->is_signed ? -high - 1 : 0, high) > 0;
    } else if (to == WT_BF16) {
        open += WT_PRINT(e, "to_bf16(") > 0;
    } else if (to != from) {
        WT_PRINT(e, "(%s)", type->name);
    }
    if (needs_round_to_odd(from, to))
        open += WT_PRINT(e, "round_to_odd(") > 0;
    emit_value(e, node, from);
    WT_PRINT(e, "%.*s;\n", open, "))");
}

static void include_functions(wt_emitter *e, wt_type from, wt_type to) {
    wt_include(e, "target", "global");
    for (const wt_node *node = e->spec->nodes; node < e->spec->nodes + e->spec->node_count;
         node++) {
        if (node->kind == WT_NODE_CALL)
            wt_include(e, "epilogue", wt_functions[node->function].name);
        if (is_gathered(e, node))
            wt_include(e, "epilogue", "gather");
    }
    if (!wt_types[to].is_float && to != from)
        wt_include(e, "epilogue", "saturate");
    if (to == WT_BF16)
        wt_include(e, "target", "to_bf16");
    if (needs_round_to_odd(from, to))
        wt_include(e, "epilogue", "round_to_odd");
}

void wt_emit_epilogue(wt_emitter *e) {
    const wt_spec *spec = e->spec;
    int result = spec->parameters[e->plan->gemm.output_parameter].node;
    include_functions(e, spec->nodes[result].type, e->plan->gemm.output);
    wt_emit_section(e, "the epilogue");
    emit_inputs(e, false);
    emit_inputs(e, true);
    WT_PRINT(e,
             "\n// Element e of a vector. Nothing is fused, so every copy of this rounds alike.\n"
             "template <int N>\nWT_INLINE Output epilogue(const Arguments &args, "
             "const ColumnInputs<N> &by_column,\n                          "
             "const RowInputs<N> &by_row, int e, Sum sum) {\n#pragma clang fp contract(off)\n");
    for (int i = 0; i < spec->node_count; i++) {
        if (spec->nodes[i].kind <= WT_NODE_DOT)
            continue;
        WT_PRINT(e, "    const %s v%d = ", wt_types[spec->nodes[i].type].name, i);
        emit_operation(e, &spec->nodes[i]);
        WT_PRINT(e, ";\n");
    }
    emit_result(e, result);
    WT_PRINT(e, "}\n");
}
