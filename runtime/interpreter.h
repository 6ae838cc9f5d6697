// The interpreter of launch records. It needs only the record's header and libc, allocates nothing
// and keeps no state, so that a generated launcher can hold a copy.
//
// A launch goes: wt_call_sizes, wt_call_terms, wt_call_operands, wt_call_launch. The first three
// return false, with the reason in the call, for a problem that must not be launched.
#ifndef WT_RUNTIME_INTERPRETER_H
#define WT_RUNTIME_INTERPRETER_H

#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "gen/record.h"

// For a size that the spec fixes, or a dense stride.
#define WT_CALL_DEFAULT INT64_MIN

// No memory is this large, and sums of a few such spans do not overflow.
#define WT_CALL_MAX_SPAN (INT64_C(1) << 58)

typedef struct {
    int64_t sizes[WT_RECORD_MAX_SIZES];
    int64_t terms[WT_RECORD_MAX_TERMS];
    int64_t strides[WT_RECORD_MAX_PARAMETERS * (WT_RECORD_MAX_RANK - 1)];
    uint32_t zero_sizes; // a bit per slot
    bool empty;          // no output has an element to write, so nothing is launched
    int64_t workspace_bytes;
    char reason[640];
} wt_call;

// The caller's arrays, by slot. There must be a tensor and a scalar for every slot.
typedef struct {
    const void *const *tensors;
    const int64_t *strides;
    size_t stride_count;
    const double *scalars;
    void *workspace;
    void *maps; // set by wt_call_maps, if the record has any
} wt_operands;

__attribute__((format(printf, 2, 3), cold)) static inline bool
wt_call_refuse(wt_call *call, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(call->reason, sizeof call->reason, format, arguments);
    va_end(arguments);
    return false;
}

// Sizes

static inline bool wt_tensor_is_empty(const wt_record_tensor *tensor, const int64_t *sizes) {
    for (int d = 0; d < tensor->rank; d++)
        if (sizes[tensor->sizes[d]] == 0 && tensor->extra == 0)
            return true;
    return false;
}

static inline int64_t wt_tensor_extent(const wt_record_tensor *tensor, const int64_t *sizes,
                                       int d) {
    int64_t size = sizes[tensor->sizes[d]];
    if (tensor->extra > 0)
        return size > INT64_MAX - tensor->extra ? INT64_MAX : size + tensor->extra;
    return tensor->groups[d] > 1 && size > 0 ? (size - 1) / tensor->groups[d] + 1 : size;
}

// The length of a row in the unit of its strides: elements, or bytes for a packed type.
static inline int64_t wt_tensor_row(const wt_record_tensor *tensor, const int64_t *sizes) {
    int64_t extent = tensor->rank > 0 ? wt_tensor_extent(tensor, sizes, tensor->rank - 1) : 1;
    int bits = tensor->element_bits;
    return bits >= 8 ? extent : extent / 8 * bits + (extent % 8 * bits + 7) / 8;
}

static inline bool wt_call_refuse_remainder(wt_call *call, const wt_signature *signature, int slot,
                                            int64_t value) {
    const wt_record_size *size = &signature->sizes[slot];
    for (const wt_record_tensor *tensor = signature->tensors;
         tensor < signature->tensors + signature->tensor_count; tensor++)
        if (tensor->is_blocked &&
            (tensor->sizes[tensor->rank - 1] == slot || tensor->sizes[tensor->rank - 2] == slot))
            return wt_call_refuse(call,
                                  "%s is %" PRId64
                                  ", but the layout of %s needs a multiple of %" PRId64
                                  "; pad the tensor, or drop the layout",
                                  size->name, value, tensor->name, size->multiple);
    return wt_call_refuse(
        call, "%s is %" PRId64 ", but the spec groups it, so it must be a multiple of %" PRId64,
        size->name, value, size->multiple);
}

