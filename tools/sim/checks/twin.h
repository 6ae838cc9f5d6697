// Finds results that depend on LDS that was never written.
//
// Reading such LDS is harmless if the value is then masked off or never used. So from the first
// such read on, a twin of the workgroup runs in step with it, with other bytes in those places.
// The fault is a store, an address or a branch in which the two differ.
#ifndef WT_SIM_TWIN_H
#define WT_SIM_TWIN_H

#include "tools/sim/checks/lds_shadow.h"

typedef struct sim_twin sim_twin;

sim_twin *sim_twin_create(sim_workgroup *group, const sim_lds_shadow *shadow);
void sim_twin_destroy(sim_twin *twin);

// For the report: the wave's current instruction reads this unwritten address.
void sim_twin_note_unwritten_read(sim_twin *twin, const sim_wave *wave, uint32_t address);

// Before the wave executes the instruction, and after. Either may fail the wave.
void sim_twin_execute(sim_twin *twin, sim_wave *wave, const sim_instruction *instruction);
void sim_twin_follow(sim_twin *twin, sim_wave *wave, const sim_instruction *instruction);

#endif
