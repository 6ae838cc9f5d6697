// The descriptors through which Hopper's copy engine reads tensors. Like the interpreter, this
// needs only libc and keeps no state, so that a generated launcher can hold a copy.
#ifndef WT_RUNTIME_TENSOR_MAPS_H
#define WT_RUNTIME_TENSOR_MAPS_H

#include "runtime/interpreter.h"

// cuTensorMapEncodeTiled, whose arrays begin with the contiguous index.
typedef int (*wt_map_encoder)(void *map, int type, uint32_t rank, const void *address,
                              const uint64_t *extents, const uint64_t *stride_bytes,
                              const uint32_t *box, const uint32_t *steps, int interleave,
                              int swizzle, int l2_promotion, int out_of_bounds);

enum {
    WT_MAP_BYTES = 128,
    WT_MAP_ALIGNMENT = 16,
    WT_MAP_MAX_EXTENT = INT32_MAX - 512, // coordinates have 32 bits, and a tile may pass the edge
};

// A kernel's second parameter: the record's maps, then a uint32_t with a bit for each usable one.
typedef struct {
    __attribute__((aligned(128))) char bytes[(WT_RECORD_MAX_MAPS + 1) * WT_MAP_BYTES];
} wt_maps;

// Returns false for a tensor that the copy engine cannot address.
static inline bool wt_map_encode(const wt_call *call, const wt_record_map *map,
                                 const wt_record_tensor *tensor, const void *address,
                                 wt_map_encoder encode, char *to) {
    // Values of CUtensorMapDataType. Elements are only moved, so their size is all that matters.
    static const int types[] = {[1] = 0, [2] = 1, [4] = 2, [8] = 4};
    enum { NO_INTERLEAVE = 0, PROMOTE_256_BYTES = 3, FILL_WITH_ZEROS = 0 };
    static const uint32_t steps[WT_RECORD_MAX_RANK] = {1, 1, 1, 1};
    if (!address || (uintptr_t)address % WT_MAP_ALIGNMENT != 0)
        return false;
    // The engine would bring a packed row's spare bits, which a scale could make infinite.
    int64_t last = wt_tensor_extent(tensor, call->sizes, tensor->rank - 1);
    if (last % 8 * tensor->element_bits % 8 != 0)
        return false;

    int element = (tensor->element_bits + 7) / 8;
    uint64_t extents[WT_RECORD_MAX_RANK] = {0}, stride_bytes[WT_RECORD_MAX_RANK] = {0};
    uint32_t box[WT_RECORD_MAX_RANK] = {0};
    for (int i = 0, d = tensor->rank - 1; d >= 0; i++, d--) {
        int64_t extent =
            i == 0 ? wt_tensor_row(tensor, call->sizes) : wt_tensor_extent(tensor, call->sizes, d);
        if (extent < 1 || extent > WT_MAP_MAX_EXTENT)
            return false;
        extents[i] = (uint64_t)extent;
        box[i] = (uint32_t)map->box[d];
        if (i == 0)
            continue;
        // The stride of a single row is never used, so any that the driver takes will do.
        int64_t stride = extent == 1
                             ? WT_MAP_ALIGNMENT
                             : wt_term_combine(WT_TERM_MULTIPLY,
                                               call->strides[tensor->first_stride + d], element);
        if (stride == 0 || stride % WT_MAP_ALIGNMENT != 0 || stride >= INT64_C(1) << 40)
            return false;
        stride_bytes[i - 1] = (uint64_t)stride;
    }
    int swizzle = map->swizzle_bytes == 128 ? 3 : map->swizzle_bytes / 32;
    return encode(to, types[element], (uint32_t)tensor->rank, address, extents, stride_bytes, box,
                  steps, NO_INTERLEAVE, swizzle, PROMOTE_256_BYTES, FILL_WITH_ZEROS) == 0;
}

// Comes after wt_call_operands, with the device current, and sets the operands' maps.
static inline void wt_call_maps(const wt_call *call, const wt_record *record, wt_operands *operands,
                                wt_map_encoder encode, wt_maps *maps) {
    memset(maps, 0, (size_t)(record->map_count + 1) * WT_MAP_BYTES);
    uint32_t usable = 0;
    char *to = maps->bytes;
    for (int i = 0; i < record->map_count; i++, to += WT_MAP_BYTES) {
        const wt_record_map *map = &record->maps[i];
        usable |= (uint32_t)wt_map_encode(call, map, &record->signature.tensors[map->tensor],
                                          operands->tensors[map->tensor], encode, to)
                  << i;
    }
    memcpy(to, &usable, sizeof usable);
    operands->maps = maps;
}

#endif
