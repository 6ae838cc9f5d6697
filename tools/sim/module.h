// A code object that is loaded into device memory and decoded.
#ifndef WT_SIM_MODULE_H
#define WT_SIM_MODULE_H

#include "tools/sim/instruction.h"
#include "tools/sim/memory.h"

typedef struct {
    co_object *object;
    co_disassembly *disassembly;
    sim_instruction *instructions; // one for each of the disassembly's, and one that stops a wave
    sim_allocation *image;
} sim_module;

// Takes over `object`, even if it fails. An unknown instruction is an error only once it is run.
sim_module *sim_module_load(co_object *object, int device, co_error *error);
void sim_module_unload(sim_module *module);

// The instruction at this address of the code object, or NULL if none starts there.
const sim_instruction *sim_module_instruction(const sim_module *module, uint64_t address);

#endif
