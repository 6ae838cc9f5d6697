// Reads lines of an operand of dot, with its scale and zero point applied.
#ifndef WT_TOOLS_REFERENCE_OPERAND_H
#define WT_TOOLS_REFERENCE_OPERAND_H

#include "tools/reference/epilogue.h"

enum { REF_BLOCK = 128, REF_LINE_MULTIPLE = 8 };

// Some positions along one index.
typedef struct {
    wt_index index;
    int count;
    int64_t positions[REF_BLOCK];
} ref_lines;

// [k][line]; the padding spreads it over the cache. Lines are filled up to REF_LINE_MULTIPLE with
// 0.
typedef double ref_panel[REF_BLOCK][REF_BLOCK + 4];

// What is known of all of a line that has been read.
typedef struct {
    double quantum; // the largest power of two that divides each term of each element
    double stored_quantum, stored_largest; // of its elements before any scale
    bool has_infinity;                     // or a NaN that one made
    bool has_nan;
    bool may_vanish; // an element that is not 0 may round to 0
    bool unbounded;  // a scale or zero point is infinite, or a weight may overflow
} ref_line;

typedef struct {
    const ref_problem *problem;
    const wt_dot_operand *form;
    wt_type dot_type;
    wt_type multiplied_as; // the 16-bit type that it is dequantised to, or else its own
    bool flushes;          // subnormals of that type
    bool folded;           // its scale or zero point is applied to partial sums
    int short_fraction;    // the bits that sums of its products keep, if fewer than the dot's type
    ref_epilogue constants;

    ref_line lines[REF_BLOCK];
    // Of the last stretch along k that was read:
    ref_panel values;
    ref_panel sizes;  // the sum of the absolute values of an element's terms, and its error
    ref_panel errors; // how far the kernel's element may be off
    bool has_errors;  // one of them is above 0
} ref_operand;

// `side` is 0 for the operand that carries m, and 1 for the other.
void ref_operand_start(ref_operand *operand, const ref_problem *problem, const wt_target *target,
                       const wt_dot *dot, int side);

// Reads `depth` elements of each line, from k = `first` on, which is a multiple of REF_BLOCK.
void ref_operand_read(ref_operand *operand, int64_t batch, const ref_lines *lines, int64_t first,
                      int depth);

#endif
