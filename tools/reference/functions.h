// The elementwise functions and comparisons, on estimates.
#ifndef WT_TOOLS_REFERENCE_FUNCTIONS_H
#define WT_TOOLS_REFERENCE_FUNCTIONS_H

#include "tools/reference/estimate.h"

// `x` holds the function's arguments. relu_grad is a choice, which the caller makes.
ref_estimate ref_call(wt_type type, wt_function function, const ref_estimate *x);

ref_estimate ref_max(ref_estimate x, ref_estimate y);

typedef enum { REF_FALSE, REF_TRUE, REF_EITHER } ref_truth;
ref_truth ref_holds(wt_comparison comparison, ref_estimate x, ref_estimate y);

#endif
