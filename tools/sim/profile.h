// Counts executions and LDS bank cycles for each instruction of a kernel.
#ifndef WT_SIM_PROFILE_H
#define WT_SIM_PROFILE_H

#include "tools/sim/launch.h"

// As wtsim_api's profile_launch.
bool sim_profile(const sim_launch *launch, const uint64_t *workgroups, size_t count,
                 wtsim_profile_callback callback, void *user, sim_fault *fault);

#endif
