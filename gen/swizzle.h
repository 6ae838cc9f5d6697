// Finds the XOR swizzle that spreads LDS accesses over all banks.
#ifndef WT_GEN_SWIZZLE_H
#define WT_GEN_SWIZZLE_H

#include "gen/bits.h"
#include "gen/target.h"

enum { WT_PIECE_BYTES = 16, WT_MAX_ACCESSES = 2, WT_MAX_LANES = 64 };

// One LDS instruction: each lane's offset before the swizzle, which is linear in the lane's bits.
typedef struct {
    const wt_lds_phases *phases;
    int bytes;
    int offsets[WT_MAX_LANES];
} wt_access;

// A swizzled offset is `offset ^ swizzle(offset)`. The swizzle trades whole pieces inside a row, so
// a row still comes from neighbouring memory, and applying it twice changes nothing.
wt_bit_map wt_swizzle_solve(const wt_access *accesses, int count, int row_bytes);

// The most lanes of one group that want different words of one bank. 1 means no conflict.
int wt_conflict_ways(const wt_access *access, const wt_bit_map *swizzle);

#endif
