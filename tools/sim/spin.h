// Notices a wave that goes round a loop without getting anywhere.
#ifndef WT_SIM_SPIN_H
#define WT_SIM_SPIN_H

#include "tools/sim/wave.h"

typedef struct {
    // The wave as it was at one backward branch.
    const sim_instruction *branch;
    uint32_t scalar[SIM_SCC + 1];
    uint64_t vector_hash, changes;
    uint32_t barriers, branches_since;
    bool has_hash;

    bool has_repeated, loop_has_barrier;
} sim_spin;

// Call it after each backward branch. True if the wave has been in exactly this state before, and
// its workgroup has changed no memory since.
bool sim_spin_note_branch(sim_spin *spin, const sim_wave *wave);

// Whether no wave can get further unless another workgroup changes memory.
bool sim_is_stuck(const struct sim_workgroup *group);

#endif
