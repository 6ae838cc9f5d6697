#include "runtime/hip.h"

#include <stdalign.h>
#include <stdio.h>

#include "runtime/context.h"
#include "runtime/error.h"
#include "runtime/locate.h"
#include "runtime/symbols.h"

static const wt_symbol required[] = {
    WT_SYMBOL(wt_hip, hipGetErrorString),
    WT_SYMBOL(wt_hip, hipRuntimeGetVersion),
    WT_SYMBOL(wt_hip, hipGetDeviceCount),
    WT_SYMBOL(wt_hip, hipGetDevice),
    WT_SYMBOL(wt_hip, hipSetDevice),
    WT_SYMBOL(wt_hip, hipDeviceSynchronize),
    WT_SYMBOL(wt_hip, hipMalloc),
    WT_SYMBOL(wt_hip, hipFree),
    WT_SYMBOL(wt_hip, hipMemcpy),
    WT_SYMBOL(wt_hip, hipMemset),
    WT_SYMBOL(wt_hip, hipModuleLoadData),
    WT_SYMBOL(wt_hip, hipModuleUnload),
    WT_SYMBOL(wt_hip, hipModuleGetFunction),
    WT_SYMBOL(wt_hip, hipModuleLaunchKernel),
    {0},
};
static const wt_symbol since_rocm_6[] = {WT_SYMBOL(wt_hip, hipGetDevicePropertiesR0600), {0}};
static const wt_symbol before_rocm_6[] = {WT_SYMBOL(wt_hip, hipGetDeviceProperties), {0}};

// A stream belongs to one copy of HIP, so the copy that the program itself calls comes first.
static void *open_library(wt_context *context, wt_error *error) {
    char *path = context->hip_path;
    void *in_use = dlsym(RTLD_DEFAULT, "hipModuleLaunchKernel");
    Dl_info info;
    if (context->hip_library[0]) {
        wt_path_format(path, "%s", context->hip_library);
    } else if (in_use && dladdr(in_use, &info)) {
        wt_path_format(path, "%s", info.dli_fname);
        void *held = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
        return held ? held : dlopen(NULL, RTLD_NOW); // the program itself has no name to open
    } else if (!wt_locate_library(path, "libamdhip64", NULL)) {
        wt_error_set(error, WT_NO_DEVICE,
                     "no AMD GPU can be used: libamdhip64 is not in " WT_LIBRARY_PLACES
                     "; install ROCm, or name it or the simulator in WAVETILE_HIP_LIBRARY");
        return NULL;
    }
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        wt_error_set(error, WT_NO_DEVICE, "cannot open HIP: %s", dlerror());
    return library;
}

static bool open_hip(wt_context *context, wt_error *error) {
    wt_hip hip = {.library = open_library(context, error), .path = context->hip_path};
    if (!hip.library)
        return false;
    const char *missing = wt_symbols_bind(hip.library, required, &hip);
    if (!missing && wt_symbols_bind(hip.library, since_rocm_6, &hip))
        missing = wt_symbols_bind(hip.library, before_rocm_6, &hip);
    if (missing) {
        wt_error_set(error, WT_NO_DEVICE, "%s is not a HIP runtime: it lacks %s", hip.path,
                     missing);
        return false;
    }
    context->hip = hip;
    return true;
}

const wt_hip *wt_context_hip(wt_context *context, wt_error *error) {
    pthread_mutex_lock(&context->lock);
    bool open = context->hip.library || open_hip(context, error);
    pthread_mutex_unlock(&context->lock);
    return open ? &context->hip : NULL;
}

wt_status wt_hip_check(const wt_hip *hip, int code, const char *call, wt_error *error) {
    if (code == 0)
        return WT_OK;
    return WT_FAIL(error, WT_DEVICE_FAILED, "%s failed: %s (HIP error %d)", call,
                   hip->hipGetErrorString(code), code);
}

wt_status wt_hip_enter(const wt_hip *hip, int device, int *previous, wt_error *error) {
    wt_status status = wt_hip_check(hip, hip->hipGetDevice(previous), "hipGetDevice", error);
    if (status || *previous == device)
        return status;
    return wt_hip_check(hip, hip->hipSetDevice(device), "hipSetDevice", error);
}

void wt_hip_leave(const wt_hip *hip, int device, int previous) {
    if (previous != device)
        hip->hipSetDevice(previous);
}

wt_status wt_hip_device_count(const wt_hip *hip, int *count, wt_error *error) {
    *count = 0;
    int code = hip->hipGetDeviceCount(count);
    if (code == 0 && *count > 0)
        return WT_OK;
    return WT_FAIL(error, WT_NO_DEVICE,
                   "no AMD GPU was found by %s (%s); check the amdgpu driver and access to "
                   "/dev/kfd, or name the simulator in WAVETILE_HIP_LIBRARY",
                   hip->path, code ? hip->hipGetErrorString(code) : "0 devices");
}

wt_status wt_hip_device(const wt_hip *hip, int index, wt_device *device, wt_error *error) {
    int count = 0;
    if (wt_hip_device_count(hip, &count, error))
        return WT_NO_DEVICE;
    if (index < 0 || index >= count)
        return WT_FAIL(error, WT_BAD_REQUEST, "there is no device %d; HIP has devices 0 to %d",
                       index, count - 1);

    bool is_new = hip->hipGetDevicePropertiesR0600;
    size_t target_at = is_new ? WT_HIP_TARGET_AT : WT_HIP_OLD_TARGET_AT;
    size_t cus_at = is_new ? WT_HIP_CUS_AT : WT_HIP_OLD_CUS_AT;
    alignas(8) char properties[4096] = {0}; // hipDeviceProp_t may grow
    int code = is_new ? hip->hipGetDevicePropertiesR0600(properties, index)
                      : hip->hipGetDeviceProperties(properties, index);
    if (wt_hip_check(hip, code, "hipGetDeviceProperties", error))
        return WT_DEVICE_FAILED;
    snprintf(device->name, sizeof device->name, "%.255s", properties);
    snprintf(device->target_id, sizeof device->target_id, "%.255s", properties + target_at);
    memcpy(&device->cus, properties + cus_at, sizeof device->cus);
    if (device->cus < 1)
        return WT_FAIL(error, WT_DEVICE_FAILED, "device %d reports %d CUs", index, device->cus);
    return WT_OK;
}
