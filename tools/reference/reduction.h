// One element of a reduced output, gathered term by term in any order.
#ifndef WT_TOOLS_REFERENCE_REDUCTION_H
#define WT_TOOLS_REFERENCE_REDUCTION_H

#include "tools/reference/estimate.h"

typedef struct {
    ref_terms finite;  // the finite terms of a sum
    ref_estimate rest; // the sum of the others, or the maximum
} ref_total;

ref_total ref_total_start(wt_reduction reduction);

// `type` is that of the terms.
void ref_total_add(ref_total *total, wt_reduction reduction, wt_type type, ref_estimate term);
ref_estimate ref_total_finish(const ref_total *total, wt_reduction reduction, wt_type type);

#endif
