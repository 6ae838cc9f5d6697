// Reading a problem, choosing among the loaded variants, and launching one. Nothing here locks or
// allocates.
#include <assert.h>

#include "gen/blocked.h"
#include "runtime/cuda.h"
#include "runtime/error.h"
#include "runtime/interpreter.h"
#include "runtime/interval.h"
#include "runtime/kernel.h"

static_assert(WT_DEFAULT == WT_CALL_DEFAULT,
              "a problem's arrays go to the interpreter as they are");

enum { CHOICE_CUS }; // in wt_choice.internal

static wt_status refuse(const wt_call *call, wt_error *error) {
    return WT_FAIL(error, WT_BAD_REQUEST, "%s", call->reason);
}

static wt_status read_sizes(const wt_signature *signature, const wt_problem *problem, wt_call *call,
                            wt_error *error) {
    if (problem->size != sizeof *problem &&
        wt_check_struct(problem, sizeof *problem, "wt_problem", error))
        return WT_BAD_REQUEST;
    size_t count = problem->sizes ? problem->size_count : 0;
    return wt_call_sizes(call, signature, problem->sizes, count) ? WT_OK : refuse(call, error);
}

// The shape of a tensor

static const wt_record_tensor *find_tensor(const wt_kernel *kernel, int slot,
                                           const wt_problem *problem, wt_call *call,
                                           wt_error *error) {
    if (!kernel || !problem) {
        wt_error_set(error, WT_BAD_REQUEST, "a tensor's shape needs a kernel and a problem");
        return NULL;
    }
    const wt_signature *signature = &kernel->signature;
    if (slot < 0 || slot >= signature->tensor_count) {
        wt_error_set(error, WT_BAD_REQUEST, "%s has no tensor slot %d; it has 0 to %d",
                     kernel->spec.name, slot, signature->tensor_count - 1);
        return NULL;
    }
    return read_sizes(signature, problem, call, error) ? NULL : &signature->tensors[slot];
}

int wt_tensor_extents(const wt_kernel *kernel, int slot, const wt_problem *problem,
                      int64_t *extents, size_t capacity, wt_error *error) {
    wt_call call;
    const wt_record_tensor *tensor = find_tensor(kernel, slot, problem, &call, error);
    if (!tensor)
        return -1;
    for (int d = 0; extents && d < tensor->rank && (size_t)d < capacity; d++)
        extents[d] = wt_tensor_extent(tensor, call.sizes, d);
    return tensor->rank;
}

wt_status wt_tensor_bytes(const wt_kernel *kernel, int slot, const wt_problem *problem,
                          size_t *bytes, wt_error *error) {
    if (!bytes)
        return WT_FAIL(error, WT_BAD_REQUEST, "wt_tensor_bytes needs a place for the result");
    wt_call call;
    const wt_record_tensor *tensor = find_tensor(kernel, slot, problem, &call, error);
    if (!tensor)
        return WT_BAD_REQUEST;
    wt_operands operands = {.strides = problem->strides, .stride_count = problem->stride_count};
    wt_region region = {0};
    if (!wt_call_strides(&call, &kernel->signature, tensor, &operands) ||
        (!wt_tensor_is_empty(tensor, call.sizes) && !wt_call_measure(&call, tensor, &region)))
        return refuse(&call, error);
    *bytes = (size_t)region.span;
    return WT_OK;
}

wt_status wt_tensor_pack(const wt_kernel *kernel, int slot, const wt_problem *problem,
                         const void *plain, void *packed, wt_error *error) {
    wt_call call;
    const wt_record_tensor *tensor = find_tensor(kernel, slot, problem, &call, error);
    if (!tensor)
        return WT_BAD_REQUEST;
    wt_problem dense = {
        .size = sizeof dense, .sizes = problem->sizes, .size_count = problem->size_count};
    size_t bytes = 0;
    wt_status status = wt_tensor_bytes(kernel, slot, &dense, &bytes, error);
    if (status || bytes == 0)
        return status;
    uintptr_t from = (uintptr_t)plain, to = (uintptr_t)packed;
    if (!plain || !packed || (from > to ? from - to : to - from) < bytes)
        return WT_FAIL(error, WT_BAD_REQUEST, "packing %s needs two separate buffers of %zu bytes",
                       tensor->name, bytes);
    size_t row_bytes =
        (size_t)wt_tensor_row(tensor, call.sizes) * (size_t)((tensor->element_bits + 7) / 8);
    if (tensor->is_blocked)
        wt_blocked_pack(packed, plain, bytes, row_bytes);
    else
        memcpy(packed, plain, bytes);
    return WT_OK;
}

// Choosing and launching

// What a choice is made from.
typedef struct {
    const wt_kernel *kernel;
    const wt_module *modules;
    const wt_tuned_plans *tuned;
    int cus;
    uint64_t max_workspace_bytes;
} offer;

