// The table of thresholds that a launcher chooses a variant from.
#ifndef WT_TOOLS_AOT_LAUNCHER_TABLE_H
#define WT_TOOLS_AOT_LAUNCHER_TABLE_H

#include <stdlib.h>

#include "runtime/interval.h"

// What a threshold is compared with.
enum {
    WT_FEATURE_NONE = 0,
    WT_FEATURE_CUS = 1,
    WT_FEATURE_SIZE = 2,                                      // plus a size slot
    WT_FEATURE_GRAIN = WT_FEATURE_SIZE + WT_RECORD_MAX_SIZES, // likewise: how a size is aligned
    WT_FEATURE_COUNT = WT_FEATURE_GRAIN + WT_RECORD_MAX_SIZES,
};

// A node of a binary tree. A problem whose feature is at most the limit goes on to the following
// node, and any other to the one numbered `next`. A leaf has no feature, and ranks `next` variants,
// the best first, which the table's rankings list from `limit` on.
typedef struct {
    int32_t limit;
    uint16_t feature, next;
} wt_threshold;

// A variant that was timed as the fastest for exactly this problem.
typedef struct {
    int32_t variant, cus;
    int64_t sizes[WT_RECORD_MAX_SIZES];
} wt_timed_choice;

typedef struct {
    int variant_count, timed_count;
    const wt_threshold *thresholds;
    const uint16_t *rankings;
    const wt_timed_choice *timed; // sorted by CUs, then sizes
} wt_table;

static inline int64_t wt_feature(int feature, const int64_t *sizes, int cus) {
    if (feature == WT_FEATURE_CUS)
        return cus;
    if (feature < WT_FEATURE_GRAIN)
        return sizes[feature - WT_FEATURE_SIZE];
    return __builtin_ctzll((uint64_t)sizes[feature - WT_FEATURE_GRAIN] | 128);
}

static inline int wt_timed_order(const void *left, const void *right) {
    const wt_timed_choice *a = left, *b = right;
    int64_t difference = a->cus - b->cus;
    for (int slot = 0; slot < WT_RECORD_MAX_SIZES && !difference; slot++)
        difference = a->sizes[slot] - b->sizes[slot];
    return (difference > 0) - (difference < 0);
}

static inline const wt_timed_choice *wt_table_timed(const wt_table *table, const int64_t *sizes,
                                                    int size_count, int cus) {
    if (table->timed_count == 0)
        return NULL;
    wt_timed_choice wanted = {.cus = cus};
    memcpy(wanted.sizes, sizes, (size_t)size_count * sizeof *sizes);
    return bsearch(&wanted, table->timed, (size_t)table->timed_count, sizeof wanted,
                   wt_timed_order);
}

// Goes after wt_call_sizes, and leaves the chosen variant's terms in the call. `records` has one
// for each variant. Returns -1, with the reason in the call, if none fits.
static inline int wt_table_choose(const wt_table *table, const wt_record *records, wt_call *call,
                                  int cus, uint64_t max_workspace_bytes) {
    const wt_threshold *at = table->thresholds;
    while (at->feature != WT_FEATURE_NONE)
        at = wt_feature(at->feature, call->sizes, cus) <= at->limit ? at + 1
                                                                    : &table->thresholds[at->next];
    const wt_timed_choice *timed =
        wt_table_timed(table, call->sizes, records->signature.size_count, cus);

    // The timed variant, then the ranked ones, then any.
    int64_t least_bytes = INT64_MAX;
    for (int i = timed ? -1 : 0; i < at->next + table->variant_count; i++) {
        int variant = i < 0          ? timed->variant
                      : i < at->next ? table->rankings[at->limit + i]
                                     : i - at->next;
        if (!wt_call_terms(call, &records[variant], cus))
            continue;
        if ((uint64_t)call->workspace_bytes <= max_workspace_bytes)
            return variant;
        least_bytes = wt_term_combine(WT_TERM_MIN, least_bytes, call->workspace_bytes);
    }
    if (least_bytes < INT64_MAX)
        wt_call_refuse(
            call, "these sizes need a workspace of %" PRId64 " bytes, but the limit is %" PRIu64,
            least_bytes, max_workspace_bytes);
    return -1;
}

