// Checks data that passes from one workgroup to another during a launch.
//
// The writer must publish it: wait for the store, having written it back or through to memory if
// the chip has an L2 for each XCD. Then it signals, with an atomic or a coherent store. The reader
// must observe a signal, and then either invalidate its caches or use a coherent load.
//
// Stores are numbered as they happen, and the numbers serve as a clock: a workgroup that has
// observed a signal may rely on whatever was published before it.
#ifndef WT_SIM_COHERENCE_H
#define WT_SIM_COHERENCE_H

#include "tools/sim/checks/waits.h"

// What all workgroups of a launch share.
typedef struct sim_coherence sim_coherence;

sim_coherence *sim_coherence_create(const sim_launch *launch);
void sim_coherence_destroy(sim_coherence *coherence);

// Whether it could give or observe a signal.
bool sim_may_signal(const sim_coherence *coherence, const sim_instruction *instruction);

// Held around such an access and its check, so that the clock agrees with memory.
void sim_coherence_lock(sim_coherence *coherence);
void sim_coherence_unlock(sim_coherence *coherence);

typedef struct {
    uint32_t first, last;
} sim_store_list;

// One workgroup's part. It starts out as zeros.
typedef struct {
    uint32_t observed, acquired; // the latest signal seen, and that as of the latest invalidation
    sim_store_list in_l2[SIM_MAX_WAVES], on_the_way[SIM_MAX_WAVES]; // stores not yet published
} sim_group_coherence;

// After a memory instruction or a fence. May fail the wave.
void sim_check_coherence(sim_coherence *coherence, sim_group_coherence *group,
                         const sim_counters *counters, sim_wave *wave,
                         const sim_instruction *instruction);

#endif
