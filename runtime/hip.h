// The HIP runtime, or NVIDIA's driver in its place, opened when first needed.
#ifndef WT_RUNTIME_HIP_H
#define WT_RUNTIME_HIP_H

#include "runtime/wavetile.h"

enum { WT_HIP_HOST_TO_DEVICE = 1, WT_HIP_DEVICE_TO_HOST = 2 };

// Where hipDeviceProp_t holds gcnArchName and multiProcessorCount. ROCm 6 laid it out anew.
enum {
    WT_HIP_TARGET_AT = 1160,
    WT_HIP_CUS_AT = 388,
    WT_HIP_OLD_TARGET_AT = 396,
    WT_HIP_OLD_CUS_AT = 336,
};

// Each function returns a hipError_t, which is 0 for success.
typedef struct {
    void *library; // for dlsym
    const char *path;
    const struct wt_cuda *cuda; // NULL unless the library is NVIDIA's driver
    const char *(*hipGetErrorString)(int code);
    int (*hipRuntimeGetVersion)(int *version);
    int (*hipGetDeviceCount)(int *count);
    int (*hipGetDevice)(int *device);
    int (*hipSetDevice)(int device);
    int (*hipDeviceSynchronize)(void);
    int (*hipMalloc)(void **pointer, size_t bytes);
    int (*hipFree)(void *pointer);
    int (*hipMemcpy)(void *to, const void *from, size_t bytes, int direction);
    int (*hipMemset)(void *to, int byte, size_t bytes);
    int (*hipModuleLoadData)(void **module, const void *image);
    int (*hipModuleUnload)(void *module);
    int (*hipModuleGetFunction)(void **function, void *module, const char *name);
    int (*hipModuleLaunchKernel)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                 unsigned block_x, unsigned block_y, unsigned block_z,
                                 unsigned lds_bytes, void *stream, void **parameters, void **extra);
    // HIP sets one of these. The structs that they fill differ.
    int (*hipGetDevicePropertiesR0600)(void *properties, int device);
    int (*hipGetDeviceProperties)(void *properties, int device);
} wt_hip;

typedef struct {
    char name[256];
    char target_id[256]; // such as "gfx942:sramecc+:xnack-" or "sm_90"
    int cus;
} wt_device;

// The table lives as long as the context. Fails with WT_NO_DEVICE if there is no library.
const wt_hip *wt_context_hip(wt_context *context, wt_error *error);

// Turns the result of the HIP function `call` into a status.
wt_status wt_hip_check(const wt_hip *hip, int code, const char *call, wt_error *error);

// Makes `device` current. If that succeeds, wt_hip_leave must put back the one that was.
wt_status wt_hip_enter(const wt_hip *hip, int device, int *previous, wt_error *error);
void wt_hip_leave(const wt_hip *hip, int device, int previous);

// Such as "6.3.42134", or "CUDA 13.0" for NVIDIA's driver. Returns NULL if the library does not
// say.
const char *wt_hip_version(const wt_hip *hip, char text[32]);

// Fails with WT_NO_DEVICE rather than count 0.
wt_status wt_hip_device_count(const wt_hip *hip, int *count, wt_error *error);
wt_status wt_hip_device(const wt_hip *hip, int index, wt_device *device, wt_error *error);

#endif
