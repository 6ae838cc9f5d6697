#include "tools/sim/timing/sample.h"

#include <stdlib.h>
#include <sys/param.h>

#include "tools/sim/timing/parameters.h"
#include "tools/sim/timing/sharing.h"

enum { MIN_PROBES = 4, MAX_PROBES = 4096, PROBE_EFFORT = 1 << 19 };

// Workgroups whose lengths are closer than this ratio count as one kind.
#define DISTINCT 1.05

static int by_index(const void *a, const void *b) {
    const timing_probe *x = a, *y = b;
    return (x->index > y->index) - (x->index < y->index);
}

static int by_length(const void *a, const void *b) {
    const timing_probe *x = a, *y = b;
    return x->length == y->length ? by_index(a, b) : x->length > y->length ? 1 : -1;
}

// Steps of this size visit every workgroup once, and any run of them is spread evenly.
static uint64_t golden_step(uint64_t count) {
    for (uint64_t step = (uint64_t)((double)count * 0.381966) + 1;; step++) {
        uint64_t a = count, b = step;
        while (b) {
            uint64_t rest = a % b;
            a = b;
            b = rest;
        }
        if (a == 1)
            return step;
    }
}

static bool probe(const sim_launch *launch, timing_sample *sample, sim_fault *fault) {
    size_t limit = MIN(launch->workgroups, MAX_PROBES);
    timing_walker *walker = timing_walker_create(launch, false);
    sample->probes = calloc(limit, sizeof *sample->probes);
    bool succeeded = (walker && sample->probes) || timing_lacks_memory(fault);
    uint64_t step = golden_step(launch->workgroups), index = 0, effort = 0;
    while (succeeded && sample->probe_count < limit &&
           (sample->probe_count < MIN_PROBES || effort < PROBE_EFFORT)) {
        timing_walk walk;
        succeeded = timing_walk_workgroup(walker, index, NULL, &walk, fault);
        sample->probes[sample->probe_count++] =
            (timing_probe){index, (double)walk.instructions * walk.scale};
        effort += walk.effort;
        index = (index + step) % launch->workgroups;
    }
    timing_walker_destroy(walker);
    return succeeded;
}

// Half of all work is in workgroups no longer than this one. The probes are sorted by length.
static const timing_probe *find_typical(const timing_sample *sample) {
    double rest = 0;
    for (size_t i = 0; i < sample->probe_count; i++)
        rest += sample->probes[i].length / 2;
    const timing_probe *typical = sample->probes;
    while ((rest -= typical->length) > 0)
        typical++;
    // Of its like the earliest is the least likely to lie on an edge.
    const timing_probe *earliest = typical;
    for (const timing_probe *p = sample->probes; p < sample->probes + sample->probe_count; p++)
        if (p->index < earliest->index && p->length * 1.01 > typical->length &&
            p->length < typical->length * 1.01)
            earliest = p;
    return earliest;
}

static bool record_kinds(const sim_launch *launch, timing_walker *walker, timing_sample *sample,
                         sim_fault *fault) {
    qsort(sample->probes, sample->probe_count, sizeof *sample->probes, by_length);
    const timing_probe *typical = find_typical(sample);
    const timing_probe *candidates[] = {sample->probes, typical,
                                        &sample->probes[sample->probe_count - 1]};
    for (unsigned i = 0; i < TIMING_MAX_KINDS; i++) {
        double ratio = candidates[i]->length / typical->length;
        if (i == 1)
            sample->typical = sample->kind_count;
        else if (ratio < DISTINCT && ratio > 1 / DISTINCT)
            continue;
        sample->kind_lengths[sample->kind_count] = candidates[i]->length;
        if (!timing_record(launch, walker, candidates[i]->index, &sample->streams,
                           &sample->kinds[sample->kind_count++], fault))
            return false;
    }
    qsort(sample->probes, sample->probe_count, sizeof *sample->probes, by_index);
    return true;
}

bool timing_take_sample(const sim_launch *launch, timing_sample *sample, sim_fault *fault) {
    *sample = (timing_sample){
        .device = launch->device,
        .xcds = timing_product_of(&timing_committed, launch->device).xcds,
        .workgroups = launch->workgroups,
        .per_cu = sim_workgroups_per_cu(launch->device.target.processor, launch->kernel,
                                        launch->waves, launch->lds_bytes),
    };
    timing_walker *walker = timing_walker_create(launch, true);
    bool succeeded = (walker || timing_lacks_memory(fault)) && probe(launch, sample, fault) &&
                     record_kinds(launch, walker, sample, fault) &&
                     timing_find_sharing(walker, sample, fault);
    timing_walker_destroy(walker);
    return succeeded;
}

void timing_sample_free(timing_sample *sample) {
    for (unsigned i = 0; i < sample->kind_count; i++)
        timing_trace_free(&sample->kinds[i]);
    free(sample->probes);
    *sample = (timing_sample){0};
}

double timing_interpolate(const timing_sample *sample, const double *values, double length) {
    const double *lengths = sample->kind_lengths;
    if (length <= lengths[0])
        return values[0];
    for (unsigned i = 1; i < sample->kind_count; i++)
        if (length < lengths[i])
            return values[i - 1] + (values[i] - values[i - 1]) * (length - lengths[i - 1]) /
                                       (lengths[i] - lengths[i - 1]);
    return values[sample->kind_count - 1];
}
