// Judges stored elements. Rounding keeps order, so a right one lies between the rounded ends of its
// estimate, and the store needs no tolerance of its own.
#include <math.h>
#include <string.h>

#include "tools/reference/formats.h"

static void judge(ref_verdict *verdict, wt_type type, ref_estimate estimate, double got,
                  const int64_t position[WT_MAX_RANK]) {
    verdict->exact += estimate.error == 0;
    if (isinf(estimate.error)) {
        verdict->unbounded++;
        return;
    }
    double expected = ref_round(type, estimate.value);
    if (got == expected || (isnan(got) && isnan(expected)))
        return;
    double miss = fabs(ref_rounding_edge(type, got, estimate.value) - estimate.value);
    double ratio = estimate.error == 0 || isnan(got) ? INFINITY : miss / estimate.error;
    double low = ref_round(type, estimate.value - estimate.error);
    double high = ref_round(type, estimate.value + estimate.error);
    bool right = low <= got && got <= high;
    verdict->worst_ratio = fmax(verdict->worst_ratio, right ? fmin(ratio, 1) : ratio);
    if (right || verdict->wrong++ > 0)
        return;
    memcpy(verdict->first_wrong.position, position, sizeof verdict->first_wrong.position);
    verdict->first_wrong.got = got;
    verdict->first_wrong.expected = expected;
    verdict->first_wrong.bound = fmax(fmax(high - expected, expected - low), 0);
}

ref_verdict ref_compare(const ref_answer *answer, const void *stored) {
    ref_verdict verdict = {0};
    size_t total = 1;
    for (int i = 0; i < answer->rank; i++)
        total *= answer->extents[i];
    verdict.skipped = total - answer->count;

    int64_t in_sample[WT_MAX_RANK] = {0}, position[WT_MAX_RANK] = {0};
    for (size_t element = 0; element < answer->count; element++) {
        size_t offset = 0;
        for (int i = 0; i < answer->rank; i++) {
            position[i] = ref_sample_position(answer->extents[i], answer->sampled[i], in_sample[i]);
            offset = offset * answer->extents[i] + position[i];
        }
        judge(&verdict, answer->type, answer->elements[element],
              ref_load(answer->type, stored, offset), position);
        for (int i = answer->rank - 1; i >= 0 && ++in_sample[i] == answer->sampled[i]; i--)
            in_sample[i] = 0;
    }
    return verdict;
}
