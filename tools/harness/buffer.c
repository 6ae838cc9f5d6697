#include "tools/harness/buffer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/error.h"
#include "tools/reference/reference.h"

// The filler reaches this far from each row.
enum { GUARD_BYTES = 4096 };

// No device has this much memory, and sums of a few such sizes do not overflow.
#define MAX_BYTES (INT64_C(1) << 56)

static int64_t capped_product(int64_t x, int64_t y) {
    int64_t product = 0;
    return __builtin_mul_overflow(x, y, &product) || product > MAX_BYTES ? MAX_BYTES : product;
}

static wt_status check_placement(const wt_parameter *parameter, const harness_placement *placement,
                                 wt_error *error) {
    int most = parameter->rank > 0 ? parameter->rank - 1 : 0;
    if (placement->stride_count > most)
        return WT_FAIL(error, WT_BAD_REQUEST,
                       "%s takes %d stride%s, not %d: its last index is contiguous",
                       parameter->name, most, most == 1 ? "" : "s", placement->stride_count);
    for (int d = 0; d < placement->stride_count; d++)
        if (placement->strides[d] < 0)
            return WT_FAIL(
                error, WT_BAD_REQUEST, "the stride %s.%s is %" PRId64 "; it cannot be negative",
                parameter->name, wt_index_names[parameter->dims[d]], placement->strides[d]);
    if (placement->offset < 0)
        return WT_FAIL(error, WT_BAD_REQUEST, "the offset of %s cannot be negative",
                       parameter->name);
    return WT_OK;
}

static wt_status lay_out(harness_buffer *buffer, const int64_t sizes[WT_INDEX_COUNT],
                         const harness_placement *placement, wt_error *error) {
    const wt_parameter *parameter = buffer->parameter;
    int64_t element = wt_type_bytes(parameter->type);
    int64_t rows = 1, row = 1, span = 1, stride = 1;
    for (int d = parameter->rank - 1; d >= 0; d--) {
        int64_t extent = ref_extent(parameter, sizes, d);
        if (d == parameter->rank - 1 && wt_types[parameter->type].bits < 8) {
            buffer->last_byte_bits = (int)(extent % 8 * wt_types[parameter->type].bits % 8);
            extent = (int64_t)(ref_row_bytes(parameter, sizes) & INT64_MAX);
        }
        buffer->extents[d] = extent;
        buffer->strides[d] = d < placement->stride_count ? placement->strides[d] : stride;
        stride = capped_product(buffer->strides[d], extent);
        span += capped_product(buffer->strides[d], extent > 0 ? extent - 1 : 0);
        if (d == parameter->rank - 1)
            row = extent;
        else
            rows = capped_product(rows, extent);
    }
    if (parameter->rank == 0)
        buffer->last_byte_bits = wt_types[parameter->type].bits % 8;
    if (rows == 0 || row == 0)
        return WT_OK;

    int64_t offset = capped_product(placement->offset, element);
    int64_t end = offset + capped_product(span, element);
    if (end >= MAX_BYTES || capped_product(rows, capped_product(row, element)) == MAX_BYTES)
        return WT_FAIL(error, WT_BAD_REQUEST,
                       "the sizes, strides and offset of %s overflow the address space",
                       parameter->name);
    buffer->row_count = (size_t)rows;
    buffer->row_bytes = (size_t)(row * element);
    buffer->offset_bytes = (size_t)offset;
    // A GPU does not notice an access just past an allocation, so there the filler goes on.
    buffer->allocated_bytes = (size_t)end + (buffer->device->sim ? 0 : GUARD_BYTES);
    return WT_OK;
}

wt_status harness_buffer_reserve(harness_buffer *buffer, const harness_device *device,
                                 const wt_parameter *parameter, const int64_t sizes[WT_INDEX_COUNT],
                                 const harness_placement *placement, wt_error *error) {
    *buffer = (harness_buffer){.device = device, .parameter = parameter};
    wt_status status = check_placement(parameter, placement, error);
    if (status == WT_OK)
        status = lay_out(buffer, sizes, placement, error);
    if (status || buffer->allocated_bytes == 0)
        return status;

    void *allocation = NULL;
    int code = device->hip->hipMalloc(&allocation, buffer->allocated_bytes);
    if (code)
        return WT_FAIL(error, WT_DEVICE_FAILED, "cannot allocate the %zu bytes that %s spans: %s",
                       buffer->allocated_bytes, parameter->name,
                       device->hip->hipGetErrorString(code));
    buffer->allocation = allocation;
    if (device->sim)
        device->sim->name_allocation(allocation, parameter->name);
    return WT_OK;
}

void harness_buffer_free(harness_buffer *buffer) {
    if (buffer->allocation)
        buffer->device->hip->hipFree(buffer->allocation);
    free(buffer->windows);
    free(buffer->mirror);
    *buffer = (harness_buffer){0};
}

void *harness_buffer_pointer(const harness_buffer *buffer) {
    return buffer->allocation ? buffer->allocation + buffer->offset_bytes : NULL;
}

// Windows

// Where a row begins in the allocation.
static size_t row_start(const harness_buffer *buffer, size_t row) {
    size_t elements = 0;
    for (int d = buffer->parameter->rank - 2; d >= 0; d--) {
        elements += row % (size_t)buffer->extents[d] * (size_t)buffer->strides[d];
        row /= (size_t)buffer->extents[d];
    }
    return buffer->offset_bytes + elements * (size_t)wt_type_bytes(buffer->parameter->type);
}

static int by_start(const void *left, const void *right) {
    size_t x = ((const harness_window *)left)->start, y = ((const harness_window *)right)->start;
    return (x > y) - (x < y);
}

