// Deals a launch's workgroups out to the chip, to find for how long how many of them run at once.
#ifndef WT_SIM_TIMING_ROUNDS_H
#define WT_SIM_TIMING_ROUNDS_H

#include "tools/sim/timing/sample.h"

enum { TIMING_MAX_PHASES = 3 };

typedef struct {
    double running; // workgroups, on the whole chip
    double rounds;  // its length, in runs of the typical workgroup
} timing_phase;

// `durations` has one for each kind, with the typical one's as 1. The first phase is the fullest.
// Returns the number of phases, or 0 if there is no memory.
unsigned timing_find_phases(const timing_sample *sample, const double *durations,
                            timing_phase phases[TIMING_MAX_PHASES]);

#endif
