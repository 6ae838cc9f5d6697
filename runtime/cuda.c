#include "runtime/cuda.h"

#include <pthread.h>
#include <stdatomic.h>

#include "runtime/error.h"
#include "runtime/symbols.h"

// From cuda.h.
enum {
    INVALID_DEVICE = 101,
    MULTIPROCESSOR_COUNT = 16,
    CAPABILITY_MAJOR = 75,
    CAPABILITY_MINOR = 76,
    MAX_DYNAMIC_SHARED_BYTES = 8,
};

// A CUdeviceptr is passed as a pointer is.
typedef struct {
    int (*cuInit)(unsigned flags);
    int (*cuGetErrorString)(int code, const char **text);
    int (*cuDeviceGetCount)(int *count);
    int (*cuDeviceGet)(int *device, int index);
    int (*cuDeviceGetName)(char *name, int bytes, int device);
    int (*cuDeviceGetAttribute)(int *value, int attribute, int device);
    int (*cuDevicePrimaryCtxRetain)(void **context, int device);
    int (*cuCtxSetCurrent)(void *context);
    int (*cuCtxPushCurrent_v2)(void *context);
    int (*cuCtxPopCurrent_v2)(void **context);
    int (*cuMemcpy)(void *to, const void *from, size_t bytes);
    int (*cuMemsetD8_v2)(void *to, unsigned char byte, size_t bytes);
    int (*cuFuncSetAttribute)(void *function, int attribute, int value);
    wt_map_encoder cuTensorMapEncodeTiled;
} functions;

static const wt_symbol wrapped[] = {
    WT_SYMBOL(functions, cuInit),
    WT_SYMBOL(functions, cuGetErrorString),
    WT_SYMBOL(functions, cuDeviceGetCount),
    WT_SYMBOL(functions, cuDeviceGet),
    WT_SYMBOL(functions, cuDeviceGetName),
    WT_SYMBOL(functions, cuDeviceGetAttribute),
    WT_SYMBOL(functions, cuDevicePrimaryCtxRetain),
    WT_SYMBOL(functions, cuCtxSetCurrent),
    WT_SYMBOL(functions, cuCtxPushCurrent_v2),
    WT_SYMBOL(functions, cuCtxPopCurrent_v2),
    WT_SYMBOL(functions, cuMemcpy),
    WT_SYMBOL(functions, cuMemsetD8_v2),
    WT_SYMBOL(functions, cuFuncSetAttribute),
    WT_SYMBOL(functions, cuTensorMapEncodeTiled),
    {0},
};

// These take what HIP's take.
static const wt_symbol renamed[] = {
    {"cuDriverGetVersion", offsetof(wt_hip, hipRuntimeGetVersion)},
    {"cuCtxGetDevice", offsetof(wt_hip, hipGetDevice)},
    {"cuCtxSynchronize", offsetof(wt_hip, hipDeviceSynchronize)},
    {"cuMemAlloc_v2", offsetof(wt_hip, hipMalloc)},
    {"cuMemFree_v2", offsetof(wt_hip, hipFree)},
    {"cuModuleLoadData", offsetof(wt_hip, hipModuleLoadData)},
    {"cuModuleUnload", offsetof(wt_hip, hipModuleUnload)},
    {"cuModuleGetFunction", offsetof(wt_hip, hipModuleGetFunction)},
    {"cuLaunchKernel", offsetof(wt_hip, hipModuleLaunchKernel)},
    {0},
};

enum { MAX_DEVICES = 256 };

// HIP's functions take no state, so this is the process's. It is set once, under the lock.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *bound_library;
static functions driver;
static struct wt_cuda extension;

// The context that CUDA's runtime, and so any framework, uses on each device. None is released:
// that could destroy it under memory that the caller still holds.
static _Atomic(void *) primary_contexts[MAX_DEVICES];

static int get_primary_context(int index, void **context) {
    if (index < 0 || index >= MAX_DEVICES)
        return INVALID_DEVICE;
    *context = primary_contexts[index];
    if (*context)
        return 0;
    int device = 0, code = driver.cuDeviceGet(&device, index);
    code = code ? code : driver.cuDevicePrimaryCtxRetain(context, device);
    if (code == 0)
        primary_contexts[index] = *context;
    return code;
}

static int set_device(int index) {
    void *context = NULL;
    int code = get_primary_context(index, &context);
    return code ? code : driver.cuCtxSetCurrent(context);
}

static int push_device(int index) {
    void *context = NULL;
    int code = get_primary_context(index, &context);
    return code ? code : driver.cuCtxPushCurrent_v2(context);
}

static int pop_device(void) {
    void *context = NULL;
    return driver.cuCtxPopCurrent_v2(&context);
}

static const char *error_string(int code) {
    const char *text = NULL;
    return driver.cuGetErrorString(code, &text) == 0 && text ? text : "unknown error";
}

static int count_devices(int *count) {
    int code = driver.cuInit(0);
    return code ? code : driver.cuDeviceGetCount(count);
}

static int describe(int index, wt_device *result) {
    int device = 0, major = 0, minor = 0;
    int code = driver.cuDeviceGet(&device, index);
    code = code ? code : driver.cuDeviceGetName(result->name, sizeof result->name, device);
    code = code ? code : driver.cuDeviceGetAttribute(&result->cus, MULTIPROCESSOR_COUNT, device);
    code = code ? code : driver.cuDeviceGetAttribute(&major, CAPABILITY_MAJOR, device);
    code = code ? code : driver.cuDeviceGetAttribute(&minor, CAPABILITY_MINOR, device);
    snprintf(result->target_id, sizeof result->target_id, "sm_%d%d", major, minor);
    return code;
}

// Addresses are unified, so the driver knows the direction.
static int copy(void *to, const void *from, size_t bytes, int direction) {
    (void)direction;
    return driver.cuMemcpy(to, from, bytes);
}

static int fill(void *to, int byte, size_t bytes) {
    return driver.cuMemsetD8_v2(to, (unsigned char)byte, bytes);
}

static int allow_dynamic_lds(void *function, int bytes) {
    return driver.cuFuncSetAttribute(function, MAX_DYNAMIC_SHARED_BYTES, bytes);
}

static wt_status bind_once(wt_hip *hip, wt_error *error) {
    if (bound_library && bound_library != hip->library)
        return WT_FAIL(error, WT_NO_DEVICE,
                       "%s cannot be used: this process already uses another CUDA driver",
                       hip->path);
    const char *missing = wt_symbols_bind(hip->library, renamed, hip);
    if (!missing && !bound_library)
        missing = wt_symbols_bind(hip->library, wrapped, &driver);
    if (missing)
        return WT_FAIL(error, WT_NO_DEVICE, "%s lacks %s; install a driver for CUDA 12 or later",
                       hip->path, missing);
    if (!bound_library)
        extension = (struct wt_cuda){push_device, pop_device, describe, allow_dynamic_lds,
                                     driver.cuTensorMapEncodeTiled};
    bound_library = hip->library;
    return WT_OK;
}

bool wt_cuda_bind(wt_hip *hip, wt_error *error) {
    hip->cuda = &extension;
    hip->hipGetErrorString = error_string;
    hip->hipGetDeviceCount = count_devices;
    hip->hipSetDevice = set_device;
    hip->hipMemcpy = copy;
    hip->hipMemset = fill;
    pthread_mutex_lock(&lock);
    wt_status status = bind_once(hip, error);
    pthread_mutex_unlock(&lock);
    return status == WT_OK;
}
