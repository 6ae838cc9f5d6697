#include "tools/reference/problem.h"

#include <math.h>
#include <stdlib.h>

void ref_problem_init(ref_problem *problem, const wt_spec *spec,
                      const int64_t sizes[WT_INDEX_COUNT]) {
    *problem = (ref_problem){.spec = spec};
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        problem->sizes[index] = spec->indices >> index & 1 ? sizes[index] : 1;
    for (int i = 0; i < WT_MAX_PARAMETERS; i++)
        problem->scalars[i] = 1;
    double affordable = 0x1p37 / fmax((double)problem->sizes[WT_K], 1);
    problem->max_checked = (size_t)fmax(fmin(affordable, 0x1p25), 4096);
}

void ref_problem_free(ref_problem *problem) {
    for (int i = 0; i < WT_MAX_PARAMETERS; i++) {
        free(problem->tensors[i]);
        problem->tensors[i] = NULL;
    }
}

static size_t saturating_product(size_t x, size_t y) {
    size_t product;
    return __builtin_mul_overflow(x, y, &product) ? SIZE_MAX : product;
}

size_t ref_element_count(const ref_problem *problem, int parameter) {
    const wt_parameter *tensor = &problem->spec->parameters[parameter];
    size_t count = 1;
    for (int i = 0; i < tensor->rank; i++)
        count = saturating_product(count, problem->sizes[tensor->dims[i]]);
    return count;
}

size_t ref_byte_count(const ref_problem *problem, int parameter) {
    return saturating_product(ref_element_count(problem, parameter),
                              wt_type_bytes(problem->spec->parameters[parameter].type));
}

size_t ref_stride(const wt_parameter *tensor, const int64_t sizes[WT_INDEX_COUNT], wt_index index) {
    size_t stride = 1;
    for (int i = tensor->rank - 1; i >= 0; i--) {
        if (tensor->dims[i] == index)
            return stride;
        stride *= sizes[tensor->dims[i]];
    }
    return 0;
}

uint64_t ref_zero_scalars(const ref_problem *problem) {
    uint64_t zeros = 0;
    for (int i = 0; i < problem->spec->parameter_count; i++) {
        const wt_parameter *scalar = &problem->spec->parameters[i];
        if (scalar->role == WT_SCALAR && ref_round(scalar->type, problem->scalars[i]) == 0)
            zeros |= 1ULL << i;
    }
    return zeros;
}

bool ref_is_used(const wt_use *use, uint64_t zero_scalars) {
    for (int i = 0; i < use->count; i++)
        if (!(use->nonzero[i] & zero_scalars))
            return true;
    return false;
}

bool ref_is_read(const ref_problem *problem, int parameter) {
    return ref_is_used(&problem->spec->parameters[parameter].use, ref_zero_scalars(problem));
}

int64_t ref_sample_position(int64_t extent, int64_t sampled, int64_t i) {
    if (sampled == extent || i == 0)
        return i;
    if (i == sampled - 1)
        return extent - 1;
    // A fixed place in each stretch would always fall on the same lanes of a tile.
    int64_t first = (int64_t)((__int128)extent * i / sampled);
    int64_t end = (int64_t)((__int128)extent * (i + 1) / sampled);
    return first + (int64_t)(ref_scramble(i) % (end - first));
}
