#include "tools/reference/epilogue.h"

#include "gen/arithmetic.h"
#include "tools/reference/functions.h"
#include "tools/reference/problem.h"

// A value that hangs on more doubtful comparisons than this has no bound.
enum { MAX_DOUBTS = 8 };

void ref_epilogue_init(ref_epilogue *epilogue, const ref_problem *problem, const int *nodes,
                       int count) {
    const wt_spec *spec = problem->spec;
    uint64_t zeros = ref_zero_scalars(problem);
    bool needed[WT_MAX_NODES] = {false};
    epilogue->problem = problem;
    epilogue->result_count = count;
    for (int i = 0; i < count; i++) {
        epilogue->results[i].node = nodes[i];
        needed[nodes[i]] = true;
    }
    for (int i = spec->node_count - 1; i >= 0; i--) {
        const wt_node *node = &spec->nodes[i];
        needed[i] &= !(node->zeroed_by & zeros);
        for (int j = 0; needed[i] && node->kind != WT_NODE_DOT && j < node->operand_count; j++)
            needed[node->operands[j]] = true;
    }
    for (int i = 0; i < WT_MAX_DOTS; i++)
        epilogue->needs_dot[i] = i < spec->dot_count && needed[spec->dots[i].node];
    epilogue->step_count = 0;
    for (int i = 0; i < spec->node_count; i++) {
        epilogue->values[i] = ref_exact(0);
        if (needed[i])
            epilogue->steps[epilogue->step_count++] = i;
    }
}

// Gives 1 or 0.
static ref_estimate decide(ref_epilogue *epilogue, ref_truth truth) {
    if (truth != REF_EITHER)
        return ref_exact(truth == REF_TRUE);
    if (epilogue->doubts == MAX_DOUBTS)
        return ref_unbounded(0);
    return ref_exact(epilogue->choices >> epilogue->doubts++ & 1);
}

static ref_estimate compare(ref_epilogue *epilogue, const wt_node *node, const ref_estimate *x) {
    if (node->operands[0] == node->operands[1] && !isinf(x[0].error)) // the test for NaN
        return decide(epilogue,
                      ref_holds(node->comparison, ref_exact(x->value), ref_exact(x->value)));
    return decide(epilogue, ref_holds(node->comparison, x[0], x[1]));
}

static ref_estimate relu_grad(ref_epilogue *epilogue, ref_estimate x) {
    if (isinf(x.error) || isnan(x.value))
        return x;
    return decide(epilogue, ref_holds(WT_GREATER, x, ref_exact(0)));
}

static ref_estimate operate(ref_epilogue *epilogue, const wt_node *node) {
    ref_estimate x[WT_MAX_ARITY] = {0};
    for (int i = 0; i < node->operand_count; i++)
        x[i] = ref_convert(epilogue->problem->spec->nodes[node->operands[i]].type, node->type,
                           epilogue->values[node->operands[i]]);
    switch (node->kind) {
    case WT_NODE_NEGATE:
        return (ref_estimate){node->type == WT_I32 && x->value == INT32_MIN ? x->value : -x->value,
                              x->error};
    case WT_NODE_CALL:
        return node->function == WT_RELU_GRAD ? relu_grad(epilogue, x[0])
                                              : ref_call(node->type, node->function, x);
    case WT_NODE_COMPARE:
        return compare(epilogue, node, x);
    case WT_NODE_WHERE:
        return isinf(x[0].error) ? x[0] : x[x[0].value != 0 ? 1 : 2];
    default:
        return ref_arithmetic(node->type, node->kind, x[0], x[1]);
    }
}

static ref_estimate parameter_at(const ref_problem *problem, const wt_node *node,
                                 const int64_t position[WT_INDEX_COUNT]) {
    const wt_parameter *parameter = &problem->spec->parameters[node->parameter];
    double value = parameter->role == WT_SCALAR
                       ? ref_round(parameter->type, problem->scalars[node->parameter])
                       : ref_input_at(problem, node->parameter, position);
    return ref_exact(parameter->type == WT_F64 ? ref_round(node->type, value) : value);
}

static void evaluate(ref_epilogue *epilogue, const int64_t position[WT_INDEX_COUNT],
                     const ref_estimate *dots) {
    const wt_spec *spec = epilogue->problem->spec;
    epilogue->doubts = 0;
    for (int step = 0; step < epilogue->step_count; step++) {
        int i = epilogue->steps[step];
        const wt_node *node = &spec->nodes[i];
        if (node->kind == WT_NODE_NUMBER)
            epilogue->values[i] = ref_exact(node->number);
        else if (node->kind == WT_NODE_PARAMETER)
            epilogue->values[i] = parameter_at(epilogue->problem, node, position);
        else if (node->kind == WT_NODE_DOT)
            epilogue->values[i] = dots[i != spec->dots[0].node];
        else if (node->kind == WT_NODE_ATTENTION || node->kind == WT_NODE_LOGSUMEXP)
            epilogue->values[i] = dots[node->kind == WT_NODE_LOGSUMEXP];
        else
            epilogue->values[i] = operate(epilogue, node);
    }
}

static ref_gap wider(ref_gap x, ref_gap y) {
    return x.high - x.low >= y.high - y.low ? x : y;
}

// Lets a result also be `other`, and keeps the widest gap that neither enters.
static void allow(ref_result *result, ref_estimate other) {
    ref_estimate known = result->estimate;
    if (isinf(known.error) || (known.error == other.error && known.value == other.value))
        return;
    if (isinf(other.error) || isnan(known.value) || isnan(other.value)) {
        if (isinf(other.error) || isnan(known.value) != isnan(other.value))
            result->estimate.error = INFINITY;
        return;
    }
    double low = ref_low(other), high = ref_high(other);
    ref_gap gap = result->gap;
    gap = wider((ref_gap){gap.low, fmin(gap.high, low)}, (ref_gap){fmax(gap.low, high), gap.high});
    result->gap =
        wider(gap, wider((ref_gap){ref_high(known), low}, (ref_gap){high, ref_low(known)}));
    result->estimate = ref_between(fmin(ref_low(known), low), fmax(ref_high(known), high));
}

void ref_epilogue_run(ref_epilogue *epilogue, const int64_t position[WT_INDEX_COUNT],
                      const ref_estimate *dots) {
    int most_doubts = 0;
    for (epilogue->choices = 0; epilogue->choices < 1U << most_doubts; epilogue->choices++) {
        evaluate(epilogue, position, dots);
        most_doubts = wt_max(most_doubts, epilogue->doubts);
        for (int i = 0; i < epilogue->result_count; i++) {
            ref_result *result = &epilogue->results[i];
            if (epilogue->choices == 0)
                *result = (ref_result){.node = result->node, epilogue->values[result->node]};
            else
                allow(result, epilogue->values[result->node]);
        }
    }
}
