// Watches a workgroup for faults that hardware shows only now and then.
#ifndef WT_SIM_CHECKS_H
#define WT_SIM_CHECKS_H

#include "tools/sim/checks/coherence.h"

typedef struct sim_checks sim_checks;

// Runs those that the workgroup's options ask for. `coherence` may be NULL. NULL without memory.
sim_checks *sim_checks_create(sim_workgroup *group, sim_coherence *coherence);
void sim_checks_destroy(sim_checks *checks);

// Forgets the previous workgroup.
void sim_checks_start(sim_checks *checks);

// Executes the instruction, and fails the wave if a check does.
void sim_checks_execute(sim_checks *checks, sim_wave *wave, const sim_instruction *instruction);

// Every wave is at a barrier or has ended.
void sim_checks_pass_barrier(sim_checks *checks);

#endif
