// Where one execution of a memory instruction reads or writes.
#ifndef WT_SIM_ACCESS_H
#define WT_SIM_ACCESS_H

#include "tools/sim/instruction.h"

// Lanes that a buffer's range check drops are not among `lanes`. A scalar load is lane 0.
typedef struct {
    uint64_t lanes;
    uint32_t bytes; // per lane
    uint64_t address[SIM_LANES];
    uint8_t length[SIM_LANES]; // less than `bytes` where the range check cuts a vector short
} sim_global_access;

typedef struct {
    uint64_t lanes;
    uint32_t bytes; // per lane
    bool writes;
    uint32_t address[SIM_LANES];
} sim_lds_access;

typedef struct {
    sim_global_access global; // no lanes for LDS and scratch instructions
    sim_lds_access lds[2];    // ds_read2 and ds_write2 make two; a direct-to-LDS load makes one
    unsigned lds_count;
} sim_access;

// Runs `lane` over the set bits of `mask`.
#define SIM_FOR_LANES(lane, mask)                                                                  \
    for (uint64_t lane##_rest = (mask), (lane) = 0;                                                \
         lane##_rest && ((lane) = (uint64_t)__builtin_ctzll(lane##_rest), true);                   \
         lane##_rest &= lane##_rest - 1)

#endif
