// Turns llvm-objdump's text into an instruction that can be executed.
#ifndef WT_SIM_DECODE_H
#define WT_SIM_DECODE_H

#include "tools/sim/instruction.h"

// Sets `problem` if it cannot be. Leaves a branch's `target` to the caller.
void sim_decode(co_processor processor, const co_instruction *text, sim_instruction *instruction);

// The instruction as s_set_gpr_idx_on makes it act, with the index and operands that M0 gives.
sim_instruction sim_index_registers(const sim_instruction *instruction, uint32_t m0);

#endif
