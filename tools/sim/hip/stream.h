// Work that goes to a stream, where it is either done or captured.
#ifndef WT_SIM_HIP_STREAM_H
#define WT_SIM_HIP_STREAM_H

#include "tools/sim/hip/state.h"

typedef struct hip_work {
    hipError_t (*perform)(const struct hip_work *work);
    void *to; // of a copy or a fill
    const void *from;
    size_t bytes; // of those, or of a launch's arguments
    int byte;
    hipFunction_t function;
    uint64_t function_serial;
    sim_dimensions dimensions;
    void *arguments; // a graph has its own copy
} hip_work;

struct hip_graph {
    hip_object object;
    hip_work *nodes; // in the order of their capture
    size_t count;
};

struct hip_stream {
    hip_object object;
    bool is_blocking;   // it synchronises with the null stream
    hipStream_t origin; // the stream that began the capture that this one is in, or NULL
    // These are the origin's.
    hipGraph_t graph;
    hipStreamCaptureMode mode;
    pthread_t thread;
    bool is_invalidated;
};

// Turns the handles of the default streams into NULL, and checks any other.
hipError_t hip_resolve_stream(hipStream_t *stream);

static inline int hip_device_of(const struct hip_stream *stream) {
    return stream ? stream->object.device : hip_current_device;
}

hipError_t hip_submit(hipStream_t stream, const hip_work *work);
hipError_t hip_graph_add(hipGraph_t graph, const hip_work *work);
void hip_graph_free(hipGraph_t graph);

// Each of these invalidates the captures that forbid the call, and then fails.
hipError_t hip_refuse_in_any_capture(const char *call, hipError_t code);
hipError_t hip_refuse_unless_relaxed(const char *call);
hipError_t hip_refuse_beside_blocking_capture(const char *call);

#endif
