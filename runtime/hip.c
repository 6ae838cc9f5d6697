#include "runtime/hip.h"

#include <stdalign.h>
#include <stdio.h>

#include "runtime/context.h"
#include "runtime/cuda.h"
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
        wt_error_set(error, WT_NO_DEVICE, "cannot open %s: %s",
                     strstr(path, "libcuda") ? "NVIDIA's driver" : "HIP", dlerror());
    return library;
}

static bool bind_cuda(wt_hip *hip, wt_error *error) {
#if WT_CUDA
    return wt_cuda_bind(hip, error);
#else
    wt_error_set(error, WT_NO_DEVICE, "%s cannot be used: " WT_WITHOUT_CUDA, hip->path);
    return false;
#endif
}

static bool bind_hip(wt_hip *hip, wt_error *error) {
    const char *missing = wt_symbols_bind(hip->library, required, hip);
    if (!missing && wt_symbols_bind(hip->library, since_rocm_6, hip))
        missing = wt_symbols_bind(hip->library, before_rocm_6, hip);
    if (missing)
        wt_error_set(error, WT_NO_DEVICE, "%s is not a HIP runtime: it lacks %s", hip->path,
                     missing);
    return !missing;
}

static bool open_hip(wt_context *context, wt_error *error) {
    wt_hip hip = {.library = open_library(context, error), .path = context->hip_path};
    if (!hip.library)
        return false;
    bool is_cuda =
        !dlsym(hip.library, "hipModuleLaunchKernel") && dlsym(hip.library, "cuLaunchKernel");
    if (!(is_cuda ? bind_cuda(&hip, error) : bind_hip(&hip, error)))
        return false;
    context->hip = hip;
    return true;
}

static bool has_gpu(const wt_hip *hip) {
    int count = 0;
    return hip->library && wt_hip_device_count(hip, &count, NULL) == WT_OK;
}

// Takes NVIDIA's driver, unless it has no GPU and there is a HIP to say what is wrong.
static bool open_cuda(wt_context *context, int flags, wt_error *error) {
    wt_hip cuda = {.library = dlopen(WT_CUDA_LIBRARY, RTLD_NOW | flags), .path = WT_CUDA_LIBRARY};
    if (!cuda.library || !bind_cuda(&cuda, error) ||
        ((context->hip.library || flags == RTLD_NOLOAD) && !has_gpu(&cuda)))
        return false;
    context->hip = cuda;
    return true;
}

// A library that is named or that the process holds decides the vendor. Otherwise AMD comes first.
static bool open_either(wt_context *context, wt_error *error) {
    if (!WT_CUDA || context->hip_library[0] || dlsym(RTLD_DEFAULT, "hipModuleLaunchKernel"))
        return open_hip(context, error);
    char held[PATH_MAX];
    if (!wt_locate_loaded(held, "libamdhip64") && open_cuda(context, RTLD_NOLOAD, NULL))
        return true;
    wt_error why = {0};
    if (!open_hip(context, &why) || !has_gpu(&context->hip))
        open_cuda(context, RTLD_LOCAL, &why);
    if (!context->hip.library)
        wt_error_set(error, why.status, "%s", why.message);
    return context->hip.library;
}

const wt_hip *wt_context_hip(wt_context *context, wt_error *error) {
    pthread_mutex_lock(&context->lock);
    bool open = context->hip.library || open_either(context, error);
    pthread_mutex_unlock(&context->lock);
    return open ? &context->hip : NULL;
}

static const char *name_of(const wt_hip *hip) {
    return hip->cuda ? "CUDA" : "HIP";
}

wt_status wt_hip_check(const wt_hip *hip, int code, const char *call, wt_error *error) {
    if (code == 0)
        return WT_OK;
    return WT_FAIL(error, WT_DEVICE_FAILED, "%s failed: %s (%s error %d)", call,
                   hip->hipGetErrorString(code), name_of(hip), code);
}

wt_status wt_hip_enter(const wt_hip *hip, int device, int *previous, wt_error *error) {
    if (hip->cuda)
        return wt_hip_check(hip, hip->cuda->push_device(device), "cuCtxPushCurrent", error);
    wt_status status = wt_hip_check(hip, hip->hipGetDevice(previous), "hipGetDevice", error);
    if (status || *previous == device)
        return status;
    return wt_hip_check(hip, hip->hipSetDevice(device), "hipSetDevice", error);
}

void wt_hip_leave(const wt_hip *hip, int device, int previous) {
    if (hip->cuda)
        hip->cuda->pop_device();
    else if (previous != device)
        hip->hipSetDevice(previous);
}

const char *wt_hip_version(const wt_hip *hip, char text[32]) {
    int version = 0;
    if (hip->hipRuntimeGetVersion(&version) != 0)
        return NULL;
    if (hip->cuda)
        snprintf(text, 32, "CUDA %d.%d", version / 1000, version / 10 % 100);
    else
        snprintf(text, 32, "%d.%d.%d", version / 10000000, version / 100000 % 100,
                 version % 100000);
    return text;
}

wt_status wt_hip_device_count(const wt_hip *hip, int *count, wt_error *error) {
    *count = 0;
    int code = hip->hipGetDeviceCount(count);
    if (code == 0 && *count > 0)
        return WT_OK;
    const char *cause = code ? hip->hipGetErrorString(code) : "0 devices";
    if (hip->cuda)
        return WT_FAIL(error, WT_NO_DEVICE,
                       "no NVIDIA GPU was found by %s (%s); check that nvidia-smi lists one",
                       hip->path, cause);
    return WT_FAIL(error, WT_NO_DEVICE,
                   "no AMD GPU was found by %s (%s); check the amdgpu driver and access to "
                   "/dev/kfd, or name the simulator in WAVETILE_HIP_LIBRARY",
                   hip->path, cause);
}

wt_status wt_hip_device(const wt_hip *hip, int index, wt_device *device, wt_error *error) {
    int count = 0;
    if (wt_hip_device_count(hip, &count, error))
        return WT_NO_DEVICE;
    if (index < 0 || index >= count)
        return WT_FAIL(error, WT_BAD_REQUEST, "there is no device %d; %s has devices 0 to %d",
                       index, name_of(hip), count - 1);
    if (hip->cuda)
        return wt_hip_check(hip, hip->cuda->describe(index, device), "cuDeviceGetAttribute", error);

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
