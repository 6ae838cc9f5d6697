// layout=blocked_v1: a matrix cut into blocks that are each contiguous. It has the shape and the
// bytes of the plain one. docs/language.md draws it.
#ifndef WT_GEN_BLOCKED_H
#define WT_GEN_BLOCKED_H

#include "gen/spec.h"

#define WT_BLOCKED_NAME "blocked_v1"
enum { WT_BLOCK_ROWS = 16, WT_BLOCK_ROW_BYTES = 64 };

static inline int wt_block_k(wt_type type) {
    return 8 * WT_BLOCK_ROW_BYTES / wt_types[type].bits;
}

// What the size of an index must be a multiple of, for one tensor or for all of a spec's.
int wt_blocked_multiple(const wt_parameter *tensor, wt_index index);
int wt_blocked_multiple_of_all(const wt_spec *spec, wt_index index);

// Both take whole blocks, and `to` lies apart from `from`. A batch counts as more rows.
void wt_blocked_pack(void *to, const void *from, size_t bytes, size_t row_bytes);
void wt_blocked_unpack(void *to, const void *from, size_t bytes, size_t row_bytes);

#endif
