// Finds a kernel's main loop and counts what it holds, without running it.
#ifndef WT_TOOLS_LOOP_H
#define WT_TOOLS_LOOP_H

#include "tools/codeobject/disassembly.h"

typedef struct {
    uint64_t first, end; // addresses; `end` is just past the last instruction
} co_range;

// Of the loops with MFMAs that hold no other such loop, the one with the most MFMA work, and of
// equals the shortest. False if no loop has an MFMA.
bool co_find_main_loop(const co_object *object, const co_disassembly *disassembly,
                       const co_kernel *kernel, co_range *loop);

enum { CO_MAX_ACCESS_BYTES = 16 };

// Instructions by the bytes that a lane moves. ds_read2 and ds_write2 count as two accesses.
typedef struct {
    uint32_t total;
    uint32_t by_bytes[CO_MAX_ACCESS_BYTES + 1];
} co_access_counts;

typedef struct {
    uint32_t mfmas, mfma_cycles, full_rate_mfma_cycles;
    uint32_t others; // every instruction but the MFMAs, waits and no-ops included
    co_access_counts global_loads, global_stores, lds_reads, lds_writes;
    uint32_t direct_to_lds_loads; // these are among global_loads too
    uint32_t scratch_accesses;
    uint32_t barriers;
} co_counts;

co_counts co_count(const co_object *object, const co_disassembly *disassembly, co_range range);

#endif
