#include "tools/reference/dot.h"

#include <math.h>
#include <string.h>

#include "gen/arithmetic.h"
#include "tools/reference/formats.h"
#include "tools/reference/problem.h"

#ifdef __x86_64__
#define ALSO_FOR_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define ALSO_FOR_AVX2
#endif

enum { WIDTH = 4 };
typedef double doubles __attribute__((vector_size(8 * WIDTH), aligned(8), may_alias));
typedef int64_t integers __attribute__((vector_size(8 * WIDTH)));

// The value of the lowest bit that is set.
static double quantum_of(double value) {
    union {
        double number;
        uint64_t bits;
    } whole = {fabs(value)}, rest = {.bits = whole.bits & (whole.bits - 1)};
    if (value == 0)
        return INFINITY;
    return whole.number - rest.number * (whole.bits << 12 != 0);
}

// Reads `depth` elements of each line from k = `first` on. `side` is 0 for rows and 1 for columns.
static void read_lines(const ref_problem *problem, const wt_target *target, ref_block *block,
                       int side, int64_t first, int depth) {
    const wt_spec *spec = problem->spec;
    int parameter = spec->nodes[spec->nodes[spec->dots[0].node].operands[side]].parameter;
    const wt_parameter *tensor = &spec->parameters[parameter];
    size_t line_stride = ref_stride(tensor, problem->sizes, side ? WT_N : WT_M);
    size_t k_stride = ref_stride(tensor, problem->sizes, WT_K);
    size_t origin = block->batch * ref_stride(tensor, problem->sizes, WT_BATCH) + first * k_stride;
    bool flushes = target->flushes_16_bit_inputs && wt_types[tensor->type].bits == 16;
    double least = flushes ? ldexp(1, ref_formats[tensor->type].min_exponent) : 0;

    ref_lines *lines = side ? &block->columns : &block->rows;
    for (int line = 0; line < lines->count; line++) {
        size_t start = origin + lines->positions[line] * line_stride;
        double finest = lines->quanta[line];
        bool finite = lines->finite[line];
        for (int k = 0; k < depth; k++) {
            double value =
                ref_load(tensor->type, problem->tensors[parameter], start + k * k_stride);
            if (fabs(value) < least)
                value = 0;
            double quantum = quantum_of(value);
            finest = quantum < finest ? quantum : finest;
            finite &= isfinite(value) != 0;
            lines->values[k][line] = value;
        }
        lines->quanta[line] = finest;
        lines->finite[line] = finite;
    }
    for (int line = lines->count; line % WIDTH; line++)
        for (int k = 0; k < depth; k++)
            lines->values[k][line] = 0;
}

ALSO_FOR_AVX2
static void add_products(ref_block *block, int row, int column, int depth) {
    doubles sums[WIDTH], magnitudes[WIDTH];
#pragma GCC unroll 4
    for (int i = 0; i < WIDTH; i++) {
        sums[i] = *(doubles *)&block->sums[row + i][column];
        magnitudes[i] = *(doubles *)&block->magnitudes[row + i][column];
    }
    for (int k = 0; k < depth; k++) {
        doubles left = *(doubles *)&block->rows.values[k][row];
        doubles right = *(doubles *)&block->columns.values[k][column];
#pragma GCC unroll 4
        for (int i = 0; i < WIDTH; i++) {
            doubles products = left[i] * right;
            sums[i] += products;
            magnitudes[i] += (doubles)((integers)products & INT64_MAX);
        }
    }
#pragma GCC unroll 4
    for (int i = 0; i < WIDTH; i++) {
        *(doubles *)&block->sums[row + i][column] = sums[i];
        *(doubles *)&block->magnitudes[row + i][column] = magnitudes[i];
    }
}

static void start_lines(ref_lines *lines) {
    for (int line = 0; line < lines->count; line++) {
        lines->quanta[line] = INFINITY;
        lines->finite[line] = true;
    }
}

void ref_dot_block(const ref_problem *problem, const wt_target *target, ref_block *block) {
    start_lines(&block->rows);
    start_lines(&block->columns);
    size_t bytes = wt_round_up(block->rows.count, WIDTH) * sizeof *block->sums;
    memset(block->sums, 0, bytes);
    memset(block->magnitudes, 0, bytes);
    for (int64_t first = 0; first < problem->sizes[WT_K]; first += REF_BLOCK) {
        int64_t left = problem->sizes[WT_K] - first;
        int depth = left < REF_BLOCK ? (int)left : REF_BLOCK;
        for (int side = 0; side < 2; side++)
            read_lines(problem, target, block, side, first, depth);
        for (int row = 0; row < block->rows.count; row += WIDTH)
            for (int column = 0; column < block->columns.count; column += WIDTH)
                add_products(block, row, column, depth);
    }
}

ref_estimate ref_dot_at(const ref_problem *problem, const ref_block *block, int row, int column) {
    ref_products products = {.count = problem->sizes[WT_K],
                             .sum = block->sums[row][column],
                             .magnitude = block->magnitudes[row][column],
                             .quantum = block->rows.quanta[row] * block->columns.quanta[column],
                             .finite = block->rows.finite[row] && block->columns.finite[column]};
    return ref_sum(problem->spec->nodes[problem->spec->dots[0].node].type, products);
}
