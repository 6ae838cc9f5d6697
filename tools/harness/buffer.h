// One tensor in device memory, laid out so that a kernel's stray accesses show.
//
// On the simulator its allocation ends at its last byte. The bytes near its rows hold a filler, and
// those far from any row are never touched, so a huge stride costs no memory.
#ifndef WT_TOOLS_HARNESS_BUFFER_H
#define WT_TOOLS_HARNESS_BUFFER_H

#include "tools/harness/device.h"

// All zero is dense, at the start of an allocation. Under 8 bits, bytes count as the elements.
typedef struct {
    int stride_count;                 // the strides beyond it are dense
    int64_t strides[WT_MAX_RANK - 1]; // in elements, outermost first
    int64_t offset;                   // in elements
    const char *in_place_of;          // an output may take this input's memory and placement
} harness_placement;

// A stretch of the allocation that the host mirrors.
typedef struct {
    size_t start, bytes, in_mirror;
} harness_window;

typedef struct {
    const harness_device *device;
    const wt_parameter *parameter;
    int64_t extents[WT_MAX_RANK], strides[WT_MAX_RANK]; // in elements, or in bytes under 8 bits
    int last_byte_bits; // how many of a packed row's last byte are in use, or 0 for all
    size_t row_count, row_bytes, offset_bytes, allocated_bytes;
    char *allocation; // NULL if the tensor is empty
    harness_window *windows;
    size_t window_count, mirror_bytes;
    char *mirror; // what the windows should hold
} harness_buffer;

// Allocates, and writes nothing. The buffer may be freed whether or not this succeeds.
wt_status harness_buffer_reserve(harness_buffer *buffer, const harness_device *device,
                                 const wt_parameter *parameter, const int64_t sizes[WT_INDEX_COUNT],
                                 const harness_placement *placement, wt_error *error);
void harness_buffer_free(harness_buffer *buffer);

// The device address of the first element, or NULL if the tensor is empty.
void *harness_buffer_pointer(const harness_buffer *buffer);

// Writes the elements, and `filler` around the rows and in their spare bits. Where rows share
// memory the last one wins, and `dense` is changed to agree; `changed` then says so.
wt_status harness_buffer_write(harness_buffer *buffer, void *dense, int filler, bool *changed,
                               wt_error *error);

// Reads the elements into `dense`, and fails if any other byte that was written has changed.
// Without `dense`, the elements must not have changed either.
wt_status harness_buffer_read(harness_buffer *buffer, void *dense, wt_error *error);

// Whether an address lies in the allocation but far from every row, where no filler guards it.
bool harness_buffer_is_unguarded(const harness_buffer *buffer, uint64_t address);

#endif
