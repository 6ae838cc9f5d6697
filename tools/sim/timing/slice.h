// Finds the few instructions that decide where a wave goes and what it addresses.
#ifndef WT_SIM_TIMING_SLICE_H
#define WT_SIM_TIMING_SLICE_H

#include "tools/sim/launch.h"

typedef struct {
    // For each instruction of the module, how many to pass over to reach one that must be executed.
    uint32_t *gaps;
    bool joins_waves; // its values pass through LDS, so no wave can run alone
} timing_slice;

// Branches, and with `with_addresses` addresses too. False if there is no memory.
bool timing_find_slice(const sim_launch *launch, bool with_addresses, timing_slice *slice);

#endif
