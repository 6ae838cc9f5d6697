// What follows from a spec's fields.
#include "gen/spec.h"

const char *const wt_comparison_names[WT_COMPARISON_COUNT] = {
    [WT_LESS] = "<",      [WT_AT_MOST] = "<=", [WT_GREATER] = ">",
    [WT_AT_LEAST] = ">=", [WT_EQUAL] = "==",   [WT_UNEQUAL] = "!="};

unsigned wt_parameter_indices(const wt_parameter *parameter) {
    unsigned indices = 0;
    for (int d = 0; d < parameter->rank; d++)
        indices |= 1U << parameter->dims[d];
    return indices;
}

unsigned wt_grouped_indices(const wt_parameter *parameter) {
    unsigned indices = 0;
    for (int d = 0; d < parameter->rank; d++)
        indices |= (unsigned)(parameter->groups[d] > 1) << parameter->dims[d];
    return indices;
}

bool wt_output_is_tiled(const wt_spec *spec, const wt_parameter *output) {
    return spec->nodes[output->node].from_dot ||
           (!output->reduction && wt_parameter_indices(output) == (spec->indices & ~(1U << WT_K)));
}

bool wt_output_is_reduced(const wt_spec *spec, const wt_parameter *output) {
    return output->reduction || !wt_output_is_tiled(spec, output);
}

wt_type wt_output_value_type(const wt_spec *spec, const wt_parameter *output) {
    wt_type type = spec->nodes[output->node].type;
    return type == WT_I32 && output->combined >= 0 ? spec->nodes[output->combined].type : type;
}
