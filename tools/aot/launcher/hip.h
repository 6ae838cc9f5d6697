// The driver for AMD's GPUs. The program links HIP, so a stream always belongs to the copy that is
// called here.
#ifndef WT_TOOLS_AOT_LAUNCHER_HIP_H
#define WT_TOOLS_AOT_LAUNCHER_HIP_H

#include "tools/aot/launcher/state.h"

// They have names of their own, so that HIP's header may be in the same translation unit.
const char *wt_hip_error_text(int code) __asm__("hipGetErrorString");
int wt_hip_count_devices(int *count) __asm__("hipGetDeviceCount");
int wt_hip_get_device(int *device) __asm__("hipGetDevice");
int wt_hip_set_device(int device) __asm__("hipSetDevice");
int wt_hip_load_module(void **module, const void *image) __asm__("hipModuleLoadData");
int wt_hip_unload_module(void *module) __asm__("hipModuleUnload");
int wt_hip_get_function(void **function, void *module,
                        const char *name) __asm__("hipModuleGetFunction");
int wt_hip_launch(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                  unsigned block_x, unsigned block_y, unsigned block_z, unsigned lds_bytes,
                  void *stream, void **parameters, void **extra) __asm__("hipModuleLaunchKernel");
// ROCm 6 brought the first, and laid hipDeviceProp_t out anew for it.
__attribute__((weak)) int wt_hip_properties(void *properties,
                                            int device) __asm__("hipGetDevicePropertiesR0600");
__attribute__((weak)) int wt_hip_old_properties(void *properties,
                                                int device) __asm__("hipGetDeviceProperties");

static inline int wt_driver_check(int code, const char *call, char *message) {
    if (code == 0)
        return WT_BUNDLE_OK;
    return WT_BUNDLE_FAIL(message, WT_BUNDLE_DEVICE_FAILED, "%s failed: %s (HIP error %d)", call,
                          wt_hip_error_text(code), code);
}

static inline int wt_driver_count(int *count, char *message) {
    int code = wt_hip_count_devices(count);
    if (code == 0 && *count > 0)
        return WT_BUNDLE_OK;
    return WT_BUNDLE_FAIL(
        message, WT_BUNDLE_NO_DEVICE,
        "no AMD GPU was found (%s); check the amdgpu driver and access to /dev/kfd",
        code ? wt_hip_error_text(code) : "0 devices");
}

// Fills in all but the index. If that succeeds, wt_driver_close must follow.
static inline int wt_driver_open(wt_bundle_gpu *gpu, char *message) {
    __attribute__((aligned(8))) char properties[4096] = {0}; // hipDeviceProp_t may grow
    bool is_new = wt_hip_properties != NULL;
    int code = (is_new ? wt_hip_properties : wt_hip_old_properties)(properties, gpu->index);
    snprintf(gpu->name, sizeof gpu->name, "%.255s", properties);
    snprintf(gpu->target_id, sizeof gpu->target_id, "%.255s", properties + (is_new ? 1160 : 396));
    memcpy(&gpu->cus, properties + (is_new ? 388 : 336), sizeof gpu->cus);
    if (code == 0 && gpu->cus < 1)
        return WT_BUNDLE_FAIL(message, WT_BUNDLE_DEVICE_FAILED, "device %d reports %d CUs",
                              gpu->index, gpu->cus);
    return wt_driver_check(code, "hipGetDeviceProperties", message);
}

static inline void wt_driver_close(const wt_bundle_gpu *gpu) {
    (void)gpu;
}

// What a thread has as current.
typedef int wt_driver_place;

// Makes the GPU current. If that succeeds, wt_driver_leave must follow.
static inline int wt_driver_enter(const wt_bundle_gpu *gpu, wt_driver_place *previous,
                                  char *message) {
    int status = wt_driver_check(wt_hip_get_device(previous), "hipGetDevice", message);
    if (status || *previous == gpu->index)
        return status;
    return wt_driver_check(wt_hip_set_device(gpu->index), "hipSetDevice", message);
}

static inline void wt_driver_leave(const wt_bundle_gpu *gpu, wt_driver_place previous) {
    if (previous != gpu->index)
        wt_hip_set_device(previous);
}

// The rest need their GPU to be current.

// Sets the variant's handle if there is one to unload, even after a failure.
static inline int wt_driver_load(const wt_record *record, wt_loaded_variant *variant,
                                 char *message) {
    void *handle = NULL;
    int code = wt_hip_load_module(&handle, variant->code);
    if (code)
        return wt_driver_check(code, "hipModuleLoadData", message);
    variant->handle = handle;
    for (int i = 0; i < record->launch_count && code == 0; i++)
        code = wt_hip_get_function(&variant->functions[i], handle, record->launches[i].entry);
    return wt_driver_check(code, "hipModuleGetFunction", message);
}

static inline void wt_driver_unload(const wt_loaded_variant *variant) {
    wt_hip_unload_module(variant->handle);
}

static inline int wt_driver_launch(const wt_call *call, const wt_record *record,
                                   const wt_operands *operands, const wt_loaded_variant *variant,
                                   void *stream, char *message) {
    int code = wt_call_launch(call, record, operands, wt_hip_launch, variant->functions, stream);
    return wt_driver_check(code, "hipModuleLaunchKernel", message);
}

#endif
