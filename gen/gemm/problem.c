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

// The first output that tiles store says which index is the columns. Returns the tiled outputs.
static uint64_t read_outputs(const wt_spec *spec, wt_gemm *gemm) {
    enum { REDUCING_STEPS = 3 };
    uint64_t tiled = 0;
    gemm->output = WT_F32;
    gemm->index[WT_COLUMNS] = WT_N;
    for (int i = spec->parameter_count - 1; i >= 0; i--) {
        const wt_parameter *output = &spec->parameters[i];
        if (output->role != WT_OUTPUT)
            continue;
        tiled |= (uint64_t)wt_output_is_tiled(spec, output) << i;
        if (wt_output_is_reduced(spec, output)) {
            gemm->reductions++;
            gemm->tiled_reductions += (int)(tiled >> i & 1);
            continue;
        }
        gemm->output = output->type;
        gemm->output_bytes += wt_type_bytes(output->type);
        int last = output->rank - 1;
        gemm->index[WT_COLUMNS] = output->dims[last - (output->dims[last] == WT_BATCH)];
    }
    gemm->index[WT_ROWS] = gemm->index[WT_COLUMNS] == WT_N ? WT_M : WT_N;
    gemm->epilogue_steps = REDUCING_STEPS * gemm->tiled_reductions;
    return tiled;
}

static void add_source(const wt_spec *spec, wt_gemm *gemm, wt_side side, int dot) {
    wt_source *source = &gemm->sources[gemm->operand_count++];
    *source = (wt_source){.side = side, .dot = dot};
    source->parameter = wt_dot_operand_of(spec, gemm, source)->tensor;
    const wt_parameter *tensor = &spec->parameters[source->parameter];
    source->along_k = tensor->dims[tensor->rank - 1] == WT_K;
    source->batch_last = tensor->dims[tensor->rank - 1] == WT_BATCH;
    source->is_blocked = tensor->is_blocked;
}

bool wt_gemm_of(const wt_spec *spec, const wt_target *target, wt_gemm *gemm,
                wt_diagnostic *diagnostic) {
    *gemm = (wt_gemm){.batched = spec->indices >> WT_BATCH & 1,
                      .sum = spec->nodes[spec->dots[0].node].type};
    uint64_t tiled = read_outputs(spec, gemm);
    add_source(spec, gemm, WT_ROWS, 0);
    add_source(spec, gemm, WT_COLUMNS, 0);
    if (spec->dot_count > 1)
        add_source(spec, gemm, gemm->index[WT_ROWS] == WT_N ? WT_ROWS : WT_COLUMNS, 1);

    for (const wt_node *node = spec->nodes; node < spec->nodes + spec->node_count; node++) {
        if (!(node->outputs & tiled))
            continue;
        gemm->epilogue_steps += steps_of(node);
        if (node->kind == WT_NODE_PARAMETER && has_index(node, WT_M) && has_index(node, WT_N))
            gemm->input_bytes += wt_type_bytes(spec->parameters[node->parameter].type);
    }
    return wt_gemm_choose_formats(spec, target, gemm, diagnostic);
}
