// Finds which of its lines a workgroup shares with the others that use the same L2.
#ifndef WT_SIM_TIMING_SHARING_H
#define WT_SIM_TIMING_SHARING_H

#include "tools/sim/timing/sample.h"

// Fills in the sample's `sharing`, once it has its kinds. The walker must follow addresses.
bool timing_find_sharing(timing_walker *walker, timing_sample *sample, sim_fault *fault);

#endif
