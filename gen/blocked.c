#include "gen/blocked.h"

#include <string.h>

#include "gen/arithmetic.h"

int wt_blocked_multiple(const wt_parameter *tensor, wt_index index) {
    if (!tensor->is_blocked)
        return 1;
    if (index == WT_K)
        return wt_block_k(tensor->type);
    return index == tensor->dims[tensor->rank - 2] ? WT_BLOCK_ROWS : 1;
}

// They are powers of two, so the largest serves all.
int wt_blocked_multiple_of_all(const wt_spec *spec, wt_index index) {
    int multiple = 1;
    for (int i = 0; i < spec->parameter_count; i++)
        multiple = wt_max(multiple, wt_blocked_multiple(&spec->parameters[i], index));
    return multiple;
}

static size_t blocked_offset(size_t plain, size_t row_bytes) {
    size_t row = plain / row_bytes, inside = row % WT_BLOCK_ROWS;
    return (row - inside) * row_bytes + plain % row_bytes * WT_BLOCK_ROWS +
           inside * WT_BLOCK_ROW_BYTES;
}

void wt_blocked_pack(void *to, const void *from, size_t bytes, size_t row_bytes) {
    for (size_t at = 0; at < bytes; at += WT_BLOCK_ROW_BYTES)
        memcpy((char *)to + blocked_offset(at, row_bytes), (const char *)from + at,
               WT_BLOCK_ROW_BYTES);
}

void wt_blocked_unpack(void *to, const void *from, size_t bytes, size_t row_bytes) {
    for (size_t at = 0; at < bytes; at += WT_BLOCK_ROW_BYTES)
        memcpy((char *)to + at, (const char *)from + blocked_offset(at, row_bytes),
               WT_BLOCK_ROW_BYTES);
}
