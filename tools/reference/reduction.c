#include "tools/reference/reduction.h"

#include "tools/reference/functions.h"

ref_total ref_total_start(wt_reduction reduction) {
    return (ref_total){.finite.quantum = INFINITY,
                       .rest = ref_exact(reduction == WT_REDUCE_MAX ? -INFINITY : 0)};
}

void ref_total_add(ref_total *total, wt_reduction reduction, wt_type type, ref_estimate term) {
    ref_terms *finite = &total->finite;
    if (reduction == WT_REDUCE_MAX) {
        total->rest = ref_max(total->rest, term);
    } else if (type == WT_I32 || !isfinite(term.value) || isinf(term.error)) {
        total->rest = ref_arithmetic(type, WT_NODE_ADD, total->rest, term);
    } else {
        finite->steps++;
        finite->sum += term.value;
        finite->magnitude += fabs(term.value) + term.error;
        finite->carried += term.error;
        finite->quantum = fmin(finite->quantum, ref_quantum(term.value));
    }
}

ref_estimate ref_total_finish(const ref_total *total, wt_reduction reduction, wt_type type) {
    if (reduction == WT_REDUCE_MAX || type == WT_I32)
        return total->rest;
    ref_estimate sum = ref_sum(type, total->finite);
    if (total->rest.value == 0 && total->rest.error == 0)
        return sum;
    return ref_arithmetic(type, WT_NODE_ADD, total->rest, sum);
}
