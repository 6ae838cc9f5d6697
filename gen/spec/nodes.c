// Turns draft nodes into a spec's: typed, each distinct value once, and in an order that depends
// only on what the outputs compute.
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "gen/spec/parser.h"

typedef struct {
    wt_parser *parser;
    wt_type float_type; // of the epilogue
    void *tree;         // of the nodes so far
    int *built;         // for each draft node, its node, or -1
    int *path;          // the draft nodes that wait for an operand
} builder;

static int compare_nodes(const void *left, const void *right) {
    const wt_node *nodes[2] = {left, right};
    int64_t keys[2][5 + WT_MAX_ARITY];
    for (int side = 0; side < 2; side++) {
        const wt_node *node = nodes[side];
        int64_t *key = keys[side];
        memcpy(key++, &node->number, sizeof *key); // its bits, since 0.0 and -0.0 differ
        *key++ = node->kind;
        *key++ = node->type;
        *key++ = node->parameter;
        *key++ = node->function;
        for (int i = 0; i < WT_MAX_ARITY; i++)
            *key++ = node->operands[i];
    }
    return memcmp(keys[0], keys[1], sizeof keys[0]);
}

static bool keeps_integers(const wt_node *node) {
    return node->kind == WT_NODE_CALL ? wt_functions[node->function].exact
                                      : node->kind != WT_NODE_DIVIDE;
}

static bool type_number(const builder *build, const wt_literal *literal, wt_node *node) {
    if (literal->is_integer) {
        node->type = WT_I32;
        node->number = (int32_t)literal->as_f64;
        return true;
    }
    node->type = build->float_type;
    node->number = node->type == WT_F64 ? literal->as_f64 : literal->as_f32;
    if (isinf(node->number))
        return wt_refuse(build->parser->diagnostic, node->at,
                         "this number is too large for %s, in which the epilogue runs; the largest "
                         "is about %s",
                         wt_types[node->type].name, node->type == WT_F64 ? "1.79e308" : "3.4e38");
    return true;
}

static bool type_node(const builder *build, const wt_draft_node *draft, wt_node *node) {
    const wt_spec *spec = &build->parser->spec;
    if (node->kind == WT_NODE_NUMBER)
        return type_number(build, &draft->literal, node);
    bool integer = keeps_integers(node);
    if (node->kind == WT_NODE_PARAMETER) {
        const wt_parameter *parameter = &spec->parameters[node->parameter];
        integer = !wt_types[parameter->type].is_float;
        node->indices = wt_parameter_indices(parameter);
    }
    for (int i = 0; i < node->operand_count; i++) {
        node->operands[i] = build->built[node->operands[i]];
        integer = integer && spec->nodes[node->operands[i]].type == WT_I32;
        node->indices |= spec->nodes[node->operands[i]].indices;
        node->from_dot |= spec->nodes[node->operands[i]].from_dot;
    }
    node->from_dot |= node->kind == WT_NODE_DOT;
    if (node->kind == WT_NODE_DOT)
        node->indices &= ~WT_BIT(WT_K);
    node->type = integer ? WT_I32 : build->float_type;
    if (node->kind == WT_NODE_CALL && node->type == WT_F64 && !wt_functions[node->function].exact)
        return wt_refuse(build->parser->diagnostic, node->at,
                         "%s is not offered in f64, in which the epilogue of an f64 dot runs; use "
                         "arithmetic and relu, or f32 operands",
                         wt_functions[node->function].name);
    return true;
}

static bool build_node(builder *build, int draft) {
    wt_parser *parser = build->parser;
    wt_spec *spec = &parser->spec;
    wt_node node = parser->draft[draft].node;
    if (!type_node(build, &parser->draft[draft], &node))
        return false;
    wt_node **found = tfind(&node, &build->tree, compare_nodes);
    if (!found) {
        if (spec->node_count == WT_MAX_NODES)
            return wt_refuse(parser->diagnostic, node.at,
                             "a kernel may compute at most %d distinct values; simplify it",
                             WT_MAX_NODES);
        spec->nodes[spec->node_count] = node;
        found = tsearch(&spec->nodes[spec->node_count++], &build->tree, compare_nodes);
        if (!found)
            return wt_out_of_memory(parser->diagnostic);
    }
    build->built[draft] = (int)(*found - spec->nodes);
    return true;
}

// Depth first, but without recursion: a chain of lets is as deep as it is long.
static bool build_value(builder *build, int root) {
    int depth = 0;
    build->path[depth++] = root;
    while (depth > 0) {
        const wt_node *node = &build->parser->draft[build->path[depth - 1]].node;
        int next = 0;
        while (next < node->operand_count && build->built[node->operands[next]] >= 0)
            next++;
        if (next < node->operand_count)
            build->path[depth++] = node->operands[next];
        else if (!build_node(build, build->path[--depth]))
            return false;
    }
    return true;
}

static bool build_outputs(builder *build) {
    wt_spec *spec = &build->parser->spec;
    const wt_parameter *last = NULL;
    for (wt_parameter *output = spec->parameters; output < spec->parameters + spec->parameter_count;
         output++) {
        if (output->role != WT_OUTPUT)
            continue;
        if (!build_value(build, output->node))
            return false;
        output->node = build->built[output->node];
        last = output;
    }
    if (!last)
        return wt_refuse(build->parser->diagnostic, build->parser->kernel_at,
                         "the kernel '%s' has no output; add one like out d f32[m,n] = dot(a, b)",
                         spec->name);
    for (int i = 0; i < spec->node_count; i++) {
        if (spec->nodes[i].kind != WT_NODE_DOT)
            continue;
        wt_dot *dot = &spec->dots[spec->dot_count++];
        dot->node = i;
        for (int side = 0; side < 2; side++)
            dot->operands[side] = (wt_dot_operand){
                spec->nodes[spec->nodes[i].operands[side]].parameter, -1, -1, false};
        return true;
    }
    return wt_refuse(build->parser->diagnostic, last->at,
                     "'%s' uses no dot; a kernel is built around one product, such as dot(a, b)",
                     last->name);
}

static wt_type epilogue_type(const wt_parser *parser) {
    if (parser->first_dot < 0)
        return WT_F32;
    int operand = parser->draft[parser->first_dot].node.operands[0];
    wt_type type = parser->parameters[parser->draft[operand].node.parameter].type;
    return type == WT_F64 ? WT_F64 : WT_F32;
}

bool wt_build_nodes(wt_parser *parser) {
    size_t count = parser->draft_count + 1;
    int *scratch = malloc(2 * count * sizeof *scratch);
    if (!scratch)
        return wt_out_of_memory(parser->diagnostic);
    memset(scratch, -1, count * sizeof *scratch);
    builder build = {parser, epilogue_type(parser), .built = scratch, .path = scratch + count};
    bool ok = build_outputs(&build);
    tdestroy(build.tree, wt_keep_key);
    free(scratch);
    return ok;
}
