// A stand-in for NVIDIA's driver. It keeps the driver's rules for contexts, shared memory and
// tensor maps, and runs no kernel. Its devices are an H100, another and an A100, or none with
// MOCK_NO_GPU.
#ifndef WT_TESTS_CUDA_MOCK_H
#define WT_TESTS_CUDA_MOCK_H

#include <stdint.h>

// What it writes into a tensor map.
typedef struct {
    const void *address;
    uint64_t extents[4], stride_bytes[3];
    uint32_t box[4], rank;
    int type, swizzle;
} mock_map;

typedef struct {
    int contexts[8], depth; // the thread's stack, as numbers of devices
    int modules, launches;
    // Called at each launch, if set.
    void (*on_launch)(int device, unsigned lds_bytes, void *stream, void **parameters);
} mock_state;

extern mock_state mock;

#endif
