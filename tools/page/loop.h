// A stretch of a kernel's main loop on one simulated CU: what each wave does, and when.
#ifndef WT_TOOLS_PAGE_LOOP_H
#define WT_TOOLS_PAGE_LOOP_H

#include "tools/harness/problem.h"

typedef struct {
    int place, wave, simd;
    wtsim_span_kind kind;
    int start, end;       // cycles since the start of the stretch
    char instruction[80]; // with its address
} page_span;

typedef struct {
    page_span *spans; // in order for each wave; none if the kernel multiplies nothing
    size_t count;
    int cycles;
    int iterations;              // 0 if no MFMA runs twice; the stretch then starts at the first
    int shortest, mean, longest; // cycles of the iterations that were simulated
    bool is_cut;                 // short, since it had too many spans
} page_loop;

// Traces the problem's first launch, on a simulated device. Free the loop even if this fails.
wt_status page_loop_trace(harness_problem *problem, page_loop *loop, wt_error *error);
void page_loop_free(page_loop *loop);

#endif
