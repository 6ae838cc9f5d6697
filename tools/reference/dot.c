#include "tools/reference/dot.h"

#include <string.h>

#include "gen/arithmetic.h"
#include "tools/reference/estimate.h"
#include "tools/reference/formats.h"

#ifdef __x86_64__
#define ALSO_FOR_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define ALSO_FOR_AVX2
#endif

enum { WIDTH = 4, HEIGHT = REF_LINE_MULTIPLE };
typedef double doubles __attribute__((vector_size(8 * WIDTH), aligned(8), may_alias));

// Besides its additions, a term is rounded as a product, and when partial sums are converted,
// scaled and moved by a zero point.
enum { PRODUCT_STEPS = 2, FOLDING_STEPS = 12 };

ALSO_FOR_AVX2
void ref_add_products(ref_square total, ref_panel left, ref_panel right, int rows, int columns,
                      int depth) {
    for (int row = 0; row < rows; row += HEIGHT) {
        for (int column = 0; column < columns; column += WIDTH) {
            doubles sums[HEIGHT] = {0};
            for (int k = 0; k < depth; k++) {
#pragma GCC unroll 8
                for (int i = 0; i < HEIGHT; i++)
                    sums[i] += left[k][row + i] * *(doubles *)&right[k][column];
            }
#pragma GCC unroll 8
            for (int i = 0; i < HEIGHT; i++)
                *(doubles *)&total[row + i][column] += sums[i];
        }
    }
}

static void add_products(ref_square total, ref_panel left, ref_panel right, const ref_block *block,
                         int depth) {
    ref_add_products(total, left, right, block->rows.count, block->columns.count, depth);
}

// Integer scales can take a product past what a double holds.
static void add_wrapping_products(ref_square total, ref_panel left, ref_panel right,
                                  const ref_block *block, int depth) {
    for (int row = 0; row < block->rows.count; row++) {
        for (int column = 0; column < block->columns.count; column++) {
            uint32_t sum = (uint32_t)(int32_t)total[row][column];
            for (int k = 0; k < depth; k++)
                sum += (uint32_t)(int32_t)left[k][row] * (uint32_t)(int32_t)right[k][column];
            total[row][column] = (int32_t)sum;
        }
    }
}

static void add_stretch(ref_dot_scratch *scratch, const ref_block *block, int depth) {
    ref_operand *x = &scratch->operands[0], *y = &scratch->operands[1];
    if (x->dot_type == WT_I32 && (x->folded || y->folded))
        add_wrapping_products(scratch->sums, x->values, y->values, block, depth);
    else
        add_products(scratch->sums, x->values, y->values, block, depth);
    if (x->dot_type != WT_I32)
        add_products(scratch->magnitudes, x->sizes, y->sizes, block, depth);
    if (x->has_errors)
        add_products(scratch->carried, x->errors, y->sizes, block, depth);
    if (y->has_errors)
        add_products(scratch->carried, x->sizes, y->errors, block, depth);
}

static bool folds_a_zero(const ref_operand *operand) {
    return operand->folded && operand->form->zero >= 0;
}

// Hopper sums 8-bit floats for 128 of k before it adds them to an f32. At each of four steps it
// cuts 32 products, the sum so far and the result to a short fraction of the largest. Returns the
// share of the products' magnitude that this may lose.
static double short_sums_loss(const ref_dot_scratch *scratch, int row, int column) {
    enum { SHORT_K = 128, CUTS = 4 * 34 };
    const ref_operand *x = &scratch->operands[0], *y = &scratch->operands[1];
    const ref_line *left = &x->lines[row], *right = &y->lines[column];
    double last_place = ldexp(1, -x->short_fraction);
    bool is_exact = SHORT_K * left->stored_largest * right->stored_largest * last_place <=
                    left->stored_quantum * right->stored_quantum;
    return x->short_fraction && y->short_fraction && !is_exact ? CUTS * last_place : 0;
}

static ref_estimate estimate_at(const ref_dot_scratch *scratch, int row, int column) {
    const ref_operand *x = &scratch->operands[0], *y = &scratch->operands[1];
    const ref_line *left = &x->lines[row], *right = &y->lines[column];
    double sum = scratch->sums[row][column];
    if (x->dot_type == WT_I32)
        return ref_exact(ref_wrap((int64_t)sum));
    if (left->has_nan || right->has_nan)
        return ref_exact(NAN);
    if (left->unbounded || right->unbounded)
        return ref_unbounded(sum);
    // An infinity may cancel itself in P - z*sum, or meet a weight that rounded to 0.
    if (left->has_infinity || right->has_infinity)
        return folds_a_zero(x) || folds_a_zero(y) || left->may_vanish || right->may_vanish
                   ? ref_unbounded(sum)
                   : ref_exact(sum);
    bool folded = x->folded || y->folded;
    return ref_sum(
        x->dot_type,
        (ref_terms){
            .steps = x->problem->sizes[WT_K] + PRODUCT_STEPS + (folded ? FOLDING_STEPS : 0),
            .sum = sum,
            .magnitude = scratch->magnitudes[row][column],
            .carried = scratch->carried[row][column] +
                       short_sums_loss(scratch, row, column) * scratch->magnitudes[row][column],
            .quantum = left->quantum * right->quantum,
            .regrouped = folded,
        });
}

void ref_dot_block(const ref_problem *problem, const wt_target *target, int dot, ref_block *block,
                   ref_dot_scratch *scratch) {
    for (int side = 0; side < 2; side++)
        ref_operand_start(&scratch->operands[side], problem, target, &problem->spec->dots[dot],
                          side);
    size_t bytes = wt_round_up(block->rows.count, HEIGHT) * sizeof *scratch->sums;
    memset(scratch->sums, 0, bytes);
    memset(scratch->magnitudes, 0, bytes);
    memset(scratch->carried, 0, bytes);
    for (int64_t first = 0; first < problem->sizes[WT_K]; first += REF_BLOCK) {
        int64_t left = problem->sizes[WT_K] - first;
        int depth = left < REF_BLOCK ? (int)left : REF_BLOCK;
        ref_operand_read(&scratch->operands[0], block->batch, &block->rows, first, depth);
        ref_operand_read(&scratch->operands[1], block->batch, &block->columns, first, depth);
        add_stretch(scratch, block, depth);
    }
    for (int row = 0; row < block->rows.count; row++)
        for (int column = 0; column < block->columns.count; column++)
            block->dots[row][column][dot] = estimate_at(scratch, row, column);
}
