// Finds what each value is needed for. A product with a by-value scalar that is 0 is 0, which
// zeroes some values and leaves others unused.
#include <stdlib.h>

#include "gen/spec/parser.h"

// A wt_use with more room, since a later use of a value may absorb several earlier ones.
typedef struct {
    bool reads_memory;
    int count;
    uint64_t nonzero[WT_MAX_PARAMETERS];
} gathered_use;

static const wt_use always = {.count = 1};

static uint64_t zeroed_by(const wt_spec *spec, const wt_node *node) {
    const wt_node *x = &spec->nodes[node->operands[0]], *y = &spec->nodes[node->operands[1]];
    switch (node->kind) {
    case WT_NODE_PARAMETER:
        return spec->parameters[node->parameter].role == WT_SCALAR ? 1ULL << node->parameter : 0;
    case WT_NODE_NEGATE:
        return x->zeroed_by;
    case WT_NODE_MULTIPLY:
        return x->zeroed_by | y->zeroed_by;
    case WT_NODE_DIVIDE: // any other divisor might make it 0/0
        return y->kind == WT_NODE_NUMBER && y->number != 0 ? x->zeroed_by : 0;
    default:
        return 0;
    }
}

// Keeps only the least sets, in ascending order. Fails if there is no room.
static bool gather(gathered_use *use, uint64_t nonzero) {
    for (int i = 0; i < use->count; i++)
        if ((use->nonzero[i] & ~nonzero) == 0)
            return true;
    int kept = 0;
    for (int i = 0; i < use->count; i++)
        if (nonzero & ~use->nonzero[i])
            use->nonzero[kept++] = use->nonzero[i];
    if (kept == WT_MAX_PARAMETERS)
        return false;
    use->count = kept + 1;
    for (; kept > 0 && use->nonzero[kept - 1] > nonzero; kept--)
        use->nonzero[kept] = use->nonzero[kept - 1];
    use->nonzero[kept] = nonzero;
    return true;
}

static bool refuse_guards(const wt_node *node, wt_diagnostic *diagnostic) {
    return wt_refuse(diagnostic, node->at,
                     "this value is in more than %d products with different by-value scalars; "
                     "factor it out, as in (alpha + beta)*c",
                     WT_MAX_GUARDS);
}

static bool spread_uses(wt_spec *spec, gathered_use *uses, wt_diagnostic *diagnostic) {
    for (int i = spec->node_count - 1; i >= 0; i--) {
        wt_node *node = &spec->nodes[i];
        node->use = always;
        if (!uses[i].reads_memory)
            continue;
        if (uses[i].count > WT_MAX_GUARDS)
            return refuse_guards(node, diagnostic);
        node->use.count = uses[i].count;
        for (int guard = 0; guard < uses[i].count; guard++) {
            node->use.nonzero[guard] = uses[i].nonzero[guard];
            for (int j = 0; j < node->operand_count; j++)
                if (!gather(&uses[node->operands[j]], uses[i].nonzero[guard] | node->zeroed_by) &&
                    uses[node->operands[j]].reads_memory)
                    return refuse_guards(&spec->nodes[node->operands[j]], diagnostic);
        }
        if (node->kind == WT_NODE_PARAMETER)
            spec->parameters[node->parameter].use = node->use;
    }
    return true;
}

void wt_find_readers(wt_spec *spec) {
    for (int i = 0; i < spec->parameter_count; i++)
        if (spec->parameters[i].role == WT_OUTPUT)
            spec->nodes[spec->parameters[i].node].outputs |= 1ULL << i;
    for (int i = spec->node_count - 1; i >= 0; i--) {
        const wt_node *node = &spec->nodes[i];
        for (int j = 0; j < node->operand_count; j++) {
            wt_node *operand = &spec->nodes[node->operands[j]];
            operand->inside_dot |= node->inside_dot || node->kind == WT_NODE_DOT;
            operand->outputs |= node->kind == WT_NODE_DOT ? 0 : node->outputs;
        }
    }
}

bool wt_find_uses(wt_spec *spec, wt_diagnostic *diagnostic) {
    gathered_use *uses = calloc(spec->node_count, sizeof *uses);
    if (!uses)
        return wt_out_of_memory(diagnostic);
    for (int i = 0; i < spec->node_count; i++) {
        wt_node *node = &spec->nodes[i];
        node->zeroed_by = zeroed_by(spec, node);
        uses[i].reads_memory = node->kind == WT_NODE_PARAMETER && !node->zeroed_by;
        for (int j = 0; j < node->operand_count; j++)
            uses[i].reads_memory |= uses[node->operands[j]].reads_memory;
        if (node->inside_dot && wt_spec_is_attention(spec))
            gather(&uses[i], 0);
    }
    for (int i = 0; i < spec->parameter_count; i++) {
        wt_parameter *parameter = &spec->parameters[i];
        if (parameter->role != WT_INPUT)
            parameter->use = always;
        if (parameter->role == WT_OUTPUT)
            gather(&uses[parameter->node], 0);
        if (parameter->combined >= 0)
            gather(&uses[parameter->combined], 0);
    }
    bool ok = spread_uses(spec, uses, diagnostic);
    free(uses);
    return ok;
}