static inline bool wt_call_sizes(wt_call *call, const wt_signature *signature, const int64_t *given,
                                 size_t count) {
    call->zero_sizes = 0;
    for (int i = 0; i < signature->size_count; i++) {
        const wt_record_size *size = &signature->sizes[i];
        bool fixed = size->low == size->high;
        int64_t value = (size_t)i < count ? given[i] : WT_CALL_DEFAULT;
        if (value == WT_CALL_DEFAULT && !fixed)
            return wt_call_refuse(call, "the problem gives no size for %s", size->name);
        if (value == WT_CALL_DEFAULT)
            value = size->low;
        if (fixed && value != size->low)
            return wt_call_refuse(call, "%s is %" PRId64 ", but the spec fixes it at %" PRId64,
                                  size->name, value, size->low);
        if (value < size->low || value > size->high)
            return wt_call_refuse(call,
                                  "%s is %" PRId64 "; it must be from %" PRId64 " to %" PRId64,
                                  size->name, value, size->low, size->high);
        if (size->multiple > 1 && value % size->multiple != 0)
            return wt_call_refuse_remainder(call, signature, i, value);
        call->sizes[i] = value;
        call->zero_sizes |= (uint32_t)(value == 0) << i;
    }
    call->empty = true;
    for (int i = 0; i < signature->tensor_count && call->empty; i++)
        if (signature->tensors[i].is_output)
            call->empty = (signature->tensors[i].needed_sizes & call->zero_sizes) ||
                          wt_tensor_is_empty(&signature->tensors[i], call->sizes);
    return true;
}

// Grids and the workspace

// Terms are counts: a difference stops at 0, and so does any division by 0. INT64_MAX stands for a
// result that overflowed.
static inline int64_t wt_term_combine(int kind, int64_t left, int64_t right) {
    int64_t result = 0;
    switch (kind) {
    case WT_TERM_ADD:
        return __builtin_add_overflow(left, right, &result) ? INT64_MAX : result;
    case WT_TERM_MULTIPLY:
        return __builtin_mul_overflow(left, right, &result) ? INT64_MAX : result;
    case WT_TERM_DIVIDE_UP:
        if (left == INT64_MAX)
            return left;
        return left > 0 && right > 0 ? (left - 1) / right + 1 : 0;
    case WT_TERM_SUBTRACT:
        if (left == INT64_MAX)
            return left;
        return left > right ? left - right : 0;
    case WT_TERM_REMAINDER:
        return left > 0 && right > 0 ? left % right : 0;
    case WT_TERM_MIN:
        return left < right ? left : right;
    default:
        return left > right ? left : right;
    }
}

static inline bool wt_term_is_leaf(const wt_term *term) {
    return term->kind < WT_TERM_ADD;
}

static inline int64_t wt_term_leaf(const wt_term *term, const int64_t *sizes, int cus) {
    if (term->kind == WT_TERM_SIZE)
        return sizes[term->left];
    return term->kind == WT_TERM_CUS ? cus : term->left;
}

static inline bool wt_call_grid(wt_call *call, const wt_record_launch *launch) {
    // HIP counts the threads along an axis in 32 bits.
    int64_t x = call->terms[launch->grid[0]], y = call->terms[launch->grid[1]],
            z = call->terms[launch->grid[2]];
    if (x <= INT32_MAX && x * launch->block <= UINT32_MAX && y <= UINT16_MAX && z <= UINT16_MAX)
        return true;
    return wt_call_refuse(call,
                          "the problem needs a grid of %" PRId64 " x %" PRId64 " x %" PRId64
                          " workgroups, which is more than HIP can launch; split it",
                          x, y, z);
}

