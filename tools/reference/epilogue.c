#include "tools/reference/epilogue.h"

#include "tools/reference/estimate.h"
#include "tools/reference/formats.h"
#include "tools/reference/problem.h"

void ref_epilogue_init(ref_epilogue *epilogue, const ref_problem *problem) {
    const wt_spec *spec = problem->spec;
    uint64_t zeros = ref_zero_scalars(problem);
    epilogue->problem = problem;
    epilogue->needs_dot = ref_is_used(&spec->nodes[spec->dots[0].node].use, zeros);
    epilogue->step_count = 0;
    for (int i = 0; i < spec->node_count; i++) {
        const wt_node *node = &spec->nodes[i];
        epilogue->values[i] = (ref_estimate){0};
        bool feeds_dot = node->indices >> WT_K & 1;
        if (!feeds_dot && !(node->zeroed_by & zeros) && ref_is_used(&node->use, zeros))
            epilogue->steps[epilogue->step_count++] = i;
    }
}

static double parameter_at(const ref_problem *problem, int index,
                           const int64_t position[WT_INDEX_COUNT]) {
    const wt_parameter *parameter = &problem->spec->parameters[index];
    if (parameter->role == WT_SCALAR)
        return ref_round(parameter->type, problem->scalars[index]);
    size_t element = 0;
    for (int i = 0; i < parameter->rank; i++)
        element = element * problem->sizes[parameter->dims[i]] + position[parameter->dims[i]];
    return ref_load(parameter->type, problem->tensors[index], element);
}

// Only an integer changes type, and an integer is exact, so its conversion has one right result.
static ref_estimate operand(const ref_epilogue *epilogue, const wt_node *node, int which) {
    ref_estimate estimate = epilogue->values[node->operands[which]];
    if (epilogue->problem->spec->nodes[node->operands[which]].type != node->type)
        estimate.value = ref_round(node->type, estimate.value);
    return estimate;
}

static ref_estimate evaluate(const ref_epilogue *epilogue, const wt_node *node,
                             const int64_t position[WT_INDEX_COUNT], ref_estimate dot) {
    switch (node->kind) {
    case WT_NODE_NUMBER:
        return (ref_estimate){.value = node->number};
    case WT_NODE_PARAMETER:
        return (ref_estimate){
            .value =
                ref_round(node->type, parameter_at(epilogue->problem, node->parameter, position))};
    case WT_NODE_DOT:
        return dot;
    case WT_NODE_NEGATE: {
        ref_estimate x = operand(epilogue, node, 0);
        x.value = node->type == WT_I32 ? ref_wrap(-(int64_t)x.value) : -x.value;
        return x;
    }
    case WT_NODE_CALL:
        return ref_call(node->function, operand(epilogue, node, 0));
    default:
        return ref_arithmetic(node->type, node->kind, operand(epilogue, node, 0),
                              operand(epilogue, node, 1));
    }
}

void ref_epilogue_run(ref_epilogue *epilogue, const int64_t position[WT_INDEX_COUNT],
                      ref_estimate dot) {
    for (int i = 0; i < epilogue->step_count; i++) {
        int node = epilogue->steps[i];
        epilogue->values[node] =
            evaluate(epilogue, &epilogue->problem->spec->nodes[node], position, dot);
    }
}
