#include "gen/emit/values.h"

#include <string.h>

#include "gen/spec/numbers.h"

void wt_scope_add(wt_scope *scope, const wt_spec *spec, int node) {
    scope->needs[node] = true;
    for (int i = node; i >= 0; i--)
        for (int j = 0; j < spec->nodes[i].operand_count; j++)
            scope->needs[spec->nodes[i].operands[j]] |=
                scope->needs[i] && spec->nodes[i].kind != WT_NODE_DOT;
}

static const wt_parameter *tensor_of(const wt_emitter *e, const wt_node *node) {
    const wt_parameter *parameter = &e->spec->parameters[node->parameter];
    return node->kind == WT_NODE_PARAMETER && parameter->role == WT_INPUT ? parameter : NULL;
}

void wt_include_scope(wt_emitter *e, const wt_scope *scope) {
    for (int i = 0; i < e->spec->node_count; i++) {
        const wt_node *node = &e->spec->nodes[i];
        if (scope->needs[i] && node->kind == WT_NODE_CALL)
            wt_include(e, "epilogue", wt_functions[node->function].name);
        if (scope->needs[i] && tensor_of(e, node))
            wt_emit_type(e, tensor_of(e, node)->type);
    }
}

// Inputs

static bool is_vector(const wt_scope *scope, const wt_node *node) {
    return node->indices & scope->columns;
}

static wt_holder holder_of(const wt_scope *scope, const wt_node *node) {
    if (!scope->rows)
        return WT_INPUTS;
    return node->indices & scope->rows ? WT_BY_ROW : WT_BY_COLUMN;
}

static bool is_held(const wt_emitter *e, const wt_scope *scope, int number, wt_holder holder) {
    const wt_node *node = &e->spec->nodes[number];
    return scope->needs[number] && tensor_of(e, node) && holder_of(scope, node) == holder;
}

void wt_emit_fields(wt_emitter *e, const wt_scope *scope, wt_holder holder) {
    for (int i = 0; i < e->spec->node_count; i++) {
        const wt_node *node = &e->spec->nodes[i];
        if (!is_held(e, scope, i, holder))
            continue;
        wt_type type = tensor_of(e, node)->type;
        bool vector = is_vector(scope, node), packed = wt_types[type].bits < 8;
        if (packed)
            WT_PRINT(e, "%sPacked<%d> ", scope->indent, wt_types[type].bits);
        else
            WT_PRINT(e, vector ? "%sVector<%s, N> " : "%s%s ", scope->indent,
                     wt_storage_name(type));
        wt_emit_name(e, node->parameter);
        WT_PRINT(e, "%s;\n", vector && packed ? "[N]" : "");
    }
}

static void emit_element(wt_emitter *e, int parameter, const char *const at[WT_INDEX_COUNT]) {
    const wt_parameter *tensor = &e->spec->parameters[parameter];
    int bits = wt_types[tensor->type].bits, last = tensor->rank - 1;
    WT_PRINT(e, bits < 8 ? "Packed<%d>::at(" : "*(", bits);
    wt_emit_address(e, parameter, at);
    if (bits < 8) {
        WT_PRINT(e, "%s", last < 0 ? ", 0" : ", ");
        if (last >= 0)
            wt_emit_position(e, tensor, last, at[tensor->dims[last]]);
    }
    WT_PRINT(e, ")");
}

static void emit_load(wt_emitter *e, const wt_scope *scope, const wt_node *node) {
    const wt_parameter *tensor = tensor_of(e, node);
    wt_index columns = wt_log2((int)scope->columns | 1);
    bool vector = is_vector(scope, node);
    bool gathered =
        vector && (tensor->dims[tensor->rank - 1] != columns ||
                   tensor->groups[tensor->rank - 1] > 1 || wt_types[tensor->type].bits < 8);
    const char *at[WT_INDEX_COUNT];
    memcpy((void *)at, (const void *)scope->at, sizeof at);
    WT_PRINT(e, "%s", scope->indent);
    if (gathered) {
        WT_PRINT(e, "WT_UNROLL\n%sfor (int e = 0; e < N; e++)\n%s    ", scope->indent,
                 scope->indent);
        at[columns] = "(column + e)";
    }
    if (wt_emit_use(e, &node->use, "if (", ")\n"))
        WT_PRINT(e, "%s%s", scope->indent, gathered ? "        " : "    ");
    WT_PRINT(e, "inputs.");
    wt_emit_name(e, node->parameter);
    WT_PRINT(e, "%s = ", gathered ? "[e]" : "");
    if (vector && !gathered) {
        WT_PRINT(e, "load_vector<N>(");
        wt_emit_address(e, node->parameter, at);
        WT_PRINT(e, ")");
    } else {
        emit_element(e, node->parameter, at);
    }
    WT_PRINT(e, ";\n");
}

void wt_emit_loads(wt_emitter *e, const wt_scope *scope, wt_holder holder) {
    for (int i = 0; i < e->spec->node_count; i++)
        if (is_held(e, scope, i, holder))
            emit_load(e, scope, &e->spec->nodes[i]);
}