static inline bool wt_call_terms(wt_call *call, const wt_record *record, int cus) {
    call->workspace_bytes = 0;
    if (call->empty)
        return true;
    int64_t *values = call->terms;
    for (int i = 0; i < record->term_count; i++) {
        const wt_term *term = &record->terms[i];
        values[i] = wt_term_is_leaf(term)
                        ? wt_term_leaf(term, call->sizes, cus)
                        : wt_term_combine(term->kind, values[term->left], values[term->right]);
        if (values[i] == INT64_MAX)
            return wt_call_refuse(call, "the sizes overflow 64 bits; split the problem");
    }
    if (values[record->limited_term] > record->limit)
        return wt_call_refuse(call,
                              "the problem is too large: it has %" PRId64
                              " workgroups or steps of its main loop, "
                              "and the kernel counts up to %" PRId64 "; split it",
                              values[record->limited_term], record->limit);
    for (int i = 0; i < record->launch_count; i++)
        if (!wt_call_grid(call, &record->launches[i]))
            return false;
    call->workspace_bytes = values[record->workspace_bytes];
    return true;
}

// Overlap

typedef struct {
    int64_t stride, steps; // in bytes, and one fewer than the extent
} wt_axis;

// The bytes of a tensor. The last axis runs along a row, a byte at a time.
typedef struct {
    uintptr_t start;
    int64_t span; // from its first byte to just past its last; 0 if it is not touched
    int axis_count;
    wt_axis axes[WT_RECORD_MAX_RANK];
} wt_region;

// Whether some steps along several axes can add up to a distance. The axes are kept in falling
// order of stride, where usual layouts leave one or two candidates each.
typedef struct {
    int count, budget;
    wt_axis axes[2 * WT_RECORD_MAX_RANK];
} wt_walk;

enum { WT_WALK_BUDGET = 1 << 12 };

static inline void wt_walk_add(wt_walk *walk, int64_t stride, int64_t steps) {
    if (stride == 0 || steps == 0)
        return;
    int at = 0;
    while (at < walk->count && walk->axes[at].stride > stride)
        at++;
    if (at < walk->count && walk->axes[at].stride == stride) {
        walk->axes[at].steps += steps;
        return;
    }
    for (int i = walk->count++; i > at; i--)
        walk->axes[i] = walk->axes[i - 1];
    walk->axes[at] = (wt_axis){stride, steps};
}

// It gives up, and says no, once the budget is spent.
static inline bool wt_walk_reaches(wt_walk *walk, int from, int64_t distance) {
    if (from == walk->count)
        return distance == 0;
    int64_t rest = 0;
    for (int i = from + 1; i < walk->count; i++)
        rest += walk->axes[i].stride * walk->axes[i].steps;
    wt_axis axis = walk->axes[from];
    int64_t step = distance > rest ? (distance - rest - 1) / axis.stride + 1 : 0;
    for (; step <= axis.steps && step * axis.stride <= distance && walk->budget-- > 0; step++)
        if (wt_walk_reaches(walk, from + 1, distance - step * axis.stride))
            return true;
    return false;
}

// Two indices name one byte if they first differ along some axis, and the later axes undo that.
static inline bool wt_region_overlaps_itself(const wt_region *region) {
    int64_t later = 0;
    for (int d = region->axis_count - 1; d >= 0; d--) {
        wt_axis axis = region->axes[d];
        if (axis.steps > 0 && axis.stride <= later) {
            wt_walk walk = {.budget = WT_WALK_BUDGET};
            wt_walk_add(&walk, axis.stride, axis.steps - 1);
            for (int i = d + 1; i < region->axis_count; i++)
                wt_walk_add(&walk, region->axes[i].stride, 2 * region->axes[i].steps);
            if (wt_walk_reaches(&walk, 0, later - axis.stride))
                return true;
        }
        later += axis.stride * axis.steps;
    }
    return false;
}