static bool make_windows(harness_buffer *buffer) {
    harness_window *windows = buffer->windows = calloc(buffer->row_count, sizeof *windows);
    if (!windows)
        return false;
    for (size_t row = 0; row < buffer->row_count; row++) {
        size_t first = row_start(buffer, row), end = first + buffer->row_bytes + GUARD_BYTES;
        first = first > GUARD_BYTES ? first - GUARD_BYTES : 0;
        end = end < buffer->allocated_bytes ? end : buffer->allocated_bytes;
        windows[row] = (harness_window){.start = first, .bytes = end - first};
    }
    qsort(windows, buffer->row_count, sizeof *windows, by_start);

    harness_window *last = windows;
    for (size_t row = 1; row < buffer->row_count; row++) {
        harness_window next = windows[row];
        if (next.start > last->start + last->bytes) {
            next.in_mirror = last->in_mirror + last->bytes;
            *++last = next;
        } else if (next.start + next.bytes > last->start + last->bytes) {
            last->bytes = next.start + next.bytes - last->start;
        }
    }
    buffer->window_count = (size_t)(last - windows) + 1;
    buffer->mirror_bytes = last->in_mirror + last->bytes;
    buffer->mirror = malloc(buffer->mirror_bytes);
    return buffer->mirror;
}

static int locate(const void *offset, const void *window) {
    size_t at = *(const size_t *)offset;
    const harness_window *candidate = window;
    return at < candidate->start ? -1 : at - candidate->start >= candidate->bytes;
}

static const harness_window *window_at(const harness_buffer *buffer, size_t offset) {
    return bsearch(&offset, buffer->windows, buffer->window_count, sizeof(harness_window), locate);
}

static size_t row_in_mirror(const harness_buffer *buffer, size_t row) {
    size_t start = row_start(buffer, row);
    const harness_window *window = window_at(buffer, start);
    return window->in_mirror + (start - window->start);
}

bool harness_buffer_is_unguarded(const harness_buffer *buffer, uint64_t address) {
    uint64_t offset = address - (uintptr_t)buffer->allocation;
    return buffer->mirror && offset < buffer->allocated_bytes && !window_at(buffer, offset);
}

// Contents

static wt_status transfer(const harness_buffer *buffer, char *host, int direction,
                          wt_error *error) {
    const wt_hip *hip = buffer->device->hip;
    int code = 0;
    for (size_t i = 0; i < buffer->window_count && code == 0; i++) {
        harness_window window = buffer->windows[i];
        char *here = host + window.in_mirror, *there = buffer->allocation + window.start;
        code = direction == WT_HIP_HOST_TO_DEVICE
                   ? hip->hipMemcpy(there, here, window.bytes, direction)
                   : hip->hipMemcpy(here, there, window.bytes, direction);
    }
    return wt_hip_check(hip, code, "hipMemcpy", error);
}

wt_status harness_buffer_write(harness_buffer *buffer, void *dense, int filler, bool *changed,
                               wt_error *error) {
    *changed = false;
    if (!buffer->allocation)
        return WT_OK;
    if (!buffer->windows && !make_windows(buffer))
        return wt_fail_memory(error);
    memset(buffer->mirror, filler, buffer->mirror_bytes);
    size_t bytes = buffer->row_bytes;
    for (size_t row = 0; buffer->last_byte_bits && row < buffer->row_count; row++) {
        unsigned char *last = (unsigned char *)dense + (row + 1) * bytes - 1;
        int unused = 0xFF << buffer->last_byte_bits;
        *last = (unsigned char)((*last & ~unused) | (filler & unused));
    }
    for (size_t row = 0; row < buffer->row_count; row++)
        memcpy(buffer->mirror + row_in_mirror(buffer, row), (char *)dense + row * bytes, bytes);
    for (size_t row = 0; row < buffer->row_count; row++) {
        const char *placed = buffer->mirror + row_in_mirror(buffer, row);
        if (memcmp((char *)dense + row * bytes, placed, bytes) != 0) {
            memcpy((char *)dense + row * bytes, placed, bytes);
            *changed = true;
        }
    }
    return transfer(buffer, buffer->mirror, WT_HIP_HOST_TO_DEVICE, error);
}

static wt_status check_unchanged(const harness_buffer *buffer, const char *found, bool is_output,
                                 wt_error *error) {
    if (memcmp(found, buffer->mirror, buffer->mirror_bytes) == 0)
        return WT_OK;
    size_t at = 0;
    while (found[at] == buffer->mirror[at])
        at++;
    const harness_window *window = buffer->windows;
    while (at >= window->in_mirror + window->bytes)
        window++;
    int64_t distance = (int64_t)(window->start + at - window->in_mirror - buffer->offset_bytes);
    return WT_FAIL(error, WT_DEVICE_FAILED, "the kernel wrote %s %s, at byte %" PRId64,
                   is_output ? "outside the rows of" : "into the input", buffer->parameter->name,
                   distance);
}

wt_status harness_buffer_read(harness_buffer *buffer, void *dense, wt_error *error) {
    if (!buffer->mirror)
        return WT_OK;
    char *found = calloc(buffer->mirror_bytes, 1);
    if (!found)
        return wt_fail_memory(error);
    wt_status status = transfer(buffer, found, WT_HIP_DEVICE_TO_HOST, error);
    for (size_t row = 0; dense && status == WT_OK && row < buffer->row_count; row++) {
        size_t at = row_in_mirror(buffer, row);
        memcpy((char *)dense + row * buffer->row_bytes, found + at, buffer->row_bytes);
        memcpy(buffer->mirror + at, found + at, buffer->row_bytes);
    }
    if (status == WT_OK)
        status = check_unchanged(buffer, found, dense != NULL, error);
    free(found);
    return status;
}
