// Who last wrote and read each part of LDS.
//
// One wave's write comes before another wave's access only if the writer waited for it and both
// then passed a barrier. A read needs only the barrier, as kernels proven on hardware assume. Two
// accesses race if neither comes first and one of them writes.
#ifndef WT_SIM_LDS_SHADOW_H
#define WT_SIM_LDS_SHADOW_H

#include "tools/sim/checks/waits.h"

typedef struct sim_lds_shadow sim_lds_shadow;

// `counters` are those of each wave.
sim_lds_shadow *sim_lds_shadow_create(const sim_workgroup *group, const sim_counters *counters);
void sim_lds_shadow_destroy(sim_lds_shadow *shadow);
void sim_lds_shadow_clear(sim_lds_shadow *shadow);

// Records the LDS accesses that the wave has just made, and fails it if one is unordered.
void sim_lds_shadow_note(sim_lds_shadow *shadow, sim_wave *wave,
                         const sim_instruction *instruction);

bool sim_lds_shadow_is_written(const sim_lds_shadow *shadow, uint32_t address);

// Finds a byte of the access that nothing has written.
bool sim_lds_shadow_find_unwritten(const sim_lds_shadow *shadow, const sim_access *access,
                                   uint32_t *address);

#endif