static wt_status make_offer(const wt_kernel *kernel, int device, int max_cus, offer *result,
                            wt_error *error) {
    if (max_cus < 0)
        return WT_FAIL(error, WT_BAD_REQUEST, "max_cus is %d; it must be 0, for all, or more",
                       max_cus);
    const wt_gpu *gpu = wt_kernel_gpu(kernel, device);
    const wt_module *modules = gpu ? gpu->modules : NULL;
    if (!modules)
        return WT_FAIL(error, WT_NOT_PREPARED, "%s is not prepared on device %d; call wt_prepare",
                       kernel->spec.name, device);
    int cus = max_cus > 0 && max_cus < gpu->device.cus ? max_cus : gpu->device.cus;
    *result = (offer){kernel, modules, &gpu->tuned, cus, UINT64_MAX};
    return WT_OK;
}

// Returns NULL, with the reason in the call, if no variant fits. Equal costs go to the first name
// in the alphabet, so the order of preparing does not matter.
static const wt_module *choose(const offer *from, wt_call *call) {
    int64_t sizes[WT_INDEX_COUNT];
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        sizes[index] = 1;
    for (int slot = 0; slot < from->kernel->signature.size_count; slot++)
        sizes[from->kernel->size_indices[slot]] = call->sizes[slot];

    const wt_module *best = NULL;
    double best_cost = 0;
    int64_t best_bytes = 0, least_bytes = INT64_MAX;
    bool compare = from->modules->next && !call->empty;
    const wt_tuned_plan *tuned =
        compare ? wt_tuned_plans_find(from->tuned, from->cus, sizes) : NULL;
    for (const wt_module *module = from->modules; module; module = module->next) {
        const wt_variant *variant = module->variant;
        double cost = compare ? wt_plan_cost(&variant->plan, sizes, from->cus) : 0;
        if (tuned && strcmp(variant->name, tuned->name) == 0)
            cost = 0; // it was timed, which outweighs any estimate
        bool better = !best || cost < best_cost ||
                      (cost == best_cost && strcmp(variant->name, best->variant->name) < 0);
        if (!better || !wt_call_terms(call, &variant->binary.record, from->cus))
            continue;
        if ((uint64_t)call->workspace_bytes <= from->max_workspace_bytes) {
            best = module;
            best_cost = cost;
            best_bytes = call->workspace_bytes;
        } else if (call->workspace_bytes < least_bytes) {
            least_bytes = call->workspace_bytes;
        }
    }
    if (!best && least_bytes < INT64_MAX)
        wt_call_refuse(call,
                       "%s needs a workspace of %" PRId64 " bytes at these sizes, but the limit is "
                       "%" PRIu64,
                       from->kernel->spec.name, least_bytes, from->max_workspace_bytes);
    call->workspace_bytes = best_bytes;
    return best;
}

wt_status wt_select(const wt_kernel *kernel, int device, const wt_problem *problem,
                    wt_choice *choice, wt_error *error) {
    if (!kernel || !problem || !choice)
        return WT_FAIL(error, WT_BAD_REQUEST, "wt_select needs a kernel, a problem and a choice");
    *choice = (wt_choice){0};
    wt_call call;
    offer from;
    wt_status status = read_sizes(&kernel->signature, problem, &call, error);
    if (!status)
        status = make_offer(kernel, device, problem->max_cus, &from, error);
    if (status)
        return status;
    if (problem->limit_workspace)
        from.max_workspace_bytes = problem->max_workspace_bytes;
    const wt_module *module = choose(&from, &call);
    if (!module)
        return refuse(&call, error);
    int32_t alignment = module->variant->binary.record.workspace_alignment;
    *choice = (wt_choice){
        .name = module->variant->name,
        .workspace_bytes = (size_t)call.workspace_bytes,
        .workspace_alignment = call.workspace_bytes > 0 ? (size_t)alignment : 1,
        .internal_variant = module,
        .internal = {[CHOICE_CUS] = from.cus},
    };
    return WT_OK;
}

static wt_status check_count(const void *array, size_t count, int needed, const char *noun,
                             wt_error *error) {
    count = array ? count : 0;
    if (count >= (size_t)needed)
        return WT_OK;
    return WT_FAIL(error, WT_BAD_REQUEST, "the problem has %zu %s, but the kernel takes %d", count,
                   noun, needed);
}

