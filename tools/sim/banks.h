// How long an access holds the LDS banks.
#ifndef WT_SIM_BANKS_H
#define WT_SIM_BANKS_H

#include "tools/sim/access.h"

typedef struct {
    uint32_t cycles;          // one for each phase, and one for each repeat of a phase
    uint32_t conflict_cycles; // the repeats
} sim_bank_cycles;

// An access that is not aligned to its own size serves one lane per cycle.
sim_bank_cycles sim_count_bank_cycles(co_processor processor, const sim_lds_access *access);

#endif
