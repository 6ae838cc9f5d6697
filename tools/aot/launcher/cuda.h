// The driver for NVIDIA's GPUs, with the functions of hip.h. The program links libcuda. Code is
// loaded into a device's primary context, which is the one that CUDA's runtime uses.
#ifndef WT_TOOLS_AOT_LAUNCHER_CUDA_H
#define WT_TOOLS_AOT_LAUNCHER_CUDA_H

#include "runtime/tensor_maps.h"
#include "tools/aot/launcher/state.h"

// They have names of their own, so that CUDA's header may be in the same translation unit.
int wt_cu_init(unsigned flags) __asm__("cuInit");
int wt_cu_error_text(int code, const char **text) __asm__("cuGetErrorString");
int wt_cu_count_devices(int *count) __asm__("cuDeviceGetCount");
int wt_cu_get_device(int *device, int index) __asm__("cuDeviceGet");
int wt_cu_get_name(char *name, int bytes, int device) __asm__("cuDeviceGetName");
int wt_cu_get_attribute(int *value, int attribute, int device) __asm__("cuDeviceGetAttribute");
int wt_cu_retain(void **context, int device) __asm__("cuDevicePrimaryCtxRetain");
int wt_cu_release(int device) __asm__("cuDevicePrimaryCtxRelease_v2");
int wt_cu_push(void *context) __asm__("cuCtxPushCurrent_v2");
int wt_cu_pop(void **context) __asm__("cuCtxPopCurrent_v2");
int wt_cu_load_module(void **module, const void *image) __asm__("cuModuleLoadData");
int wt_cu_unload_module(void *module) __asm__("cuModuleUnload");
int wt_cu_get_function(void **function, void *module,
                       const char *name) __asm__("cuModuleGetFunction");
int wt_cu_set_attribute(void *function, int attribute, int value) __asm__("cuFuncSetAttribute");
int wt_cu_launch(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                 unsigned block_x, unsigned block_y, unsigned block_z, unsigned lds_bytes,
                 void *stream, void **parameters, void **extra) __asm__("cuLaunchKernel");
int wt_cu_encode_map(void *map, int type, uint32_t rank, const void *address,
                     const uint64_t *extents, const uint64_t *stride_bytes, const uint32_t *box,
                     const uint32_t *steps, int interleave, int swizzle, int l2_promotion,
                     int out_of_bounds) __asm__("cuTensorMapEncodeTiled");

// From CUDA's header.
enum {
    WT_CU_MAX_DYNAMIC_SHARED_BYTES = 8,
    WT_CU_MULTIPROCESSOR_COUNT = 16,
    WT_CU_CAPABILITY_MAJOR = 75,
    WT_CU_CAPABILITY_MINOR = 76,
};

static inline const char *wt_cu_describe(int code) {
    const char *text = NULL;
    return wt_cu_error_text(code, &text) == 0 && text ? text : "unknown error";
}

static inline int wt_driver_check(int code, const char *call, char *message) {
    if (code == 0)
        return WT_BUNDLE_OK;
    return WT_BUNDLE_FAIL(message, WT_BUNDLE_DEVICE_FAILED, "%s failed: %s (CUDA error %d)", call,
                          wt_cu_describe(code), code);
}

static inline int wt_driver_count(int *count, char *message) {
    int code = wt_cu_init(0);
    code = code ? code : wt_cu_count_devices(count);
    if (code == 0 && *count > 0)
        return WT_BUNDLE_OK;
    return WT_BUNDLE_FAIL(message, WT_BUNDLE_NO_DEVICE,
                          "no NVIDIA GPU was found (%s); check the driver with nvidia-smi",
                          code ? wt_cu_describe(code) : "0 devices");
}

static inline int wt_driver_open(wt_bundle_gpu *gpu, char *message) {
    int major = 0, minor = 0, code = wt_cu_get_device(&gpu->handle, gpu->index);
    code = code ? code : wt_cu_get_name(gpu->name, sizeof gpu->name, gpu->handle);
    code = code ? code : wt_cu_get_attribute(&gpu->cus, WT_CU_MULTIPROCESSOR_COUNT, gpu->handle);
    code = code ? code : wt_cu_get_attribute(&major, WT_CU_CAPABILITY_MAJOR, gpu->handle);
    code = code ? code : wt_cu_get_attribute(&minor, WT_CU_CAPABILITY_MINOR, gpu->handle);
    if (code)
        return wt_driver_check(code, "describing the device", message);
    snprintf(gpu->target_id, sizeof gpu->target_id, "sm_%d%d", major, minor);
    return wt_driver_check(wt_cu_retain(&gpu->context, gpu->handle), "cuDevicePrimaryCtxRetain",
                           message);
}

static inline void wt_driver_close(const wt_bundle_gpu *gpu) {
    wt_cu_release(gpu->handle);
}

// The driver keeps a stack of contexts, so there is nothing to remember.
typedef int wt_driver_place;

static inline int wt_driver_enter(const wt_bundle_gpu *gpu, wt_driver_place *previous,
                                  char *message) {
    *previous = 0;
    return wt_driver_check(wt_cu_push(gpu->context), "cuCtxPushCurrent", message);
}

static inline void wt_driver_leave(const wt_bundle_gpu *gpu, wt_driver_place previous) {
    (void)previous;
    void *context = gpu->context;
    wt_cu_pop(&context);
}

static inline int wt_driver_load(const wt_record *record, wt_loaded_variant *variant,
                                 char *message) {
    void *handle = NULL;
    int status =
        wt_driver_check(wt_cu_load_module(&handle, variant->code), "cuModuleLoadData", message);
    variant->handle = status ? NULL : handle;
    for (int i = 0; i < record->launch_count && !status; i++) {
        const wt_record_launch *launch = &record->launches[i];
        status = wt_driver_check(wt_cu_get_function(&variant->functions[i], handle, launch->entry),
                                 "cuModuleGetFunction", message);
        if (!status && launch->dynamic_lds_bytes > 0)
            status = wt_driver_check(wt_cu_set_attribute(variant->functions[i],
                                                         WT_CU_MAX_DYNAMIC_SHARED_BYTES,
                                                         launch->dynamic_lds_bytes),
                                     "cuFuncSetAttribute", message);
    }
    return status;
}

static inline void wt_driver_unload(const wt_loaded_variant *variant) {
    wt_cu_unload_module(variant->handle);
}

static inline int wt_driver_launch(const wt_call *call, const wt_record *record,
                                   const wt_operands *operands, const wt_loaded_variant *variant,
                                   void *stream, char *message) {
    wt_operands with_maps = *operands;
    wt_maps maps;
    if (record->map_count > 0)
        wt_call_maps(call, record, &with_maps, wt_cu_encode_map, &maps);
    int code = wt_call_launch(call, record, &with_maps, wt_cu_launch, variant->functions, stream);
    return wt_driver_check(code, "cuLaunchKernel", message);
}

#endif