void wt_emit_inputs(wt_emitter *e, const wt_scope *scope) {
    bool any = false;
    for (int i = 0; i < e->spec->node_count; i++)
        any |= is_held(e, scope, i, WT_INPUTS);
    if (!any)
        return;
    char deeper[32];
    wt_scope fields = *scope;
    snprintf(deeper, sizeof deeper, "%s    ", scope->indent);
    fields.indent = deeper;
    WT_PRINT(e, "%sstruct {\n", scope->indent);
    wt_emit_fields(e, &fields, WT_INPUTS);
    WT_PRINT(e, "%s} inputs = {};\n", scope->indent);
    wt_emit_loads(e, scope, WT_INPUTS);
}

// Operations

static void emit_parameter(wt_emitter *e, const wt_scope *scope, const wt_node *node) {
    static const char *const holders[] = {"inputs", "by_column", "by_row"};
    wt_type type = e->spec->parameters[node->parameter].type;
    wt_wrapper decoder = wt_decoder(type);
    if (type != node->type && (!decoder.before[0] || node->type != WT_F32))
        WT_PRINT(e, "(%s)", wt_types[node->type].name);
    WT_PRINT(e, "%s%s.", decoder.before,
             tensor_of(e, node) ? holders[holder_of(scope, node)] : "args");
    wt_emit_name(e, node->parameter);
    WT_PRINT(e, "%s%s", is_vector(scope, node) ? "[e]" : "", decoder.after);
}

static void emit_number(wt_emitter *e, const wt_node *node) {
    bool negative = __builtin_signbit(node->number);
    // The least integer is the negation of a wider one in C++.
    WT_PRINT(e, "%s%s", node->type == WT_I32 && node->number == INT32_MIN ? "(i32)" : "",
             negative ? "(" : "");
    wt_literal_print(e->out, node->type, node->number);
    WT_PRINT(e, "%s%s", node->type == WT_F32 ? "f" : "", negative ? ")" : "");
}

void wt_emit_value(wt_emitter *e, const wt_scope *scope, int number, wt_type as) {
    const wt_node *node = &e->spec->nodes[number];
    if (node->type != as)
        WT_PRINT(e, "(%s)", wt_types[as].name);
    if (node->kind == WT_NODE_NUMBER)
        emit_number(e, node);
    else if (node->kind == WT_NODE_PARAMETER)
        emit_parameter(e, scope, node);
    else
        WT_PRINT(e, "v%d", number);
}

// Prints operands from `first` on, with something between them.
static void emit_operands(wt_emitter *e, const wt_scope *scope, const wt_node *node, int first,
                          const char *between) {
    for (int i = first; i < node->operand_count; i++) {
        if (i > first)
            WT_PRINT(e, between[0] == ',' ? "%s " : " %s ", between);
        wt_emit_value(e, scope, node->operands[i], node->type);
    }
}

static void emit_arithmetic(wt_emitter *e, const wt_scope *scope, const wt_node *node) {
    static const char *const symbols[] = {[WT_NODE_NEGATE] = "",
                                          [WT_NODE_ADD] = "+",
                                          [WT_NODE_SUBTRACT] = "-",
                                          [WT_NODE_MULTIPLY] = "*",
                                          [WT_NODE_DIVIDE] = "/"};
    bool guarded = node->kind == WT_NODE_MULTIPLY && node->type != WT_I32 &&
                   wt_emit_use(e, &(wt_use){1, {node->zeroed_by}}, "", " ? ");
    WT_PRINT(e, "%s%s", node->kind == WT_NODE_NEGATE ? "-" : "",
             node->type == WT_I32 ? "(u32)" : "");
    emit_operands(e, scope, node, 0, symbols[node->kind]);
    WT_PRINT(e, "%s", guarded ? " : 0" : "");
}

static void emit_operation(wt_emitter *e, const wt_scope *scope, int number) {
    const wt_node *node = &e->spec->nodes[number];
    switch (node->kind) {
    case WT_NODE_DOT:
        WT_PRINT(e, "dots.of[%d][e]", e->spec->dots[0].node != number);
        if (e->plan->gemm.exponent)
            WT_PRINT(e, " * %d /* for the recoding */", 1 << e->plan->gemm.exponent);
        return;
    case WT_NODE_ATTENTION:
        WT_PRINT(e, "attention[e]");
        return;
    case WT_NODE_LOGSUMEXP:
        WT_PRINT(e, "logsumexp");
        return;
    case WT_NODE_CALL:
        WT_PRINT(e, "%s(", wt_functions[node->function].name);
        emit_operands(e, scope, node, 0, ",");
        WT_PRINT(e, ")");
        return;
    case WT_NODE_COMPARE:
        emit_operands(e, scope, node, 0, wt_comparison_names[node->comparison]);
        return;
    case WT_NODE_WHERE:
        WT_PRINT(e, "v%d ? ", node->operands[0]);
        emit_operands(e, scope, node, 1, ":");
        return;
    default:
        emit_arithmetic(e, scope, node);
    }
}

void wt_emit_operations(wt_emitter *e, const wt_scope *scope) {
    for (int i = 0; i < e->spec->node_count; i++) {
        const wt_node *node = &e->spec->nodes[i];
        if (!scope->needs[i] || node->kind < WT_NODE_DOT)
            continue;
        WT_PRINT(e, "%sconst %s v%d = ", scope->indent,
                 node->kind == WT_NODE_COMPARE ? "bool" : wt_types[node->type].name, i);
        emit_operation(e, scope, i);
        WT_PRINT(e, ";\n");
    }
}
