// One CU, cycle by cycle.
#ifndef WT_SIM_TIMING_CU_H
#define WT_SIM_TIMING_CU_H

#include "tools/sim/timing/memory.h"
#include "tools/sim/wavetile_timing.h"

enum { TIMING_SIMDS = 4, TIMING_MAX_WAVES_PER_SIMD = 10 };

// A turn in which a wave may have been ready.
typedef struct {
    unsigned wave; // of the CU
    int64_t cycle;
    wtsim_use waited_for; // since its last turn
    const timing_op *op;
    bool issues;
} timing_turn;

typedef struct {
    void (*on_turn)(void *user, const timing_trace *trace, const timing_turn *turn);
    void *user;
} timing_observer;

typedef struct {
    const timing_trace *trace;
    const timing_surroundings *around;
    unsigned resident;      // copies of the workgroup that share the CU
    unsigned total;         // copies to run; one starts as another ends
    double dispatch_cycles; // before a workgroup starts
    bool skips_windows;
    const timing_observer *observer; // may be NULL
} timing_cu_job;

// Every member is a double that grows in step with the work, so results can be extrapolated.
typedef struct {
    double cycles;
    double drain_cycles;           // after those, until its stores have left the L2
    double loop_cycles;            // from the first MFMA to the end of the last
    double full_rate_mfma_cycles;  // per SIMD
    double spent[WTSIM_USE_COUNT]; // `cycles`, by what a matrix core did or waited for
    double lds_busy, valu_busy, l1_busy, pipe_busy[TIMING_PIPE_COUNT];
} timing_cu_result;

// False if there is no memory.
bool timing_run_cu(const timing_cu_job *job, timing_cu_result *result);

// The same for the whole workgroup, of which the trace may be a part. If it has a folded loop,
// `loop_utilisation` is that of the window, and else that from the first MFMA to the last.
bool timing_extrapolate_cu(timing_cu_job job, timing_cu_result *result, double *loop_utilisation);

// Adds `factor` times `term`.
void timing_add_result(timing_cu_result *sum, double factor, const timing_cu_result *term);

#endif
