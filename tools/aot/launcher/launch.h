// Chooses a variant, and launches it. Nothing here locks or allocates.
#ifndef WT_TOOLS_AOT_LAUNCHER_LAUNCH_H
#define WT_TOOLS_AOT_LAUNCHER_LAUNCH_H

#include "tools/aot/launcher/load.h"

// A kernel's argument struct, by slot.
typedef struct {
    const char *name; // of the kernel
    int kernel, max_cus;
    int64_t sizes[WT_RECORD_MAX_SIZES];
    const void *tensors[WT_RECORD_MAX_PARAMETERS];
    const int64_t *strides[WT_RECORD_MAX_PARAMETERS]; // a tensor's, or NULL if it is dense
    double scalars[WT_RECORD_MAX_PARAMETERS];
} wt_given;

typedef struct {
    const wt_bundle_gpu *gpu;
    const wt_loaded_kernel *kernel;
    int cus, variant;
    wt_call call;
} wt_attempt;

static inline int wt_bundle_refuse(const wt_given *given, const wt_call *call, char *message) {
    return WT_BUNDLE_FAIL(message, WT_BUNDLE_BAD_REQUEST, "%s: %s", given->name, call->reason);
}

// `given` is NULL if one of the caller's pointers was.
static inline int wt_bundle_begin(const wt_bundle *bundle, int index, const wt_given *given,
                                  wt_attempt *attempt, char *message) {
    if (!given)
        return WT_BUNDLE_FAIL(message, WT_BUNDLE_BAD_REQUEST,
                              "the arguments or the place for the result is a null pointer");
    const wt_loaded_device *device = wt_bundle_device(bundle, index);
    if (!device)
        return WT_BUNDLE_FAIL(message, WT_BUNDLE_NOT_LOADED,
                              "%s is not loaded on device %d; call %s_load", bundle->name, index,
                              bundle->name);
    if (given->max_cus < 0)
        return WT_BUNDLE_FAIL(message, WT_BUNDLE_BAD_REQUEST,
                              "%s: max_cus is %d; it must be 0, for all, or more", given->name,
                              given->max_cus);
    attempt->gpu = &device->gpu;
    attempt->kernel = &device->kernels[given->kernel];
    attempt->cus =
        given->max_cus > 0 && given->max_cus < device->gpu.cus ? given->max_cus : device->gpu.cus;
    if (!wt_call_sizes(&attempt->call, &attempt->kernel->records->signature, given->sizes,
                       WT_RECORD_MAX_SIZES))
        return wt_bundle_refuse(given, &attempt->call, message);
    return WT_BUNDLE_OK;
}

static inline int wt_bundle_choose(const wt_bundle *bundle, int device, const wt_given *given,
                                   size_t max_workspace_bytes, wt_attempt *attempt, char *message) {
    int status = wt_bundle_begin(bundle, device, given, attempt, message);
    if (status)
        return status;
    attempt->variant = wt_table_choose(&attempt->kernel->stored->table, attempt->kernel->records,
                                       &attempt->call, attempt->cus, max_workspace_bytes);
    return attempt->variant < 0 ? wt_bundle_refuse(given, &attempt->call, message) : WT_BUNDLE_OK;
}

static inline int wt_bundle_select(const wt_bundle *bundle, int device, const wt_given *given,
                                   size_t max_workspace_bytes, const char **name, size_t *bytes,
                                   char *message) {
    wt_attempt attempt;
    int status = wt_bundle_choose(bundle, device, bytes ? given : NULL, max_workspace_bytes,
                                  &attempt, message);
    if (status)
        return status;
    *name = attempt.kernel->stored->variants[attempt.variant].name;
    *bytes = (size_t)attempt.call.workspace_bytes;
    return WT_BUNDLE_OK;
}

static inline int wt_bundle_bound(const wt_bundle *bundle, int device, const wt_given *largest,
                                  size_t *bytes, char *message) {
    wt_attempt attempt;
    int status = wt_bundle_begin(bundle, device, bytes ? largest : NULL, &attempt, message);
    if (status)
        return status;
    const wt_record *records = attempt.kernel->records;
    wt_box sizes = {{0}, {0}};
    for (int slot = 0; slot < records->signature.size_count; slot++) {
        sizes.low[slot] = records->signature.sizes[slot].low;
        sizes.high[slot] = attempt.call.sizes[slot];
    }
    int64_t most = wt_table_workspace(&attempt.kernel->stored->table, records, &sizes, attempt.cus);
    if (most > WT_CALL_MAX_SPAN)
        return WT_BUNDLE_FAIL(message, WT_BUNDLE_BAD_REQUEST,
                              "%s: at these sizes the workspace overflows the address space",
                              largest->name);
    *bytes = (size_t)most;
    return WT_BUNDLE_OK;
}

static inline int wt_bundle_launch(const wt_bundle *bundle, int device, const wt_given *given,
                                   void *workspace, size_t workspace_bytes, void *stream,
                                   char *message) {
    wt_attempt attempt;
    int status = wt_bundle_choose(bundle, device, given, workspace_bytes, &attempt, message);
    if (status)
        return status;
    const wt_record *record = &attempt.kernel->records[attempt.variant];
    const wt_signature *signature = &record->signature;
    int64_t strides[WT_RECORD_MAX_PARAMETERS * (WT_RECORD_MAX_RANK - 1)];
    for (int i = 0; i < signature->tensor_count; i++)
        for (int d = 0; d < signature->tensors[i].rank - 1; d++)
            strides[signature->tensors[i].first_stride + d] =
                given->strides[i] ? given->strides[i][d] : WT_CALL_DEFAULT;
    wt_operands operands = {
        .tensors = given->tensors,
        .strides = strides,
        .stride_count = (size_t)signature->stride_count,
        .scalars = given->scalars,
        .workspace = workspace,
    };
    if (!wt_call_operands(&attempt.call, record, &operands))
        return wt_bundle_refuse(given, &attempt.call, message);

    wt_driver_place previous = 0;
    status = wt_driver_enter(attempt.gpu, &previous, message);
    if (status)
        return status;
    status = wt_driver_launch(&attempt.call, record, &operands,
                              &attempt.kernel->variants[attempt.variant], stream, message);
    wt_driver_leave(attempt.gpu, previous);
    return status;
}

#endif
