// One CU's way to memory: its L1, and its share of the L2, the fabric and HBM.
#ifndef WT_SIM_TIMING_MEMORY_H
#define WT_SIM_TIMING_MEMORY_H

#include "tools/sim/timing/trace.h"

// The queues behind the L1. Each serves the CU at a steady rate.
typedef enum { TIMING_L2, TIMING_FABRIC, TIMING_HBM, TIMING_PIPE_COUNT } timing_pipe;

// What becomes of a stream's lines when this CU asks the L2 for them for the first time.
typedef struct {
    double reaching[TIMING_PIPE_COUNT]; // the share that gets as far as each pipe
    double far_cycles;                  // mean wait beyond the L2's, on an idle chip
} timing_stream;

// All times are in the CU's cycles.
typedef struct {
    double l1_cycles, l2_cycles;           // latency of a hit
    double line_cycles[TIMING_PIPE_COUNT]; // for a line that is read
    double sector_cycles;                  // in the L2, for 64 bytes that are written
    double write_back_cycles;              // beyond it, for the same
    double atomic_sector_cycles, atomic_cycles;
    double queueing; // by how much far_cycles grows on a saturated chip
    timing_stream streams[TIMING_MAX_STREAMS];
} timing_surroundings;

enum { TIMING_L1_LINES = 256, TIMING_L1_REQUESTS = 12, TIMING_TAGS = 8192 };

// The lines that a CU has fetched lately. Starts as zeros.
typedef struct {
    uint32_t misses;
    struct {
        uint32_t line, miss; // the value of `misses` once it was fetched
    } slots[TIMING_TAGS];
} timing_tags;

typedef enum { TIMING_IN_L1, TIMING_IN_L2, TIMING_NEW } timing_reuse;

// Where the CU's own earlier reads have left the line. It is then in the L1.
timing_reuse timing_touch(timing_tags *tags, uint32_t line);

// Starts as zeros, but for `around`.
typedef struct {
    const timing_surroundings *around;
    double request_done[TIMING_L1_REQUESTS], line_done[TIMING_L1_LINES]; // rings
    uint32_t requests;
    timing_tags tags;
    double l1_free, last_return;
    double pipe_free[TIMING_PIPE_COUNT], write_back_free;
    double load, load_time; // recent use of the busiest pipe past the L2, and when that was
    double l1_busy, pipe_busy[TIMING_PIPE_COUNT];
} timing_memory;

// When the L1's queue has room for another request.
static inline double timing_memory_accepts(const timing_memory *memory) {
    return memory->request_done[memory->requests % TIMING_L1_REQUESTS];
}

// Returns when the access counts as done. Workgroups that replay one trace differ in `salt`.
double timing_memory_access(timing_memory *memory, const timing_op *op, const uint32_t *lines,
                            uint32_t salt, double now);

#endif
