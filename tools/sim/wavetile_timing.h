// What libwavetile-sim predicts of a sequence of launches. docs/simulator.md gives the method.
#ifndef WAVETILE_TIMING_H
#define WAVETILE_TIMING_H

#include <stdbool.h>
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
        double peak_tflops;           // of the device, for the type that it mostly multiplies
        double loop_mfma_utilisation; // executed FLOPs per cycle over the peak for their type
        double lds_conflict_cycles;   // in the main loop of one workgroup, all iterations
        uint64_t workgroups;
        uint32_t workgroups_per_cu;
        // "mfma", "power", "valu", "lds", "l1", "l2", "fabric", "hbm", "latency" or "launch"
        const char *bound;
    } main;

    double peak_ghz, hbm_tbs;
    double median_error; // on this device, as a fraction; 0 if it has no calibration
    char model[16];      // changes whenever predictions do

    // The allocations that earlier steps wrote, for the model's own use.
    uint64_t written[8];
    uint32_t written_count;
} wtsim_timing;

// What a wave does for a stretch of time.
typedef enum {
    // It has issued an instruction.
    WTSIM_SPAN_MFMA,
    WTSIM_SPAN_VALU,
    WTSIM_SPAN_LDS_READ,
    WTSIM_SPAN_LDS_WRITE, // or a permute
    WTSIM_SPAN_GLOBAL,
    WTSIM_SPAN_OTHER,
    // It is held up before the next.
    WTSIM_SPAN_WAIT_UNIT, // the matrix core or the vector unit is taken
    WTSIM_SPAN_WAIT_LDS,
    WTSIM_SPAN_WAIT_MEMORY,
    WTSIM_SPAN_WAIT_BARRIER,
    WTSIM_SPAN_WAIT_OTHER,
    WTSIM_SPAN_KIND_COUNT
} wtsim_span_kind;

// A wave's spans come in order and leave no gap. They overlap only where an MFMA or a long vector
// instruction keeps its unit while the wave goes on.
typedef struct {
    uint16_t place; // among the workgroups that share the CU; one follows another in each place
    uint8_t wave, simd;
    wtsim_span_kind kind;
    int64_t start, end; // cycles
    // The instruction that was issued or is held up. Its text lives as long as the module.
    uint64_t address;
    const char *mnemonic, *operands;
    bool in_main_loop;
} wtsim_span;

typedef void (*wtsim_span_callback)(void *user, const wtsim_span *span);

#endif
