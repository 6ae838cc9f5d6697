// Predicts how long kernels take, from their code and their launches.
#ifndef WT_SIM_TIMING_PREDICT_H
#define WT_SIM_TIMING_PREDICT_H

#include "tools/sim/timing/cu.h"
#include "tools/sim/timing/parameters.h"
#include "tools/sim/timing/sample.h"
#include "tools/sim/wavetile_timing.h"

// Each adds one step to `timing`, which starts as zeros. The first fails only for want of memory.
bool timing_add_sample(const timing_parameters *parameters, const timing_sample *sample,
                       wtsim_timing *timing);
void timing_add_clear(const timing_parameters *parameters, sim_device device, uint64_t bytes,
                      wtsim_timing *timing);

// Replays the first round of the workgroups that work, at the clock that the launch settles on.
// False if there is no memory.
bool timing_observe_sample(const timing_sample *sample, const timing_observer *observer);

// Samples the launch and adds it, with the committed parameters.
bool timing_add_launch(const sim_launch *launch, wtsim_timing *timing, sim_fault *fault);

#endif
