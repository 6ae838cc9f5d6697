// What the parts of the reference ask of a problem.
#ifndef WT_TOOLS_REFERENCE_PROBLEM_H
#define WT_TOOLS_REFERENCE_PROBLEM_H

#include "tools/reference/reference.h"

// A bit per by-value scalar that is 0.
uint64_t ref_zero_scalars(const ref_problem *problem);
bool ref_is_used(const wt_use *use, uint64_t zero_scalars);

// The element of an input tensor that serves a position.
double ref_input_at(const ref_problem *problem, int parameter,
                    const int64_t position[WT_INDEX_COUNT]);

void ref_set_input_at(ref_problem *problem, int parameter, const int64_t position[WT_INDEX_COUNT],
                      double value);

// Reads `count` positions, from `position` on along an index that the tensor has ungrouped.
void ref_input_along(const ref_problem *problem, int parameter,
                     const int64_t position[WT_INDEX_COUNT], wt_index index, int count,
                     double *values);

// Gives an input its memory, if it has none.
bool ref_allocate(ref_problem *problem, int parameter, wt_diagnostic *diagnostic);

// Each bit of the result depends on every bit of x. This is SplitMix64's output function.
static inline uint64_t ref_scramble(uint64_t x) {
    x += 0x9E3779B97F4A7C15;
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27) * 0x94D049BB133111EB;
    return x ^ x >> 31;
}

#endif