// They share a byte if steps forward from one's first byte meet steps back from the other's last.
static inline bool wt_regions_overlap(const wt_region *a, const wt_region *b) {
    if (a->span == 0 || b->span == 0 || a->start >= b->start + (uintptr_t)b->span ||
        b->start >= a->start + (uintptr_t)a->span)
        return false;
    wt_walk walk = {.budget = WT_WALK_BUDGET};
    for (int d = 0; d < a->axis_count; d++)
        wt_walk_add(&walk, a->axes[d].stride, a->axes[d].steps);
    for (int d = 0; d < b->axis_count; d++)
        wt_walk_add(&walk, b->axes[d].stride, b->axes[d].steps);
    return wt_walk_reaches(&walk, 0, (int64_t)(b->start + (uintptr_t)b->span - 1 - a->start));
}

// Of two tensors with the same type and extents.
static inline bool wt_regions_coincide(const wt_region *a, const wt_region *b) {
    for (int d = 0; d < a->axis_count; d++)
        if (a->axes[d].steps > 0 && a->axes[d].stride != b->axes[d].stride)
            return false;
    return a->start == b->start;
}

// Operands

// Also gives the scalars that are 0, a bit per slot.
static inline bool wt_call_scalars(wt_call *call, const wt_signature *signature,
                                   const double *scalars, uint64_t *zeros) {
    *zeros = 0;
    for (int i = 0; i < signature->scalar_count; i++) {
        int kind = signature->scalars[i].kind;
        double value = kind == WT_SCALAR_F32 ? (double)(float)scalars[i] : scalars[i];
        if (kind == WT_SCALAR_I32 &&
            !(value >= INT32_MIN && value <= INT32_MAX && value == (int32_t)value))
            return wt_call_refuse(call, "%s is %.17g, which is not an i32",
                                  signature->scalars[i].name, value);
        *zeros |= (uint64_t)(value == 0) << i;
    }
    return true;
}

static inline bool wt_tensor_is_touched(const wt_record_tensor *tensor, const wt_call *call,
                                        uint64_t zeros) {
    bool used = tensor->is_output;
    for (int i = 0; i < tensor->guard_count; i++)
        used |= (tensor->guards[i] & zeros) == 0;
    return used && !call->empty && !(tensor->needed_sizes & call->zero_sizes) &&
           !wt_tensor_is_empty(tensor, call->sizes);
}

// A dense stride follows on from the next one in, whether that was given or not.
static inline bool wt_call_strides(wt_call *call, const wt_signature *signature,
                                   const wt_record_tensor *tensor, const wt_operands *operands) {
    int64_t stride = 1;
    for (int d = tensor->rank - 2; d >= 0; d--) {
        int slot = tensor->first_stride + d;
        int64_t dense = d == tensor->rank - 2
                            ? wt_tensor_row(tensor, call->sizes)
                            : wt_term_combine(WT_TERM_MULTIPLY, stride,
                                              wt_tensor_extent(tensor, call->sizes, d + 1));
        bool given = operands->strides && (size_t)slot < operands->stride_count;
        stride = given ? operands->strides[slot] : WT_CALL_DEFAULT;
        if (stride == WT_CALL_DEFAULT)
            stride = dense;
        if (stride < 0)
            return wt_call_refuse(call, "the stride %s.%s is %" PRId64 "; it cannot be negative",
                                  tensor->name, signature->sizes[tensor->sizes[d]].name, stride);
        if (tensor->is_blocked && d == tensor->rank - 2 && stride != dense)
            return wt_call_refuse(
                call, "the stride %s.%s is %" PRId64 ", but its layout needs the dense %" PRId64,
                tensor->name, signature->sizes[tensor->sizes[d]].name, stride, dense);
        call->strides[slot] = stride;
    }
    return true;
}

