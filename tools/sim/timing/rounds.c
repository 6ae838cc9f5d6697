// Workgroup i goes to XCD i mod 8, and there to the first place that falls free.
#include "tools/sim/timing/rounds.h"

#include <stdlib.h>
#include <sys/param.h>

enum { DEALT_ROUNDS = 16 }; // the last ones; earlier rounds are taken to fill the chip evenly

// A workgroup that was not probed is taken to be like the one before it that was.
static double duration_of(const timing_sample *sample, const double *durations, size_t *probe,
                          uint64_t index) {
    while (*probe + 1 < sample->probe_count && sample->probes[*probe + 1].index <= index)
        ++*probe;
    return timing_interpolate(sample, durations, sample->probes[*probe].length);
}

// Of the workgroups before `end`.
static double total_duration(const timing_sample *sample, const double *durations, uint64_t end) {
    double sum = 0;
    for (const timing_probe *p = sample->probes; p < sample->probes + sample->probe_count; p++)
        if (p->index < end)
            sum += (double)MIN(p->count, end - p->index) *
                   timing_interpolate(sample, durations, p->length);
    return sum;
}

// `ends` is a heap, with the earliest first.
static void add_to_earliest(double *ends, size_t count, double duration) {
    double end = ends[0] + duration;
    size_t place = 0;
    for (size_t child; (child = 2 * place + 1) < count; place = child) {
        child += child + 1 < count && ends[child + 1] < ends[child];
        if (ends[child] >= end)
            break;
        ends[place] = ends[child];
    }
    ends[place] = end;
}

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

// The time until the first place stays empty is one phase, and each half of the rest another.
static unsigned split(const double *ends, size_t count, timing_phase phases[TIMING_MAX_PHASES]) {
    size_t next = 0;
    while (ends[next] == 0)
        next++;
    double limits[TIMING_MAX_PHASES] = {ends[next], (ends[next] + ends[count - 1]) / 2,
                                        ends[count - 1]};
    double time = 0;
    unsigned used = 0;
    for (unsigned i = 0; i < TIMING_MAX_PHASES; i++) {
        double rounds = limits[i] - time, area = 0;
        for (size_t j = next; j < count; j++)
            area += MAX(0, MIN(ends[j], limits[i]) - time);
        time = limits[i];
        if (rounds < 1e-6)
            continue;
        if (used && area / rounds > 0.95 * phases[used - 1].running)
            phases[used - 1].rounds += rounds;
        else
            phases[used++] = (timing_phase){area / rounds, rounds};
    }
    return used;
}

unsigned timing_find_phases(const timing_sample *sample, const double *durations,
                            timing_phase phases[TIMING_MAX_PHASES]) {
    size_t per_xcd = (size_t)howmany(sample->device.compute_units, sample->xcds) * sample->per_cu;
    size_t places = per_xcd * sample->xcds;
    double *ends = calloc(places, sizeof *ends);
    if (!ends)
        return 0;
    uint64_t rounds = sample->workgroups / places;
    uint64_t first = (rounds - MIN(rounds, DEALT_ROUNDS)) * places;
    size_t probe = 0;
    for (uint64_t index = first; index < sample->workgroups; index++)
        add_to_earliest(&ends[index % sample->xcds * per_xcd], per_xcd,
                        duration_of(sample, durations, &probe, index));
    qsort(ends, places, sizeof *ends, ascending);
    unsigned count = split(ends, places, phases);
    phases[0].rounds += total_duration(sample, durations, first) / (double)places;
    free(ends);
    return count;
}
