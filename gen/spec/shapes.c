// Checks that the indices of each output fit those of its expression.
#include "gen/spec/parser.h"

static bool is_needed_by(const wt_spec *spec, const wt_node *node, const wt_parameter *output) {
    return node->outputs >> (output - spec->parameters) & 1;
}

// Follows k from the output to a tensor, and blames the operation that reads it.
static bool refuse_k(wt_parser *parser, const wt_parameter *output) {
    const wt_spec *spec = &parser->spec;
    const wt_node *node = &spec->nodes[output->node];
    wt_location at = output->at;
    while (node->kind != WT_NODE_PARAMETER) {
        const int *operand = node->operands;
        while (!(spec->nodes[*operand].indices & WT_BIT(WT_K)))
            operand++;
        at = node->at;
        node = &spec->nodes[*operand];
    }
    return wt_refuse(parser->diagnostic, at,
                     "'%s' has the index k, so it can stand only inside dot, or in a reduction of "
                     "one operand that has no dot in it, such as reduce_sum(b)",
                     spec->parameters[node->parameter].name);
}

// Whether the output reduces an operand of a dot, and nothing with an index that this one lacks.
static bool reduces_one_operand(const wt_spec *spec, const wt_parameter *output) {
    for (const wt_node *node = spec->nodes; node < spec->nodes + spec->node_count; node++) {
        if (node->kind != WT_NODE_PARAMETER || !is_needed_by(spec, node, output) ||
            node->indices != spec->nodes[output->node].indices)
            continue;
        for (const wt_dot *dot = spec->dots; dot < spec->dots + spec->dot_count; dot++)
            if (dot->operands[0].tensor == node->parameter ||
                dot->operands[1].tensor == node->parameter)
                return true;
    }
    return false;
}

static bool check_k(wt_parser *parser, const wt_parameter *output) {
    const wt_node *value = &parser->nodes[output->node];
    if (!(value->indices & WT_BIT(WT_K)))
        return !(wt_parameter_indices(output) & WT_BIT(WT_K)) ||
               wt_refuse(parser->diagnostic, output->at,
                         "the output '%s' cannot have the index k, which dot sums over; only a "
                         "reduction of an operand may keep it",
                         output->name);
    if (!output->reduction || value->from_dot)
        return refuse_k(parser, output);
    return reduces_one_operand(&parser->spec, output) ||
           wt_refuse(parser->diagnostic, output->at,
                     "'%s' reduces a value with k, which must be made from one operand of dot and "
                     "have no index that this operand lacks, as in reduce_sum(b) or "
                     "reduce_max(abs(a*sa))",
                     output->name);
}

static bool check_kept_indices(wt_parser *parser, const wt_parameter *output) {
    unsigned kept = wt_parameter_indices(output);
    unsigned missing = parser->nodes[output->node].indices & ~kept;
    if (missing && !output->reduction)
        return wt_refuse(parser->diagnostic, output->at,
                         "the output '%s' lacks the index %s, which its value has; add it, or "
                         "remove it with reduce_sum or reduce_max",
                         output->name, wt_first_index(missing));
    if (output->combined < 0)
        return true;
    const wt_node *combined = &parser->nodes[output->combined];
    missing = combined->indices & ~kept;
    return !missing ||
           wt_refuse(parser->diagnostic, output->at,
                     "the output '%s' lacks the index %s of '%s', which is combined with it after "
                     "the reduction; add the index, or move '%s' inside the reduction",
                     output->name, wt_first_index(missing),
                     parser->parameters[combined->parameter].name,
                     parser->parameters[combined->parameter].name);
}

static bool check_output(wt_parser *parser, const wt_parameter *output) {
    const wt_spec *spec = &parser->spec;
    if (!check_k(parser, output) || !check_kept_indices(parser, output))
        return false;
    unsigned indices = wt_parameter_indices(output) | spec->nodes[output->node].indices;
    if (!wt_output_is_tiled(spec, output))
        return (indices & WT_DOT_INDICES) != WT_DOT_INDICES ||
               wt_refuse(parser->diagnostic, output->at,
                         "the output '%s' has the index %s, which the operand that it reduces "
                         "lacks; drop it",
                         output->name,
                         wt_first_index(WT_DOT_INDICES & ~spec->nodes[output->node].indices));
    // An unused input counts too: its batch would have several workgroups store the same elements.
    if (spec->indices & ~indices & WT_BIT(WT_BATCH))
        return wt_refuse(parser->diagnostic, output->at,
                         "the output '%s' lacks the index batch, which another tensor has, so each "
                         "batch would compute it again; add it, as in [batch,m,n]",
                         output->name);
    return true;
}

bool wt_check_shapes(wt_parser *parser) {
    wt_spec *spec = &parser->spec;
    for (int i = 0, reduced = 0; i < spec->parameter_count; i++) {
        const wt_parameter *parameter = &spec->parameters[i];
        if (parameter->extra && !wt_spec_is_attention(spec))
            return wt_refuse(parser->diagnostic, parameter->at,
                             "batch+1 is for the packed sequences of attention; with dot, give "
                             "'%s' batch alone",
                             parameter->name);
        if (parameter->role != WT_OUTPUT)
            continue;
        if (wt_spec_is_attention(spec) ? !wt_check_attention_output(parser, parameter)
                                       : !check_output(parser, parameter))
            return false;
        if (wt_output_is_reduced(spec, parameter) && ++reduced > WT_MAX_REDUCTIONS)
            return wt_refuse(parser->diagnostic, parameter->at,
                             "a kernel may have at most %d outputs that are reductions or lack an "
                             "index of the product; move '%s' to another kernel",
                             WT_MAX_REDUCTIONS, parameter->name);
    }
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        if (parser->sized_at[index].line && !(spec->indices & WT_BIT(index)))
            return wt_refuse(parser->diagnostic, parser->sized_at[index],
                             "no tensor has the index %s; add it to one, or drop this size",
                             wt_index_names[index]);
    return true;
}