// For a tensor that is not empty, after wt_call_strides. It leaves the start as it is.
static inline bool wt_call_measure(wt_call *call, const wt_record_tensor *tensor,
                                   wt_region *region) {
    int64_t element = (tensor->element_bits + 7) / 8;
    int last = tensor->rank > 0 ? tensor->rank - 1 : 0;
    int64_t span = wt_term_combine(WT_TERM_MULTIPLY, wt_tensor_row(tensor, call->sizes), element);
    region->axes[last] = (wt_axis){1, span - 1};
    for (int d = 0; d < last; d++) {
        wt_axis axis = {
            wt_term_combine(WT_TERM_MULTIPLY, call->strides[tensor->first_stride + d], element),
            wt_tensor_extent(tensor, call->sizes, d) - 1,
        };
        span = wt_term_combine(WT_TERM_ADD, span,
                               wt_term_combine(WT_TERM_MULTIPLY, axis.stride, axis.steps));
        region->axes[d] = axis;
    }
    region->axis_count = last + 1;
    region->span = span;
    return span <= WT_CALL_MAX_SPAN ||
           wt_call_refuse(call, "the sizes and strides of %s overflow the address space",
                          tensor->name);
}

static inline bool wt_call_region(wt_call *call, const wt_record_tensor *tensor,
                                  const void *pointer, wt_region *region) {
    int64_t element = (tensor->element_bits + 7) / 8;
    region->start = (uintptr_t)pointer;
    if (!pointer)
        return wt_call_refuse(call, "%s is a null pointer, but the kernel %s it", tensor->name,
                              tensor->is_output ? "writes" : "reads");
    if (region->start & (uintptr_t)(element - 1))
        return wt_call_refuse(call, "%s is at %p, but %s must be aligned to %" PRId64 " bytes",
                              tensor->name, pointer, tensor->type, element);
    if (!wt_call_measure(call, tensor, region))
        return false;
    if (region->start > UINTPTR_MAX - (uintptr_t)region->span)
        return wt_call_refuse(call, "%s is at %p, so its end would overflow the address space",
                              tensor->name, pointer);
    if (tensor->is_output && wt_region_overlaps_itself(region))
        return wt_call_refuse(call,
                              "the output %s overlaps itself; its strides must give each element "
                              "a place of its own",
                              tensor->name);
    return true;
}

static inline bool wt_call_in_place(wt_call *call, const wt_record_tensor *tensors,
                                    const wt_region *regions, int output, int other) {
    if (!(tensors[output].replaces >> other & 1))
        return wt_call_refuse(
            call,
            "the output %s overlaps %s; give each its own memory. An output may "
            "replace only an input of its type and indices that no dot, no attention and no "
            "later step reads, and a reduction only the one it is combined with",
            tensors[output].name, tensors[other].name);
    return wt_regions_coincide(&regions[output], &regions[other]) ||
           wt_call_refuse(call,
                          "the output %s overlaps %s; to work in place, give both the same address "
                          "and strides",
                          tensors[output].name, tensors[other].name);
}

static inline bool wt_call_outputs_apart(wt_call *call, const wt_signature *signature,
                                         const wt_region *regions) {
    const wt_record_tensor *tensors = signature->tensors;
    for (int out = 0; out < signature->tensor_count; out++)
        for (int i = 0; tensors[out].is_output && i < signature->tensor_count; i++)
            if (i != out && wt_regions_overlap(&regions[out], &regions[i]) &&
                !wt_call_in_place(call, tensors, regions, out, i))
                return false;
    return true;
}

static inline bool wt_call_workspace(wt_call *call, const wt_record *record, const void *workspace,
                                     const wt_region *regions) {
    int64_t bytes = call->workspace_bytes;
    if (bytes == 0)
        return true;
    if (!workspace)
        return wt_call_refuse(
            call, "the workspace is a null pointer, but %" PRId64 " bytes are needed", bytes);
    if ((uintptr_t)workspace % (uintptr_t)record->workspace_alignment != 0)
        return wt_call_refuse(call, "the workspace is at %p, but must be aligned to %d bytes",
                              workspace, record->workspace_alignment);
    if (bytes > WT_CALL_MAX_SPAN)
        return wt_call_refuse(call, "the workspace would overflow the address space");
    wt_region region = {(uintptr_t)workspace, bytes, 1, {{1, bytes - 1}}};
    for (int i = 0; i < record->signature.tensor_count; i++)
        if (wt_regions_overlap(&region, &regions[i]))
            return wt_call_refuse(call, "the workspace of %" PRId64 " bytes overlaps %s", bytes,
                                  record->signature.tensors[i].name);
    return true;
}

