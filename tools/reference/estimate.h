// Arithmetic on estimates. Each result's error covers its operands' errors, the kernel's rounding
// and the reference's own.
#ifndef WT_TOOLS_REFERENCE_ESTIMATE_H
#define WT_TOOLS_REFERENCE_ESTIMATE_H

#include <math.h>

#include "tools/reference/reference.h"

static inline ref_estimate ref_exact(double value) {
    return (ref_estimate){value, 0};
}

static inline ref_estimate ref_unbounded(double value) {
    return (ref_estimate){value, INFINITY};
}

static inline bool ref_is_nan(ref_estimate x) {
    return x.error == 0 && isnan(x.value);
}

static inline double ref_low(ref_estimate x) {
    return x.value - x.error;
}

static inline double ref_high(ref_estimate x) {
    return x.value + x.error;
}

ref_estimate ref_between(double low, double high);

// The value of the lowest bit that is set; infinite for 0.
double ref_quantum(double value);

// What is known of the finite terms of one sum.
typedef struct {
    int64_t steps;         // the most roundings that lie between a term and the result
    double sum, magnitude; // of the terms, and of their absolute values
    double carried;        // the sum of their own errors
    double quantum;        // a power of two of which each is a multiple
    bool regrouped;        // factors are taken out of partial sums, and may change their signs
} ref_terms;

// Types are those in which the kernel computes: WT_I32, WT_F32 or WT_F64. A sum is of floats.
ref_estimate ref_sum(wt_type type, ref_terms terms);
ref_estimate ref_convert(wt_type from, wt_type to, ref_estimate x);
ref_estimate ref_arithmetic(wt_type type, wt_node_kind kind, ref_estimate x, ref_estimate y);

#endif
