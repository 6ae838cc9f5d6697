// Where the queries and keys of attention's sequences lie, and which keys each query sees.
#ifndef WT_TOOLS_REFERENCE_SEQUENCES_H
#define WT_TOOLS_REFERENCE_SEQUENCES_H

#include "tools/reference/reference.h"

typedef struct {
    int64_t first, end;
} ref_span;

static inline int64_t ref_span_length(ref_span span) {
    return span.end > span.first ? span.end - span.first : 0;
}

// Its lengths and starts are clamped as a kernel clamps them.
typedef struct {
    int64_t batch;
    ref_span queries, keys; // along sq and sk
} ref_sequence;

ref_sequence ref_sequence_at(const ref_problem *problem, int64_t batch);

// The keys that some of these queries, which are in use, see. All are positions along sq and sk.
ref_span ref_visible_keys(const wt_attention *attention, const ref_sequence *sequence,
                          ref_span queries);

// Sets the position's sk, and its page and slot if there are pages. It needs the batch.
void ref_locate_key(const ref_problem *problem, int64_t key, int64_t position[WT_INDEX_COUNT]);

#endif
