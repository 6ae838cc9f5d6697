// Arithmetic on estimates. Each result's error covers its operands' errors, the kernel's rounding
// and the reference's own.
#ifndef WT_TOOLS_REFERENCE_ESTIMATE_H
#define WT_TOOLS_REFERENCE_ESTIMATE_H

#include "tools/reference/reference.h"

// What is known of the `count` products of one sum.
typedef struct {
    int64_t count;
    double sum, magnitude; // of the products, and of their absolute values
    double quantum;        // a power of two of which each is a multiple
    bool finite;           // every factor is
} ref_products;

// `type` is that in which the kernel computes: WT_I32, WT_F32 or WT_F64.
ref_estimate ref_sum(wt_type type, ref_products products);
ref_estimate ref_arithmetic(wt_type type, wt_node_kind kind, ref_estimate x, ref_estimate y);
ref_estimate ref_call(wt_function function, ref_estimate x);

#endif
