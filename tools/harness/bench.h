// How long work takes: measured on a GPU, or else predicted by the simulator's timing model.
#ifndef WT_TOOLS_HARNESS_BENCH_H
#define WT_TOOLS_HARNESS_BENCH_H

#include "tools/harness/problem.h"

typedef struct {
    bool is_measured;
    double us;              // if it is measured, the median
    wtsim_timing predicted; // if it is not
    struct {
        double low_us, high_us; // the 10th and the 90th percentile
        int samples, launches_per_sample, copies;
    } measured;
} harness_timing;

// Times every kernel of the problem's launch, with cold caches. On the simulator it writes only
// attention's lengths and pages, and takes little time at any size. On a GPU it first gives the
// problem random inputs. Either way the lengths stay in `values`.
wt_status harness_bench(harness_problem *problem, harness_timing *timing, wt_error *error);

// For other kinds of work

// Queues the work once on the null stream, with one copy of its buffers.
typedef wt_status (*harness_starter)(void *user, int copy, wt_error *error);

// Adds the kernels that `start` launches to `timing`, without running them.
wt_status harness_predict(const harness_device *device, harness_starter start, void *user,
                          wtsim_timing *timing, wt_error *error);

enum { HARNESS_MAX_COPIES = WTSIM_ROTATED_COPIES };

// How many copies of buffers of this size keep each other out of the caches, when used in turn.
int harness_copies_for(double bytes);

wt_status harness_measure(const harness_device *device, harness_starter start, void *user,
                          int copies, harness_timing *timing, wt_error *error);

#endif
