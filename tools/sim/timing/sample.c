#include "tools/sim/timing/sample.h"

#include <stdlib.h>
#include <sys/param.h>

#include "tools/sim/timing/parameters.h"
#include "tools/sim/timing/sharing.h"

enum { MIN_PROBES = 3, MAX_PROBES = 4096, PROBE_EFFORT = 1 << 20 };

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

static bool are_distinct(double a, double b) {
    return a > DISTINCT * b || b > DISTINCT * a;
}

typedef struct {
    timing_walker *walker;
    timing_sample *sample;
    uint64_t effort;
    sim_fault *fault;
} prober;

static bool add_probe(prober *p, uint64_t index) {
    timing_walk walk;
    if (!timing_walk_workgroup(p->walker, index, NULL, &walk, p->fault))
        return false;
    p->sample->probes[p->sample->probe_count++] =
        (timing_probe){.index = index, .length = walk.length};
    p->effort += walk.effort;
    return true;
}

static bool spread_probes(prober *p) {
    timing_sample *sample = p->sample;
    uint64_t step = golden_step(sample->workgroups), index = 0;
    do {
        if (!add_probe(p, index))
            return false;
        index = (index + step) % sample->workgroups;
    } while (index && sample->probe_count < MAX_PROBES / 2 &&
             (sample->probe_count < MIN_PROBES || p->effort < PROBE_EFFORT));
    qsort(sample->probes, sample->probe_count, sizeof *sample->probes, by_index);
    return true;
}

// Where long workgroups give way to short ones can decide whether there is another round. So the
// gaps between unlike probes are halved, from the end of the grid back.
static bool narrow_probes(prober *p) {
    timing_sample *sample = p->sample;
    uint64_t limit = p->effort + PROBE_EFFORT;
    if (sample->probes[sample->probe_count - 1].index + 1 < sample->workgroups &&
        !add_probe(p, sample->workgroups - 1))
        return false;
    for (size_t known = 0; known < sample->probe_count;) {
        known = sample->probe_count;
        for (const timing_probe *after = &sample->probes[known - 1];
             after > sample->probes && p->effort < limit && sample->probe_count < MAX_PROBES;
             after--) {
            uint64_t gap = after->index - after[-1].index;
            if (gap > 1 && are_distinct(after->length, after[-1].length) &&
                !add_probe(p, after->index - gap / 2))
                return false;
        }
        qsort(sample->probes, sample->probe_count, sizeof *sample->probes, by_index);
    }
    return true;
}

static bool probe(const sim_launch *launch, timing_sample *sample, sim_fault *fault) {
    prober p = {.walker = timing_walker_create(launch, false), .sample = sample, .fault = fault};
    sample->probes = calloc(MIN(launch->workgroups, MAX_PROBES), sizeof *sample->probes);
    bool succeeded = p.walker && sample->probes ? spread_probes(&p) && narrow_probes(&p)
                                                : timing_lacks_memory(fault);
    timing_walker_destroy(p.walker);
    uint64_t end = sample->workgroups;
    for (size_t i = sample->probe_count; i--; end = sample->probes[i].index)
        sample->probes[i].count = end - sample->probes[i].index;
    return succeeded;
}

// Half of all work is in workgroups no longer than this one. The probes are sorted by length.
static const timing_probe *find_typical(const timing_sample *sample) {
    double rest = 0;
    for (size_t i = 0; i < sample->probe_count; i++)
        rest += sample->probes[i].length * (double)sample->probes[i].count / 2;
    const timing_probe *typical = sample->probes;
    while ((rest -= typical->length * (double)typical->count) > 0)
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
        if (i == 1)
            sample->typical = sample->kind_count;
        else if (!are_distinct(candidates[i]->length, typical->length))
            continue;
        sample->kind_lengths[sample->kind_count] = candidates[i]->length;
        if (!timing_record(launch, walker, candidates[i], &sample->streams,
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
