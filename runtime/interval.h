// A launch record's formulas over ranges of sizes, by interval arithmetic.
#ifndef WT_RUNTIME_INTERVAL_H
#define WT_RUNTIME_INTERVAL_H

#include "runtime/interpreter.h"

typedef struct {
    int64_t low, high;
} wt_interval;

// A range for each size slot.
typedef struct {
    int64_t low[WT_RECORD_MAX_SIZES], high[WT_RECORD_MAX_SIZES];
} wt_box;

// The result holds every value that the operands can give, and is exact if they are single values.
static inline wt_interval wt_interval_combine(int kind, wt_interval left, wt_interval right) {
    switch (kind) {
    case WT_TERM_SUBTRACT:
        return (wt_interval){wt_term_combine(kind, left.low, right.high),
                             wt_term_combine(kind, left.high, right.low)};
    case WT_TERM_DIVIDE_UP:
        return (wt_interval){
            right.low > 0 ? wt_term_combine(kind, left.low, right.high) : 0,
            wt_term_combine(kind, left.high, right.low > 0 ? right.low : right.high > 0),
        };
    case WT_TERM_REMAINDER:
        if (right.high < 1)
            return (wt_interval){0, 0};
        if (right.low == right.high && left.low / right.low == left.high / right.low)
            return (wt_interval){left.low % right.low, left.high % right.low};
        return (wt_interval){0, wt_term_combine(WT_TERM_MIN, left.high, right.high - 1)};
    default: // the rest rise with both operands
        return (wt_interval){wt_term_combine(kind, left.low, right.low),
                             wt_term_combine(kind, left.high, right.high)};
    }
}

// No problem in the box needs a larger workspace.
static inline int64_t wt_most_workspace(const wt_record *record, const wt_box *sizes, int cus) {
    wt_interval values[WT_RECORD_MAX_TERMS];
    for (int i = 0; i < record->term_count; i++) {
        const wt_term *term = &record->terms[i];
        values[i] = wt_term_is_leaf(term)
                        ? (wt_interval){wt_term_leaf(term, sizes->low, cus),
                                        wt_term_leaf(term, sizes->high, cus)}
                        : wt_interval_combine(term->kind, values[term->left], values[term->right]);
    }
    return values[record->workspace_bytes].high;
}

#endif
