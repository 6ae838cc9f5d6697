// Checks that indices and types fit together.
#include <string.h>

#include "gen/spec/parser.h"

static bool check_batch_not_last(wt_parser *parser, const wt_parameter *matrix) {
    if (matrix->dims[matrix->rank - 1] != WT_BATCH)
        return true;
    return wt_refuse(parser->diagnostic, matrix->at,
                     "batch cannot be the last index of '%s': the last index is contiguous, and "
                     "kernels move whole runs of one matrix; write [batch,%s,%s] or [%s,batch,%s]",
                     matrix->name, wt_index_names[matrix->dims[0]], wt_index_names[matrix->dims[1]],
                     wt_index_names[matrix->dims[0]], wt_index_names[matrix->dims[1]]);
}

static bool is_matrix_of(const wt_parameter *tensor, wt_index own) {
    return (wt_parameter_indices(tensor) & ~WT_BIT(WT_BATCH)) == (WT_BIT(own) | WT_BIT(WT_K));
}

static bool check_dot_types(wt_parser *parser, const wt_parameter *x, const wt_parameter *y,
                            wt_location at) {
    if (wt_types_pair(x->type, y->type))
        return true;
    wt_choices choices = {0};
    for (int type = 0; type < WT_TYPE_COUNT; type++)
        if (wt_types_pair(x->type, type))
            wt_choices_add(&choices, wt_word(wt_types[type].name));
    return wt_refuse(parser->diagnostic, at,
                     "a dot of %s and %s has no matrix instruction, and no operand is ever "
                     "narrowed; %s pairs with %s",
                     wt_types[x->type].name, wt_types[y->type].name, wt_types[x->type].name,
                     *choices.list ? choices.list : "no type");
}

bool wt_check_dot(wt_parser *parser, const wt_node *dot, const wt_location operands_at[]) {
    const wt_parameter *tensors[2];
    for (int side = 0; side < 2; side++) {
        const wt_node *operand = &parser->draft[dot->operands[side]].node;
        if (operand->kind == WT_NODE_MULTIPLY || operand->kind == WT_NODE_SUBTRACT)
            return wt_refuse(
                parser->diagnostic, operands_at[side],
                "a scale or zero point inside dot is not yet supported; pass two input "
                "tensors and scale the result, as in dot(a, b)*s");
        if (operand->kind != WT_NODE_PARAMETER)
            return wt_refuse(parser->diagnostic, operands_at[side],
                             "an operand of dot must be an input tensor, since it goes straight "
                             "to the matrix unit; compute this value beforehand");
        tensors[side] = &parser->parameters[operand->parameter];
    }
    if (is_matrix_of(tensors[0], WT_N) && is_matrix_of(tensors[1], WT_M))
        return wt_refuse(parser->diagnostic, operands_at[0],
                         "the first operand of dot carries m and the second n; write dot(%s, %s)",
                         tensors[1]->name, tensors[0]->name);
    for (int side = 0; side < 2; side++) {
        wt_index own = side == 0 ? WT_M : WT_N;
        if (!is_matrix_of(tensors[side], own))
            return wt_refuse(parser->diagnostic, operands_at[side],
                             "'%s', the %s operand of dot, needs the indices %s and k in either "
                             "order, and no other but batch",
                             tensors[side]->name, side == 0 ? "first" : "second",
                             wt_index_names[own]);
        if (!check_batch_not_last(parser, tensors[side]))
            return false;
    }
    if (parser->first_dot >= 0 && memcmp(parser->draft[parser->first_dot].node.operands,
                                         dot->operands, sizeof dot->operands) != 0)
        return wt_refuse(parser->diagnostic, dot->at,
                         "a second dot is not yet supported; give each product its own kernel");
    return check_dot_types(parser, tensors[0], tensors[1], dot->at);
}

static bool check_k_stays_in_dot(wt_parser *parser, const wt_node *operand, wt_location at) {
    if (operand->kind != WT_NODE_PARAMETER || !(operand->indices & WT_BIT(WT_K)))
        return true;
    return wt_refuse(parser->diagnostic, at,
                     "'%s' has the index k, so it can only be an operand of dot; other tensors may "
                     "have batch, m and n",
                     parser->parameters[operand->parameter].name);
}

static bool check_output(wt_parser *parser, const wt_parameter *output) {
    unsigned indices = wt_parameter_indices(output);
    if (indices & WT_BIT(WT_K))
        return wt_refuse(parser->diagnostic, output->at,
                         "the output '%s' cannot have the index k, which dot sums over; write "
                         "[m,n] or [n,m]",
                         output->name);
    // An unused input counts too: its batch would have several workgroups store the same elements.
    unsigned missing = parser->spec.indices & ~WT_BIT(WT_K) & ~indices;
    if (missing)
        return wt_refuse(parser->diagnostic, output->at,
                         "the output '%s' lacks the index %s, which an input has; add it, as in %s",
                         output->name, wt_index_names[__builtin_ctz(missing)],
                         parser->spec.indices & WT_BIT(WT_BATCH) ? "[batch,m,n]" : "[m,n]");
    return check_batch_not_last(parser, output);
}

bool wt_check_shapes(wt_parser *parser) {
    wt_spec *spec = &parser->spec;
    for (const wt_node *node = spec->nodes; node < spec->nodes + spec->node_count; node++)
        for (int i = 0; i < node->operand_count && node->kind != WT_NODE_DOT; i++)
            if (!check_k_stays_in_dot(parser, &spec->nodes[node->operands[i]], node->at))
                return false;
    for (int i = 0; i < spec->parameter_count; i++)
        spec->indices |= wt_parameter_indices(&spec->parameters[i]);
    for (int i = 0; i < spec->parameter_count; i++)
        if (spec->parameters[i].role == WT_OUTPUT && !check_output(parser, &spec->parameters[i]))
            return false;
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        if (parser->sized_at[index].line && !(spec->indices & WT_BIT(index)))
            return wt_refuse(parser->diagnostic, parser->sized_at[index],
                             "no tensor has the index %s; add it to one, or drop this size",
                             wt_index_names[index]);
    return true;
}
