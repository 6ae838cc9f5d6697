// What is learnt of a launch by following some of its workgroups. No fitted value enters here.
#ifndef WT_SIM_TIMING_SAMPLE_H
#define WT_SIM_TIMING_SAMPLE_H

#include "tools/sim/timing/record.h"

enum { TIMING_MAX_KINDS = 3 };

// Of the lines that are new to a workgroup, the shares that another on its XCD has asked for.
typedef struct {
    double shared; // at the same time
    double kept;   // in an earlier round, and that the L2 still has
} timing_sharing;

typedef struct {
    sim_device device;
    uint32_t xcds;
    uint64_t workgroups;
    uint32_t per_cu;      // workgroups that fit
    timing_probe *probes; // by index
    size_t probe_count;

    // Traces of the shortest, the typical and the longest workgroup, as far as those differ.
    timing_trace kinds[TIMING_MAX_KINDS];
    double kind_lengths[TIMING_MAX_KINDS];
    unsigned kind_count, typical;

    timing_streams streams;
    timing_sharing sharing[TIMING_MAX_STREAMS];
} timing_sample;

// Free the sample even if this fails.
bool timing_take_sample(const sim_launch *launch, timing_sample *sample, sim_fault *fault);
void timing_sample_free(timing_sample *sample);

// The value for a workgroup of this length, given one for each kind.
double timing_interpolate(const timing_sample *sample, const double *values, double length);

#endif