static inline bool wt_call_operands(wt_call *call, const wt_record *record,
                                    const wt_operands *operands) {
    const wt_signature *signature = &record->signature;
    uint64_t zeros = 0;
    if (!wt_call_scalars(call, signature, operands->scalars, &zeros))
        return false;
    wt_region regions[WT_RECORD_MAX_PARAMETERS];
    for (int i = 0; i < signature->tensor_count; i++) {
        const wt_record_tensor *tensor = &signature->tensors[i];
        regions[i].span = 0;
        if (!wt_call_strides(call, signature, tensor, operands) ||
            (wt_tensor_is_touched(tensor, call, zeros) &&
             !wt_call_region(call, tensor, operands->tensors[i], &regions[i])))
            return false;
    }
    return wt_call_outputs_apart(call, signature, regions) &&
           wt_call_workspace(call, record, operands->workspace, regions);
}

// Launching

static inline void wt_store_scalar(char *to, int kind, double value) {
    if (kind == WT_SCALAR_F32)
        memcpy(to, &(float){(float)value}, sizeof(float));
    else if (kind == WT_SCALAR_I32)
        memcpy(to, &(int32_t){(int32_t)value}, sizeof(int32_t));
    else
        memcpy(to, &value, sizeof value);
}

static inline void wt_call_pack(const wt_call *call, const wt_record *record,
                                const wt_operands *operands, char *packed) {
    memset(packed, 0, (size_t)record->argument_bytes);
    for (int i = 0; i < record->argument_count; i++) {
        int slot = record->arguments[i].slot;
        char *to = packed + record->arguments[i].offset;
        switch (record->arguments[i].kind) {
        case WT_ARGUMENT_TERM:
            memcpy(to, &call->terms[slot], sizeof(int64_t));
            break;
        case WT_ARGUMENT_POINTER:
            memcpy(to, &operands->tensors[slot], sizeof(void *));
            break;
        case WT_ARGUMENT_STRIDE:
            memcpy(to, &call->strides[slot], sizeof(int64_t));
            break;
        case WT_ARGUMENT_SCALAR:
            wt_store_scalar(to, record->signature.scalars[slot].kind, operands->scalars[slot]);
            break;
        default:
            memcpy(to, &operands->workspace, sizeof(void *));
        }
    }
}

// hipModuleLaunchKernel, or cuLaunchKernel.
typedef int (*wt_launcher)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                           unsigned block_x, unsigned block_y, unsigned block_z, unsigned lds_bytes,
                           void *stream, void **parameters, void **extra);

// `functions` has a hipFunction_t per launch of the record. Returns a hipError_t.
static inline int wt_call_launch(const wt_call *call, const wt_record *record,
                                 const wt_operands *operands, wt_launcher launcher,
                                 void *const *functions, void *stream) {
    if (call->empty)
        return 0;
    int64_t packed[WT_RECORD_MAX_ARGUMENTS];
    wt_call_pack(call, record, operands, (char *)packed);
    void *parameters[] = {packed, operands->maps};
    int code = 0;
    for (int i = 0; i < record->launch_count && code == 0; i++) {
        const wt_record_launch *launch = &record->launches[i];
        int64_t x = call->terms[launch->grid[0]], y = call->terms[launch->grid[1]],
                z = call->terms[launch->grid[2]];
        if (x > 0 && y > 0 && z > 0)
            code = launcher(functions[i], (unsigned)x, (unsigned)y, (unsigned)z,
                            (unsigned)launch->block, 1, 1, (unsigned)launch->dynamic_lds_bytes,
                            stream, parameters, NULL);
    }
    return code;
}

#endif
