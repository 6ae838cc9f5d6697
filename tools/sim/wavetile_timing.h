// What libwavetile-sim predicts of a sequence of launches. docs/simulator.md gives the method.
#ifndef WAVETILE_TIMING_H
#define WAVETILE_TIMING_H

#include <stdint.h>

// Predictions are of launches that use up to this many copies of their buffers in turn.
enum { WTSIM_ROTATED_COPIES = 100 };

// What a matrix core does in a cycle, or else what its waves are held up by.
typedef enum {
    WTSIM_USE_MFMA,
    WTSIM_USE_VALU,
    WTSIM_USE_ISSUE,        // other instructions' turns, no-ops and branches
    WTSIM_USE_LDS,          // its queue, a store's transfer, or lgkmcnt
    WTSIM_USE_MEMORY_QUEUE, // the L1 takes no more requests
    WTSIM_USE_MEMORY_WAIT,  // vmcnt, and the last stores
    WTSIM_USE_BARRIER,
    WTSIM_USE_NO_WORKGROUP, // the grid is small, or its last round is partial
    WTSIM_USE_LAUNCH,       // starting the kernel and its workgroups
    WTSIM_USE_COUNT
} wtsim_use;

// Start with zeros. Each step of a sequence adds to it.
typedef struct {
    double us, cycles;
    double cycles_in[WTSIM_USE_COUNT]; // means over the CUs, which sum to `cycles`
    double mfma_flops;                 // as executed, padding included
    double l2_read_bytes, fabric_read_bytes, hbm_read_bytes, written_bytes;
    uint32_t steps;

    // The kernel with the most MFMA work.
    struct {
        double us, mfma_flops;
        double loop_mfma_utilisation; // executed FLOPs per cycle over the peak for their type
        double lds_conflict_cycles;   // in the main loop of one workgroup, all iterations
        uint64_t workgroups;
        uint32_t workgroups_per_cu;
        // "mfma", "power", "valu", "lds", "l1", "l2", "fabric", "hbm", "latency" or "launch"
        const char *bound;
    } main;

    double peak_ghz;
    double median_error; // on this device, as a fraction; 0 if it has no calibration
    char model[16];      // changes whenever predictions do

    // The allocations that earlier steps wrote, for the model's own use.
    uint64_t written[8];
    uint32_t written_count;
} wtsim_timing;

#endif
