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
    int64_t keys[2][6 + WT_MAX_ARITY];
    for (int side = 0; side < 2; side++) {
        const wt_node *node = nodes[side];
        int64_t *key = keys[side];
        memcpy(key++, &node->number, sizeof *key); // its bits, since 0.0 and -0.0 differ
        *key++ = node->kind;
        *key++ = node->type;
        *key++ = node->parameter;
        *key++ = node->function;
        *key++ = node->comparison;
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
        if (node->kind != WT_NODE_WHERE || i > 0)
            integer = integer && spec->nodes[node->operands[i]].type == WT_I32;
        node->indices |= spec->nodes[node->operands[i]].indices;
        node->from_dot |= spec->nodes[node->operands[i]].from_dot;
    }
    if (node->kind == WT_NODE_ATTENTION || node->kind == WT_NODE_LOGSUMEXP) {
        node->indices = wt_attention_indices(build->parser, node->kind);
        node->from_dot = true;
        integer = false;
    }
    node->from_dot |= node->kind == WT_NODE_DOT;
    if (node->kind == WT_NODE_DOT)
        node->indices &= ~WT_BIT(WT_K);
    node->type = integer ? WT_I32 : build->float_type;
    if (node->kind == WT_NODE_CALL && node->type == WT_F64 && !wt_functions[node->function].exact)
        return wt_refuse(build->parser->diagnostic, node->at,
                         "%s is not offered in f64, in which the epilogue of an f64 dot runs; use "
                         "arithmetic, min, max, clamp, abs, relu and where, or f32 operands",
                         wt_functions[node->function].name);
    return true;
}

static bool build_node(builder *build, int draft) {
    wt_parser *parser = build->parser;
    wt_spec *spec = &parser->spec;
    wt_node node = parser->draft[draft].node;
    if (parser->draft[draft].reduction)
        return wt_refuse(parser->diagnostic, node.at,
                         "a reduction stands outermost in an out, or is combined with one input, "
                         "as in old + reduce_sum(x) or max(old, reduce_max(x)); move other "
                         "operations inside it, or to a later kernel");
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
static bool build_value(builder *build, int *root) {
    int depth = 0;
    build->path[depth++] = *root;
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
    *root = build->built[*root];
    return true;
}

// Every output depends on attention, so it comes first, after its parts.
static bool build_attention(builder *build) {
    int nodes[WT_PART_COUNT];
    memcpy(nodes, build->parser->attention.parts, sizeof nodes);
    for (int part = 0; part < WT_PART_COUNT; part++)
        if (nodes[part] >= 0 && !build_value(build, &nodes[part]))
            return false;
    wt_list_attention(build->parser, nodes);
    return true;
}

static bool build_outputs(builder *build) {
    wt_spec *spec = &build->parser->spec;
    bool any = false;
    for (wt_parameter *output = spec->parameters; output < spec->parameters + spec->parameter_count;
         output++) {
        if (output->role != WT_OUTPUT)
            continue;
        any = true;
        if (!build_value(build, &output->node) ||
            (output->combined >= 0 && !build_value(build, &output->combined)))
            return false;
    }
    return any || wt_refuse(build->parser->diagnostic, build->parser->kernel_at,
                            "the kernel '%s' has no output; add one like %s", spec->name,
                            spec->indices & WT_ATTENTION_INDICES
                                ? "out o bf16[batch,sq,h,d] = attention(q, k, v)"
                                : "out d f32[m,n] = dot(a, b)");
}

static wt_type epilogue_type(const wt_parser *parser) {
    return parser->first_operand && parser->first_operand->type == WT_F64 ? WT_F64 : WT_F32;
}

bool wt_build_nodes(wt_parser *parser) {
    size_t count = parser->draft_count + 1;
    int *scratch = malloc(2 * count * sizeof *scratch);
    if (!scratch)
        return wt_out_of_memory(parser->diagnostic);
    memset(scratch, -1, count * sizeof *scratch);
    builder build = {parser, epilogue_type(parser), .built = scratch, .path = scratch + count};
    bool ok = (!parser->attention.at.line || build_attention(&build)) && build_outputs(&build);
    tdestroy(build.tree, wt_keep_key);
    free(scratch);
    return ok;
}
