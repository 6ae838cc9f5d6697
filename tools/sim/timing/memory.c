#include "tools/sim/timing/memory.h"

#include <sys/param.h>

enum {
    OWN_L2_LINES = 2048, // a line that this CU fetched more recently than this is still in the L2
    LOAD_CYCLES = 2048,  // over which the load is averaged
};

timing_reuse timing_touch(timing_tags *tags, uint32_t line) {
    uint32_t slot = line % TIMING_TAGS;
    bool is_known = tags->slots[slot].miss && tags->slots[slot].line == line;
    uint32_t age = is_known ? tags->misses - tags->slots[slot].miss : UINT32_MAX;
    if (age < TIMING_L1_LINES)
        return TIMING_IN_L1;
    tags->slots[slot].line = line;
    tags->slots[slot].miss = ++tags->misses;
    return age < OWN_L2_LINES ? TIMING_IN_L2 : TIMING_NEW;
}

// Returns when the pipe has served the request.
static double use_pipe(timing_memory *memory, timing_pipe pipe, double now, double cycles) {
    memory->pipe_busy[pipe] += cycles;
    return memory->pipe_free[pipe] = MAX(memory->pipe_free[pipe], now) + cycles;
}

static double add_load(timing_memory *memory, double now, double cycles) {
    double kept = LOAD_CYCLES / (LOAD_CYCLES + now - memory->load_time);
    memory->load = (memory->load + cycles / LOAD_CYCLES) * kept;
    memory->load_time = now;
    return MIN(memory->load, 1);
}

// When lines that missed the L1 arrive. `fresh` of them are new to this CU.
static double fetch(timing_memory *memory, const timing_stream *stream, unsigned lines,
                    unsigned fresh, double now) {
    const timing_surroundings *around = memory->around;
    double served = use_pipe(memory, TIMING_L2, now, lines * around->line_cycles[TIMING_L2]);
    if (!fresh)
        return served + around->l2_cycles;
    double longest = 0;
    for (timing_pipe pipe = TIMING_FABRIC; pipe < TIMING_PIPE_COUNT; pipe++) {
        double cycles = fresh * stream->reaching[pipe] * around->line_cycles[pipe];
        double done = use_pipe(memory, pipe, now, cycles);
        served = MAX(served, done);
        longest = MAX(longest, cycles);
    }
    double load = add_load(memory, now, longest);
    return served + around->l2_cycles + stream->far_cycles * (1 + around->queueing * load);
}

// A miss takes the place of the oldest line, and holds up the L1 until that one has arrived. So
// the L1's size bounds the bytes in flight. Data returns in the order of the requests.
static double load(timing_memory *memory, const timing_op *op, const uint32_t *lines, uint32_t salt,
                   double *start) {
    unsigned missed = 0, fresh = 0;
    for (unsigned i = 0; i < op->memory.line_count; i++) {
        uint32_t place = memory->tags.misses % TIMING_L1_LINES;
        timing_reuse reuse = timing_touch(&memory->tags, lines[op->memory.first_line + i] ^ salt);
        if (reuse == TIMING_IN_L1)
            continue;
        missed++;
        fresh += reuse == TIMING_NEW;
        *start = MAX(*start, memory->line_done[place]);
    }
    const timing_stream *stream = &memory->around->streams[op->memory.stream];
    double arrival =
        missed ? fetch(memory, stream, missed, fresh, *start) : *start + memory->around->l1_cycles;
    memory->last_return = MAX(arrival, memory->last_return + op->cycles);
    for (unsigned i = 1; i <= missed; i++)
        memory->line_done[(memory->tags.misses - i) % TIMING_L1_LINES] = memory->last_return;
    return memory->last_return;
}

// The L2 acknowledges a store at once, and writes it back later.
static double store(timing_memory *memory, const timing_op *op, double start) {
    const timing_surroundings *around = memory->around;
    double back = op->memory.sectors * around->write_back_cycles;
    memory->write_back_free = MAX(memory->write_back_free, start) + back;
    memory->pipe_busy[TIMING_HBM] += back;
    return use_pipe(memory, TIMING_L2, start, op->memory.sectors * around->sector_cycles) +
           around->l2_cycles;
}

static double atomic(timing_memory *memory, const timing_op *op, double start) {
    double cycles = op->memory.sectors * memory->around->atomic_sector_cycles;
    return use_pipe(memory, TIMING_FABRIC, start, cycles) + memory->around->atomic_cycles;
}

double timing_memory_access(timing_memory *memory, const timing_op *op, const uint32_t *lines,
                            uint32_t salt, double now) {
    double start = MAX(now, memory->l1_free), done;
    if (!(op->flags & TIMING_STORES))
        done = load(memory, op, lines, salt, &start);
    else if (op->flags & TIMING_LOADS)
        done = atomic(memory, op, start);
    else
        done = store(memory, op, start);
    memory->l1_free = start + op->cycles;
    memory->l1_busy += op->cycles;
    memory->request_done[memory->requests++ % TIMING_L1_REQUESTS] = memory->l1_free;
    return done;
}
