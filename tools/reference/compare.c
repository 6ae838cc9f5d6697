// Judges stored elements. Rounding keeps order, so a right one lies between the rounded ends of its
// estimate, and the store needs no tolerance of its own.
#include <math.h>
#include <string.h>

#include "tools/reference/estimate.h"
#include "tools/reference/formats.h"

// Whether a kernel that lost its way, and so stored 0, NaN or an extreme, would be caught.
static bool is_telling(wt_type type, double low, double high) {
    return (low > 0 || high < 0) && low > ref_formats[type].lowest &&
           high < ref_formats[type].highest;
}

static void judge(ref_verdict *verdict, const ref_answer *answer, size_t element, double got,
                  const int64_t position[WT_MAX_RANK]) {
    wt_type type = answer->type;
    ref_estimate estimate = answer->elements[element];
    if (estimate.error == REF_UNWRITTEN) {
        verdict->compared--;
        return;
    }
    verdict->exact += estimate.error == 0;
    if (isinf(estimate.error)) {
        verdict->unbounded++;
        return;
    }
    double low = ref_round(type, ref_low(estimate)), high = ref_round(type, ref_high(estimate));
    verdict->telling += is_telling(type, low, high);
    ref_gap gap = answer->gaps ? answer->gaps[element] : (ref_gap){0};
    if (gap.low < gap.high) { // it is held to the nearer branch
        estimate = got - gap.low < gap.high - got ? ref_between(ref_low(estimate), gap.low)
                                                  : ref_between(gap.high, ref_high(estimate));
        low = ref_round(type, ref_low(estimate));
        high = ref_round(type, ref_high(estimate));
    }
    double expected = ref_round(type, estimate.value);
    if (got == expected || (isnan(got) && isnan(expected)))
        return;
    double miss = fabs(ref_rounding_edge(type, got, estimate.value) - estimate.value);
    double ratio = estimate.error == 0 || isnan(got) ? INFINITY : miss / estimate.error;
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
    ref_verdict verdict = {.compared = answer->count};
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
        judge(&verdict, answer, element, ref_load(answer->type, stored, offset), position);
        for (int i = answer->rank - 1; i >= 0 && ++in_sample[i] == answer->sampled[i]; i--)
            in_sample[i] = 0;
    }
    return verdict;
}

void ref_verdict_add(ref_verdict *whole, int parameter, const ref_verdict *one) {
    if (whole->wrong == 0)
        whole->first_wrong = one->first_wrong;
    whole->compared += one->compared;
    whole->wrong += one->wrong;
    whole->exact += one->exact;
    whole->unbounded += one->unbounded;
    whole->telling += one->telling;
    whole->skipped += one->skipped;
    whole->worst_ratio = fmax(whole->worst_ratio, one->worst_ratio);

    uint64_t bit = 1ULL << parameter;
    if (one->wrong)
        whole->wrong_outputs |= bit;
    else if (one->compared == one->unbounded)
        whole->unchecked_outputs |= one->compared + one->skipped ? bit : 0;
    else if (one->telling == 0)
        whole->weak_outputs |= bit;
}
