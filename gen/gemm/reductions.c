#include "gen/gemm/reductions.h"

static wt_index any_of(unsigned indices) {
    return indices ? (wt_index)wt_log2((int)indices) : WT_INDEX_COUNT;
}

// Lanes lie along the columns, so those are the contiguous index of the largest input.
static wt_index side_columns(const wt_spec *spec, int output, unsigned indices) {
    wt_index columns = any_of(indices);
    int rank = 0;
    for (const wt_node *node = spec->nodes; node < spec->nodes + spec->node_count; node++) {
        const wt_parameter *input = &spec->parameters[node->parameter];
        if (node->kind == WT_NODE_PARAMETER && node->outputs >> output & 1 && input->rank > rank &&
            input->dims[input->rank - 1] != WT_BATCH) {
            rank = input->rank;
            columns = input->dims[rank - 1];
        }
    }
    return columns;
}

static wt_reducer reducer_of(const wt_spec *spec, const wt_gemm *gemm, int number) {
    enum { NEIGHBOURS = 16 };
    const wt_parameter *output = &spec->parameters[number];
    const wt_node *value = &spec->nodes[output->node];
    unsigned kept = wt_parameter_indices(output), all = kept | value->indices;
    unsigned inner = all & ~(1U << WT_BATCH);
    wt_reducer reducer = {
        .output = number, .type = value->type, .tiled = wt_output_is_tiled(spec, output)};
    wt_index columns = reducer.tiled ? gemm->index[WT_COLUMNS] : side_columns(spec, number, inner);
    reducer.indices[WT_BATCH_AXIS] = any_of(all & 1U << WT_BATCH);
    reducer.indices[WT_ROW_AXIS] = any_of(inner & ~(1U << columns));
    reducer.indices[WT_COLUMN_AXIS] = columns;
    for (int axis = 0; axis < WT_AXIS_COUNT; axis++)
        reducer.keeps[axis] = kept >> reducer.indices[axis] & 1;
    reducer.wave_outputs = kept & inner ? NEIGHBOURS : 1;
    return reducer;
}

int wt_gemm_reducers(const wt_spec *spec, const wt_gemm *gemm,
                     wt_reducer reducers[WT_MAX_REDUCTIONS]) {
    int count = 0;
    for (int i = 0; i < spec->parameter_count; i++)
        if (spec->parameters[i].role == WT_OUTPUT &&
            wt_output_is_reduced(spec, &spec->parameters[i]))
            reducers[count++] = reducer_of(spec, gemm, i);
    return count;
}