// The workspace over a box of sizes. Each function gives a bound that is at least `known`.

enum { WT_BOUND_HALVINGS = 8 };

// Intervals overshoot where a size both divides and multiplies, as attention's heads do. So halve
// the box along the size that is most to blame.
static inline int64_t wt_box_workspace(const wt_record *record, const wt_box *sizes, int cus,
                                       int64_t known, int halvings) {
    int64_t most = wt_most_workspace(record, sizes, cus), least = most - most / 8;
    if (most <= known)
        return known;
    int blamed = -1;
    for (int slot = 0; halvings > 0 && slot < record->signature.size_count; slot++) {
        wt_box face = *sizes;
        face.low[slot] = face.high[slot];
        int64_t there = wt_most_workspace(record, &face, cus);
        blamed = there < least ? slot : blamed;
        least = wt_term_combine(WT_TERM_MIN, least, there);
    }
    if (blamed < 0)
        return most;
    wt_box lower = *sizes, upper = *sizes;
    lower.high[blamed] = sizes->low[blamed] + (sizes->high[blamed] - sizes->low[blamed]) / 2;
    upper.low[blamed] = lower.high[blamed] + 1;
    known = wt_box_workspace(record, &upper, cus, known, halvings - 1);
    return wt_box_workspace(record, &lower, cus, known, halvings - 1);
}

static inline int64_t wt_subtree_workspace(const wt_table *table, const wt_record *records,
                                           int node, const wt_box *sizes, int cus, int64_t known) {
    const wt_threshold *at = &table->thresholds[node];
    if (at->feature == WT_FEATURE_NONE)
        return wt_box_workspace(&records[table->rankings[at->limit]], sizes, cus, known,
                                WT_BOUND_HALVINGS);
    wt_box lower = *sizes, upper = *sizes;
    bool has_lower = true, has_upper = true;
    if (at->feature == WT_FEATURE_CUS) {
        has_lower = cus <= at->limit;
        has_upper = !has_lower;
    } else if (at->feature < WT_FEATURE_GRAIN) {
        int slot = at->feature - WT_FEATURE_SIZE;
        lower.high[slot] = wt_term_combine(WT_TERM_MIN, sizes->high[slot], at->limit);
        upper.low[slot] = wt_term_combine(WT_TERM_MAX, sizes->low[slot], (int64_t)at->limit + 1);
        has_lower = lower.low[slot] <= lower.high[slot];
        has_upper = upper.low[slot] <= upper.high[slot];
    }
    if (has_upper)
        known = wt_subtree_workspace(table, records, at->next, &upper, cus, known);
    return has_lower ? wt_subtree_workspace(table, records, node + 1, &lower, cus, known) : known;
}

// No problem in the box has a first choice that needs a larger workspace.
static inline int64_t wt_table_workspace(const wt_table *table, const wt_record *records,
                                         const wt_box *sizes, int cus) {
    int64_t most = wt_subtree_workspace(table, records, 0, sizes, cus, 0);
    for (int i = 0; i < table->timed_count; i++) {
        const wt_timed_choice *timed = &table->timed[i];
        bool inside = timed->cus == cus;
        wt_box point = *sizes;
        for (int slot = 0; slot < records->signature.size_count; slot++) {
            point.low[slot] = point.high[slot] = timed->sizes[slot];
            inside &= sizes->low[slot] <= point.low[slot] && point.low[slot] <= sizes->high[slot];
        }
        if (inside)
            most = wt_term_combine(WT_TERM_MAX, most,
                                   wt_most_workspace(&records[timed->variant], &point, cus));
    }
    return most;
}

#endif
