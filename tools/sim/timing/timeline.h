// What each wave of one CU does, and when, in a prediction.
#ifndef WT_SIM_TIMING_TIMELINE_H
#define WT_SIM_TIMING_TIMELINE_H

#include "tools/sim/timing/predict.h"

bool timing_trace_launch(const sim_launch *launch, wtsim_span_callback callback, void *user,
                         sim_fault *fault);

#endif
