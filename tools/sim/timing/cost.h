// How long an instruction holds each part of a CU.
#ifndef WT_SIM_TIMING_COST_H
#define WT_SIM_TIMING_COST_H

#include "tools/sim/access.h"
#include "tools/sim/timing/trace.h"

// The part that does not depend on addresses.
timing_op timing_cost(co_processor processor, const sim_instruction *instruction);

// Adds the port and bank cycles.
void timing_add_lds_cost(co_processor processor, const sim_access *access, timing_op *op);

// Adds the L1's cycles, and lists the lines that the access touches, each once.
void timing_add_global_cost(co_processor processor, const sim_global_access *access, timing_op *op,
                            uint64_t lines[SIM_LANES]);

uint32_t timing_line_bytes(co_processor processor);

#endif