wt_status wt_launch(const wt_choice *choice, const wt_problem *problem, void *workspace,
                    void *stream, wt_error *error) {
    if (!choice || !choice->internal_variant || !problem)
        return WT_FAIL(error, WT_BAD_REQUEST,
                       "wt_launch needs a problem, and a choice that wt_select has filled in");
    const wt_module *module = choice->internal_variant;
    const wt_record *record = &module->variant->binary.record;
    const wt_signature *signature = &record->signature;
    wt_call call;
    if (read_sizes(signature, problem, &call, error) ||
        check_count(problem->tensors, problem->tensor_count, signature->tensor_count, "tensors",
                    error) ||
        check_count(problem->scalars, problem->scalar_count, signature->scalar_count, "scalars",
                    error))
        return WT_BAD_REQUEST;

    if (!wt_call_terms(&call, record, (int)choice->internal[CHOICE_CUS]))
        return refuse(&call, error);
    if ((uint64_t)call.workspace_bytes > choice->workspace_bytes)
        return WT_FAIL(error, WT_BAD_REQUEST,
                       "the problem needs a workspace of %" PRId64 " bytes, but the choice was "
                       "made for one of %zu; call wt_select again",
                       call.workspace_bytes, choice->workspace_bytes);
    wt_operands operands = {
        .tensors = problem->tensors,
        .strides = problem->strides,
        .stride_count = problem->stride_count,
        .scalars = problem->scalars,
        .workspace = workspace,
    };
    if (!wt_call_operands(&call, record, &operands))
        return refuse(&call, error);

    const wt_hip *hip = module->hip;
    int previous = 0;
    if (wt_hip_enter(hip, module->device, &previous, error))
        return WT_DEVICE_FAILED;
    wt_maps maps;
    if (record->map_count > 0)
        wt_call_maps(&call, record, &operands, hip->cuda->encode_map, &maps);
    int code = wt_call_launch(&call, record, &operands, hip->hipModuleLaunchKernel,
                              module->functions, stream);
    wt_hip_leave(hip, module->device, previous);
    return wt_hip_check(hip, code, "hipModuleLaunchKernel", error);
}

// The workspace over a range of sizes

// A variant for small problems would need a huge workspace at large ones, where it is never chosen.
// So halve the box down to single problems and ask which is, for as long as the budget lasts.
static int64_t bound(const offer *from, const wt_box *sizes, int64_t known, int *budget) {
    const wt_signature *signature = &from->kernel->signature;
    int64_t most = known;
    for (const wt_module *module = from->modules; module; module = module->next)
        most =
            wt_term_combine(WT_TERM_MAX, most,
                            wt_most_workspace(&module->variant->binary.record, sizes, from->cus));
    if (most == known || --*budget < 0)
        return most;

    int widest = 0;
    for (int slot = 1; slot < signature->size_count; slot++)
        if (sizes->high[slot] - sizes->low[slot] > sizes->high[widest] - sizes->low[widest])
            widest = slot;
    if (sizes->low[widest] == sizes->high[widest]) {
        wt_call call;
        bool chosen =
            wt_call_sizes(&call, signature, sizes->low, WT_RECORD_MAX_SIZES) && choose(from, &call);
        return chosen ? wt_term_combine(WT_TERM_MAX, known, call.workspace_bytes) : known;
    }
    wt_box lower = *sizes, upper = *sizes;
    lower.high[widest] = sizes->low[widest] + (sizes->high[widest] - sizes->low[widest]) / 2;
    upper.low[widest] = lower.high[widest] + 1;
    return bound(from, &lower, bound(from, &upper, known, budget), budget);
}

// The caller's range, or else one that covers the spec's hints, or else every size.
static wt_range range_of(const wt_kernel *kernel, const wt_hint *hint, int slot) {
    wt_index index = kernel->size_indices[slot];
    const wt_record_size *size = &kernel->signature.sizes[slot];
    wt_range range = hint->size[index];
    bool open = !range.given && size->low != size->high;
    for (int i = 0; open && i < kernel->spec.hint_count; i++) {
        wt_range hinted = kernel->spec.hints[i].size[index];
        if (hinted.given && range.given)
            hinted = (wt_range){true, wt_term_combine(WT_TERM_MIN, hinted.low, range.low),
                                wt_term_combine(WT_TERM_MAX, hinted.high, range.high)};
        range = hinted.given ? hinted : range;
    }
    return range.given ? range : (wt_range){false, size->low, size->high};
}

wt_status wt_workspace_bound(const wt_kernel *kernel, int device, const char *sizes, int max_cus,
                             size_t *bytes, wt_error *error) {
    if (!kernel || !bytes)
        return WT_FAIL(error, WT_BAD_REQUEST,
                       "wt_workspace_bound needs a kernel and a place for the result");
    wt_hint hint;
    offer from;
    wt_status status = wt_read_hints(sizes, &hint, error);
    if (!status)
        status = make_offer(kernel, device, max_cus, &from, error);
    if (status)
        return status;

    wt_box all = {0};
    const char *open_size = NULL;
    for (int slot = 0; slot < kernel->signature.size_count; slot++) {
        wt_range range = range_of(kernel, &hint, slot);
        all.low[slot] = range.low;
        all.high[slot] = range.high;
        if (!range.given && range.low != range.high && !open_size)
            open_size = kernel->signature.sizes[slot].name;
    }
    int budget = open_size ? 0 : 1 << 17;
    int64_t most = bound(&from, &all, 0, &budget);
    if (most > 0 && open_size)
        return WT_FAIL(error, WT_BAD_REQUEST,
                       "%s may use a workspace, so its bound needs a size or a range for %s",
                       kernel->spec.name, open_size);
    if (most > WT_CALL_MAX_SPAN)
        return WT_FAIL(error, WT_BAD_REQUEST,
                       "at these sizes the workspace overflows the address space; narrow them");
    *bytes = (size_t)most;
    return WT_OK;
}
