// The workgroups of the first XCD's first rounds are each followed into their main loop. The lines
// that they have read by then stand for all that they read.
#include "tools/sim/timing/sharing.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/sim/timing/cost.h"
#include "tools/sim/workgroup.h"

enum {
    MAX_ROUNDS = 4,
    MAX_LOADS = 256, // of a wave, which otherwise stops at the end of an iteration that loads
    MAX_EFFORT = 1 << 22,
    LOAD_EFFORT = 16,
    TABLE_SLOTS = 2 * SIM_MAX_WAVES * MAX_LOADS * SIM_LANES, // twice what one workgroup can fill
};

typedef struct {
    uint32_t line;
    uint16_t reader; // the latest, counting from 1
    uint8_t round;
} known_line;

typedef struct {
    double lines, shared, kept;
} line_counts;

typedef struct {
    timing_sample *sample;
    known_line *table;
    size_t known;
    uint16_t reader;
    uint8_t round;
    double survival[MAX_ROUNDS];            // of a line in the L2, by the rounds since its last use
    line_counts counts[TIMING_MAX_STREAMS]; // in this round
    struct {
        unsigned loads, loads_at_branch;
    } waves[SIM_MAX_WAVES];
    uint64_t effort;
} survey;

static void note_line(survey *s, line_counts *counts, uint64_t address) {
    uint64_t hash = sim_scramble(address);
    uint32_t line = (uint32_t)(hash >> 32);
    while (s->table[hash % TABLE_SLOTS].reader && s->table[hash % TABLE_SLOTS].line != line)
        hash++;
    known_line *entry = &s->table[hash % TABLE_SLOTS];
    if (entry->reader == s->reader)
        return;
    counts->lines++;
    if (!entry->reader)
        s->known++;
    else if (entry->round == s->round)
        counts->shared++;
    else
        counts->kept += s->survival[s->round - entry->round];
    *entry = (known_line){line, s->reader, s->round};
}

static void on_instruction(void *user, sim_wave *wave) {
    survey *s = user;
    const sim_instruction *instruction = wave->current;
    if (instruction->unit != SIM_UNIT_VMEM ||
        (instruction->traits & (SIM_LOADS | SIM_STORES)) != SIM_LOADS)
        return;
    if (++s->waves[wave->index].loads > MAX_LOADS) {
        wave->state = SIM_ENDED;
        return;
    }
    sim_find_access(wave, instruction);
    const sim_global_access *access = &wave->access.global;
    if (!access->lanes)
        return;
    timing_op op = {0};
    uint64_t lines[SIM_LANES];
    timing_add_global_cost(sim_processor(wave), access, &op, lines);
    unsigned stream =
        timing_stream_of(&s->sample->streams, access->address[__builtin_ctzll(access->lanes)]);
    for (unsigned i = 0; i < op.memory.line_count; i++)
        note_line(s, &s->counts[stream], lines[i]);
    s->effort += LOAD_EFFORT;
}

static void on_branch(void *user, sim_wave *wave) {
    survey *s = user;
    if (wave->next > wave->current)
        return;
    unsigned loads = s->waves[wave->index].loads, before = s->waves[wave->index].loads_at_branch;
    if (before && loads > before)
        wave->state = SIM_ENDED;
    s->waves[wave->index].loads_at_branch = loads;
}

static bool has_room(const survey *s) {
    return s->effort < MAX_EFFORT && s->reader < UINT16_MAX && s->known < TABLE_SLOTS / 2;
}

// Replacement is not quite by age, so hits fade as the bytes in between near the L2's size.
static void find_survival(survey *s, unsigned readers) {
    const timing_totals *totals = &s->sample->kinds[s->sample->typical].totals;
    co_processor processor = s->sample->device.target.processor;
    double bytes = totals->written_bytes;
    for (unsigned i = 0; i < TIMING_MAX_STREAMS; i++)
        if (s->counts[i].lines)
            bytes += totals->lines[i] * timing_line_bytes(processor) *
                     (1 - s->counts[i].shared / s->counts[i].lines);
    for (unsigned age = 1; age < MAX_ROUNDS; age++) {
        double fill = age * readers * bytes / sim_chip_of(processor)->l2_bytes;
        s->survival[age] = MAX(0, MIN(1, 1.5 - fill));
    }
}

// The first round counts once, and those that were followed after it stand for all later ones.
static bool run_survey(survey *s, timing_walker *walker, sim_fault *fault) {
    timing_sample *sample = s->sample;
    uint64_t count = howmany(sample->workgroups, sample->xcds), next = 0;
    uint64_t slots = (uint64_t)howmany(sample->device.compute_units, sample->xcds) * sample->per_cu;
    timing_visitor visitor = {on_instruction, on_branch, .user = s};
    memset(visitor.is_watched, true, sizeof visitor.is_watched);
    line_counts first[TIMING_MAX_STREAMS] = {0};
    for (; s->round < MAX_ROUNDS && next < count && has_room(s); s->round++) {
        for (uint64_t end = MIN(count, next + slots); next < end && has_room(s); next++) {
            timing_walk walk;
            s->reader++;
            memset(s->waves, 0, sizeof s->waves);
            if (!timing_walk_workgroup(walker, next * sample->xcds, &visitor, &walk, fault))
                return false;
            s->effort += walk.effort;
        }
        if (s->round > 0)
            continue;
        find_survival(s, s->reader);
        memcpy(first, s->counts, sizeof first);
        memset(s->counts, 0, sizeof s->counts);
        if (s->survival[1] == 0 && count >= MAX_ROUNDS * slots)
            break; // later rounds are like this one
    }
    double weight = next > slots ? (double)(count - slots) / (double)(next - slots) : 0;
    for (unsigned i = 0; i < TIMING_MAX_STREAMS; i++) {
        double lines = first[i].lines + weight * s->counts[i].lines;
        if (lines > 0)
            sample->sharing[i] =
                (timing_sharing){(first[i].shared + weight * s->counts[i].shared) / lines,
                                 weight * s->counts[i].kept / lines};
    }
    return true;
}

bool timing_find_sharing(timing_walker *walker, timing_sample *sample, sim_fault *fault) {
    survey s = {.sample = sample, .table = calloc(TABLE_SLOTS, sizeof *s.table)};
    bool succeeded = s.table ? run_survey(&s, walker, fault) : timing_lacks_memory(fault);
    free(s.table);
    return succeeded;
}
