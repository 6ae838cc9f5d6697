// Computes attention and its log-sum-exp for a block of queries, with their error bounds.
#ifndef WT_TOOLS_REFERENCE_SOFTMAX_H
#define WT_TOOLS_REFERENCE_SOFTMAX_H

#include "tools/reference/dot.h"
#include "tools/reference/sequences.h"

enum { REF_MAX_HEAD = 256, REF_HEAD_PANELS = REF_MAX_HEAD / REF_BLOCK };

typedef struct {
    int64_t h, sq; // the caller sets these two
    ref_estimate result[REF_MAX_HEAD], logsumexp;
} ref_query;

// Queries of one sequence, whose heads share their keys.
typedef struct {
    ref_sequence sequence;
    int count;
    ref_query list[REF_BLOCK];
} ref_queries;

// Room to work in; free() it.
typedef struct ref_softmax ref_softmax;
ref_softmax *ref_softmax_create(const ref_problem *problem, const wt_target *target);

void ref_softmax_run(ref_softmax *self, ref_queries *queries);

// What multiplies q.k, and what multiplies the result, at the position's batch and head.
typedef struct {
    double scores, values;
} ref_attention_scales;

typedef struct {
    ref_epilogue nodes;
} ref_scale_reader;

void ref_scale_reader_init(ref_scale_reader *reader, const ref_problem *problem);
ref_attention_scales ref_read_scales(ref_scale_reader *reader,
                                     const int64_t position[WT_INDEX_COUNT]);

#endif
