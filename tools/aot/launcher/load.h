// Loads a bundle's code on a device, and unloads it.
#ifndef WT_TOOLS_AOT_LAUNCHER_LOAD_H
#define WT_TOOLS_AOT_LAUNCHER_LOAD_H

#include "tools/aot/launcher/hip.h" // or cuda.h
#include "tools/aot/launcher/packed.h"

// The processors must be equal, and the GPU must have each feature that the target states.
static inline bool wt_target_suits(const char *target, const char *gpu) {
    size_t length = strcspn(target, ":");
    bool suits = length == strcspn(gpu, ":") && strncmp(target, gpu, length) == 0;
    for (target += length; suits && *target; target += length) {
        char feature[32];
        length = 1 + strcspn(target + 1, ":");
        snprintf(feature, sizeof feature, "%.*s", (int)length, target);
        suits = strstr(gpu, feature) != NULL;
    }
    return suits;
}

static inline int wt_bundle_refuse_gpu(const wt_bundle *bundle, const wt_bundle_gpu *gpu,
                                       char *message) {
    char list[512] = "";
    for (int i = 0; i < bundle->target_count; i++) {
        size_t used = strlen(list);
        snprintf(list + used, sizeof list - used, "%s%s", i ? ", " : "", bundle->targets[i]);
    }
    return WT_BUNDLE_FAIL(message, WT_BUNDLE_BAD_REQUEST,
                          "device %d is %s (%s), but %s has code only for %s; see --arch of "
                          "wavetile aot",
                          gpu->index, gpu->name, gpu->target_id, bundle->name, list);
}

static inline int wt_load_variant(const wt_stored_variant *stored, wt_record *record,
                                  wt_loaded_variant *loaded, char *message) {
    loaded->code = calloc(stored->code_words, sizeof(uint64_t));
    if (!loaded->code)
        return WT_BUNDLE_FAIL(message, WT_BUNDLE_SYSTEM_FAILED, "out of memory");
    wt_unpack(loaded->code, stored->code);
    wt_unpack(record, stored->record);
    return wt_driver_load(record, loaded, message);
}

static inline int wt_load_kernel(const wt_stored_kernel *stored, wt_loaded_kernel *kernel,
                                 char *message) {
    size_t count = (size_t)stored->table.variant_count;
    kernel->stored = stored;
    kernel->records = calloc(count, sizeof *kernel->records);
    kernel->variants = calloc(count, sizeof *kernel->variants);
    if (!kernel->records || !kernel->variants)
        return WT_BUNDLE_FAIL(message, WT_BUNDLE_SYSTEM_FAILED, "out of memory");
    int status = WT_BUNDLE_OK;
    for (size_t i = 0; i < count && !status; i++)
        status = wt_load_variant(&stored->variants[i], &kernel->records[i], &kernel->variants[i],
                                 message);
    return status;
}

// The device should be current. It may be loaded in part.
static inline void wt_free_device(wt_loaded_device *device, int kernel_count) {
    for (int i = 0; i < kernel_count; i++) {
        const wt_loaded_kernel *kernel = &device->kernels[i];
        for (int v = 0; kernel->variants && v < kernel->stored->table.variant_count; v++) {
            if (kernel->variants[v].handle)
                wt_driver_unload(&kernel->variants[v]);
            free(kernel->variants[v].code);
        }
        free(kernel->variants);
        free(kernel->records);
    }
    free(device);
}

static inline const wt_loaded_device *wt_bundle_device(const wt_bundle *bundle, int index) {
    const wt_loaded_device *device = __atomic_load_n(&bundle->devices, __ATOMIC_ACQUIRE);
    while (device && device->gpu.index != index)
        device = device->next;
    return device;
}

// The GPU must be current.
static inline int wt_load_target(wt_bundle *bundle, int target, const wt_bundle_gpu *gpu,
                                 char *message) {
    int count = bundle->kernel_count;
    wt_loaded_device *device = calloc(1, sizeof *device + (size_t)count * sizeof *device->kernels);
    if (!device)
        return WT_BUNDLE_FAIL(message, WT_BUNDLE_SYSTEM_FAILED, "out of memory");
    device->next = bundle->devices;
    device->gpu = *gpu;
    int status = WT_BUNDLE_OK;
    for (int i = 0; i < count && !status; i++)
        status = wt_load_kernel(&bundle->kernels[target * count + i], &device->kernels[i], message);
    if (status)
        wt_free_device(device, count);
    else
        __atomic_store_n(&bundle->devices, device, __ATOMIC_RELEASE);
    return status;
}

// Takes the first target that suits the GPU and whose code the driver accepts. Some releases of HIP
// reportedly refuse code for the plain processor.
static inline int wt_load_any_target(wt_bundle *bundle, const wt_bundle_gpu *gpu, char *message) {
    char why[WT_BUNDLE_MESSAGE_BYTES];
    int status = wt_bundle_refuse_gpu(bundle, gpu, why);
    for (int target = 0; status && target < bundle->target_count; target++)
        if (wt_target_suits(bundle->targets[target], gpu->target_id))
            status = wt_load_target(bundle, target, gpu, why);
    return status ? WT_BUNDLE_FAIL(message, status, "%s", why) : WT_BUNDLE_OK;
}

static inline int wt_load_device(wt_bundle *bundle, int index, char *message) {
    int count = 0, status = wt_driver_count(&count, message);
    if (status)
        return status;
    if (index < 0 || index >= count)
        return WT_BUNDLE_FAIL(message, WT_BUNDLE_BAD_REQUEST,
                              "there is no device %d; the devices are 0 to %d", index, count - 1);
    wt_bundle_gpu gpu = {.index = index};
    status = wt_driver_open(&gpu, message);
    if (status)
        return status;
    wt_driver_place previous = 0;
    status = wt_driver_enter(&gpu, &previous, message);
    if (!status) {
        status = wt_load_any_target(bundle, &gpu, message);
        wt_driver_leave(&gpu, previous);
    }
    if (status)
        wt_driver_close(&gpu);
    return status;
}

static inline int wt_bundle_load(wt_bundle *bundle, int device, char *message) {
    pthread_mutex_lock(&bundle->lock);
    int status =
        wt_bundle_device(bundle, device) ? WT_BUNDLE_OK : wt_load_device(bundle, device, message);
    pthread_mutex_unlock(&bundle->lock);
    return status;
}

static inline void wt_bundle_unload(wt_bundle *bundle) {
    pthread_mutex_lock(&bundle->lock);
    while (bundle->devices) {
        wt_loaded_device *device = bundle->devices;
        bundle->devices = device->next;
        wt_bundle_gpu gpu = device->gpu;
        wt_driver_place previous = 0;
        bool entered = wt_driver_enter(&gpu, &previous, NULL) == WT_BUNDLE_OK;
        wt_free_device(device, bundle->kernel_count);
        if (entered)
            wt_driver_leave(&gpu, previous);
        wt_driver_close(&gpu);
    }
    pthread_mutex_unlock(&bundle->lock);
}

#endif
