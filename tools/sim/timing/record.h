// Records the trace of one workgroup.
#ifndef WT_SIM_TIMING_RECORD_H
#define WT_SIM_TIMING_RECORD_H

#include "tools/sim/timing/trace.h"
#include "tools/sim/timing/walk.h"

// A workgroup, and the instructions that its first wave executes.
typedef struct {
    uint64_t index;
    double length;
    uint64_t count; // it stands for itself and those up to the next probe
} timing_probe;

// The allocations that a launch was seen to reach, in the order of their streams.
typedef struct {
    struct {
        uint64_t address, bytes;
        bool is_written;
    } list[TIMING_MAX_STREAMS];
    unsigned count;
} timing_streams;

unsigned timing_stream_of(timing_streams *streams, uint64_t address);

// The walker must follow addresses. Free the trace even if this fails.
bool timing_record(const sim_launch *launch, timing_walker *walker, const timing_probe *probe,
                   timing_streams *streams, timing_trace *trace, sim_fault *fault);

#endif
