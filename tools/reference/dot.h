// Sums the products of a block of a matrix product.
#ifndef WT_TOOLS_REFERENCE_DOT_H
#define WT_TOOLS_REFERENCE_DOT_H

#include "tools/reference/operand.h"

typedef struct {
    int64_t batch;
    ref_lines rows, columns;
    ref_estimate dots[REF_BLOCK][REF_BLOCK][WT_MAX_DOTS];
} ref_block;

typedef double ref_square[REF_BLOCK][REF_BLOCK];

// Adds left[k][row] * right[k][column] to total[row][column]. It rounds both counts up to
// REF_LINE_MULTIPLE at most.
void ref_add_products(ref_square total, ref_panel left, ref_panel right, int rows, int columns,
                      int depth);

// Room to work in.
typedef struct {
    ref_operand operands[2];
    ref_square sums, magnitudes, carried;
} ref_dot_scratch;

// Sets the block's values of one of the spec's dots. Its rows lie along m, and its columns along n.
void ref_dot_block(const ref_problem *problem, const wt_target *target, int dot, ref_block *block,
                   ref_dot_scratch *scratch);

#endif
