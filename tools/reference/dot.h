// Sums the products of a block of a matrix product.
#ifndef WT_TOOLS_REFERENCE_DOT_H
#define WT_TOOLS_REFERENCE_DOT_H

#include "tools/reference/estimate.h"

enum { REF_BLOCK = 128 };

// Some rows of the first operand, or columns of the second.
typedef struct {
    int count;
    int64_t positions[REF_BLOCK];
    // The rest is set by ref_dot_block.
    double quanta[REF_BLOCK]; // the largest power of two that divides every element
    bool finite[REF_BLOCK];
    double values[REF_BLOCK][REF_BLOCK + 4]; // [k][line]; the padding spreads it over the cache
} ref_lines;

typedef struct {
    int64_t batch;
    ref_lines rows, columns;
    double sums[REF_BLOCK][REF_BLOCK], magnitudes[REF_BLOCK][REF_BLOCK];
} ref_block;

void ref_dot_block(const ref_problem *problem, const wt_target *target, ref_block *block);
ref_estimate ref_dot_at(const ref_problem *problem, const ref_block *block, int row, int column);

#endif
