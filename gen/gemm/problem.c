// Reads from a spec what the planner needs to know.
#include "gen/gemm/gemm.h"

static bool has_index(const wt_node *node, wt_index index) {
    return node->indices >> index & 1;
}

static int steps_of(const wt_node *node) {
    enum { DIVISION = 10 };
    if (node->kind == WT_NODE_CALL)
        return wt_functions[node->function].steps;
    return node->kind == WT_NODE_DIVIDE ? DIVISION : node->kind > WT_NODE_DOT;
}

wt_gemm wt_gemm_of(const wt_spec *spec) {
    wt_gemm gemm = {.batched = spec->indices >> WT_BATCH & 1};
    while (spec->parameters[gemm.output_parameter].role != WT_OUTPUT)
        gemm.output_parameter++;
    const wt_parameter *output = &spec->parameters[gemm.output_parameter];
    gemm.output = output->type;
    gemm.index[WT_COLUMNS] = output->dims[output->rank - 1];
    gemm.index[WT_ROWS] = gemm.index[WT_COLUMNS] == WT_N ? WT_M : WT_N;

    for (int side = 0; side < WT_SIDES; side++) {
        gemm.operand_parameter[side] = spec->dots[0].operands[gemm.index[side] == WT_N].tensor;
        const wt_parameter *operand = &spec->parameters[gemm.operand_parameter[side]];
        gemm.along_k[side] = operand->dims[operand->rank - 1] == WT_K;
        gemm.element = operand->type;
    }
    gemm.sum = wt_types[gemm.element].accumulator;

    for (const wt_node *node = spec->nodes; node < spec->nodes + spec->node_count; node++) {
        gemm.epilogue_steps += steps_of(node);
        if (node->kind == WT_NODE_PARAMETER && has_index(node, WT_M) && has_index(node, WT_N))
            gemm.input_bytes += wt_type_bytes(spec->parameters[node->parameter].type);
    }
    return gemm;
}
