// NVIDIA's driver, behind HIP's table of functions. HIP's module API is a copy of the driver's, so
// the runtime and the tools keep one way to load and launch.
#ifndef WT_RUNTIME_CUDA_H
#define WT_RUNTIME_CUDA_H

#include <stdbool.h>

#include "runtime/hip.h"
#include "runtime/tensor_maps.h"

#define WT_CUDA_LIBRARY "libcuda.so.1"
#define WT_WITHOUT_CUDA "this wavetile was built with -Dcuda=disabled"

// What the driver needs beyond that table. Each function returns a CUresult.
struct wt_cuda {
    // A thread has a stack of contexts, which may be empty, in place of a current device.
    int (*push_device)(int device);
    int (*pop_device)(void);
    int (*describe)(int index, wt_device *device);
    int (*allow_dynamic_lds)(void *function, int bytes);
    wt_map_encoder encode_map;
};

// Fills in the table, whose library and path are set. A process can hold only one driver.
bool wt_cuda_bind(wt_hip *hip, wt_error *error);

#endif
