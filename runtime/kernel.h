// A kernel: its spec, and the variants that have been loaded on each device.
#ifndef WT_RUNTIME_KERNEL_H
#define WT_RUNTIME_KERNEL_H

#include <pthread.h>
#include <stdatomic.h>

#include "runtime/internal.h"
#include "runtime/tuning.h"

// All three lists only grow, at the head, and a node is complete before it is linked. So selecting
// and launching read them without a lock.

// Devices of one kind share a variant. HIP reads its code for as long as a module is loaded.
typedef struct wt_variant {
    struct wt_variant *next;
    char *name;
    bool for_exact_id; // it states the device's features, rather than suit any
    bool edited;       // the caller built it, so its plan does not determine it
    wt_plan plan;
    wt_binary binary;
} wt_variant;

typedef struct wt_module {
    struct wt_module *next;
    const wt_variant *variant;
    const wt_hip *hip;
    int device;
    void *handle;
    void *functions[WT_RECORD_MAX_LAUNCHES];
} wt_module;

typedef struct wt_gpu {
    struct wt_gpu *next;
    int index;
    const wt_hip *hip;
    wt_device device;
    const wt_target *target;
    wt_tuned_plans tuned; // whether they are prepared or not
    _Atomic(wt_module *) modules;
} wt_gpu;

struct wt_kernel {
    wt_context *context;
    char *text, *file; // for messages that point into the spec
    size_t text_bytes;
    wt_spec spec;
    char *canonical_text;
    wt_signature signature;
    wt_index size_indices[WT_RECORD_MAX_SIZES]; // of each size slot
    char (*stride_names)[WT_RECORD_NAME_BYTES + 8];

    pthread_mutex_t prepare_lock; // held while a list grows
    wt_variant *variants;
    _Atomic(wt_gpu *) gpus;
};

// Turns the generator's refusal into an error.
wt_status wt_kernel_refuse(const wt_kernel *kernel, const wt_diagnostic *diagnostic,
                           wt_error *error);

// `text` may be NULL.
wt_status wt_read_hints(const char *text, wt_hint *hint, wt_error *error);

// NULL if nothing was prepared on the device.
wt_gpu *wt_kernel_gpu(const wt_kernel *kernel, int device);

// Unloads and frees every module and variant.
void wt_kernel_unload(wt_kernel *kernel);

#endif
