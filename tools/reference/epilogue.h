// Evaluates a spec's nodes at one element of its output.
#ifndef WT_TOOLS_REFERENCE_EPILOGUE_H
#define WT_TOOLS_REFERENCE_EPILOGUE_H

#include "tools/reference/reference.h"

typedef struct {
    const ref_problem *problem;
    bool needs_dot;
    int step_count;
    int steps[WT_MAX_NODES];           // the nodes that are computed at each element
    ref_estimate values[WT_MAX_NODES]; // of every node; one that is zeroed or unused stays 0
} ref_epilogue;

void ref_epilogue_init(ref_epilogue *epilogue, const ref_problem *problem);

// Sets `values`.
void ref_epilogue_run(ref_epilogue *epilogue, const int64_t position[WT_INDEX_COUNT],
                      ref_estimate dot);

#endif
