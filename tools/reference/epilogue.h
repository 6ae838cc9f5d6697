// Evaluates some of a spec's nodes at one position, with the dots given.
#ifndef WT_TOOLS_REFERENCE_EPILOGUE_H
#define WT_TOOLS_REFERENCE_EPILOGUE_H

#include "tools/reference/reference.h"

typedef struct {
    int node;
    ref_estimate estimate;
    ref_gap gap;
} ref_result;

typedef struct {
    const ref_problem *problem;
    bool needs_dot[WT_MAX_DOTS];
    int result_count, step_count;
    ref_result results[WT_MAX_PARAMETERS];
    int steps[WT_MAX_NODES];           // the nodes that are computed at each position
    ref_estimate values[WT_MAX_NODES]; // of every node; one that is zeroed or unused stays 0
    unsigned choices;                  // a bit for each comparison that may go either way
    int doubts;                        // how many of those this evaluation has met
} ref_epilogue;

// There will be a result for each of `nodes`.
void ref_epilogue_init(ref_epilogue *epilogue, const ref_problem *problem, const int *nodes,
                       int count);

// Sets `results`. Where comparisons may go either way, it tries each combination, so that a branch
// is never mixed with its opposite. `dots` may be NULL if none is needed; with attention they are
// its result and its log-sum-exp.
void ref_epilogue_run(ref_epilogue *epilogue, const int64_t position[WT_INDEX_COUNT],
                      const ref_estimate *dots);

#endif
