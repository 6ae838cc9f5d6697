// Each cycle the CU serves one of its four SIMDs, in rotation. It then issues at most one
// instruction per wave and one per class, taking waves by priority and then by age. Every queue
// serves in order, so an instruction's completion is known when it issues.
#include "tools/sim/timing/cu.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    SLOT = TIMING_SIMDS,
    MAX_WAVES = TIMING_SIMDS * TIMING_MAX_WAVES_PER_SIMD,
    LDS_QUEUE = 8,    // instructions of a pair of SIMDs
    LDS_LATENCY = 44, // on top of the port's and the banks' cycles
    SCALAR_LATENCY = 48,
    COUNTER_RING = SIM_MAX_VMCNT + 1,
};

#define NEVER (INT64_MAX / 2)

// When each of a wave's latest memory instructions is done.
typedef struct {
    int64_t done[COUNTER_RING];
    uint32_t issued;
} wait_counter;

typedef struct {
    const timing_op *op;
    int64_t ready, age, mfma_done;
    unsigned priority, simd, group;
    bool at_barrier;
    wtsim_use waits_for;
    int64_t idle_seen; // the matrix core's idle cycles that `waits_for` has been blamed for
    wait_counter vm, lgkm;
} cu_wave;

typedef struct {
    cu_wave *waves[TIMING_MAX_WAVES_PER_SIMD]; // in the order in which they are served
    unsigned wave_count;
    int64_t next; // its next turn in which a wave may be ready
    int64_t valu_free, mfma_free, mfma_busy;
} cu_simd;

typedef struct {
    int64_t in_free, out_free, served[LDS_QUEUE];
    uint32_t issued;
} lds_port;

typedef struct {
    unsigned running, at_barrier;
    uint32_t salt;
} cu_group;

typedef struct {
    const timing_cu_job *job;
    cu_wave waves[MAX_WAVES];
    cu_group groups[MAX_WAVES];
    cu_simd simds[TIMING_SIMDS];
    lds_port ports[TIMING_SIMDS / 2];
    timing_memory memory;
    int64_t banks_free, first_mfma, end;
    unsigned started;
    int64_t blame[WTSIM_USE_COUNT], full_rate_cycles, lds_busy, valu_busy;
} cu_state;

static void count_issue(wait_counter *counter, int64_t done) {
    int64_t previous = counter->done[(counter->issued - 1) % COUNTER_RING];
    counter->done[counter->issued++ % COUNTER_RING] = MAX(done, previous);
}

// When at most `count` are outstanding.
static int64_t falls_to(const wait_counter *counter, unsigned count) {
    return counter->done[(counter->issued - 1 - count) % COUNTER_RING];
}

static int64_t turn_of(unsigned simd, int64_t time) {
    return time + ((simd - time) & (SLOT - 1));
}

static void wake(cu_state *cu, cu_wave *wave, int64_t time) {
    cu_simd *simd = &cu->simds[wave->simd];
    wave->ready = time;
    simd->next = MIN(simd->next, turn_of(wave->simd, time));
}

static bool goes_before(const cu_wave *a, const cu_wave *b) {
    return a->priority != b->priority ? a->priority > b->priority : a->age < b->age;
}

static void sort_waves(cu_simd *simd) {
    for (unsigned i = 1; i < simd->wave_count; i++) {
        cu_wave *wave = simd->waves[i];
        unsigned place = i;
        for (; place && goes_before(wave, simd->waves[place - 1]); place--)
            simd->waves[place] = simd->waves[place - 1];
        simd->waves[place] = wave;
    }
}

static int64_t idle_cycles(const cu_simd *simd, int64_t now) {
    return MAX(now, simd->mfma_free) - simd->mfma_busy;
}

static void start_group(cu_state *cu, unsigned group, int64_t now) {
    const timing_trace *trace = cu->job->trace;
    cu->groups[group] = (cu_group){.running = trace->wave_count, .salt = cu->started * 0x9e3779b9U};
    for (unsigned i = 0; i < trace->wave_count; i++) {
        unsigned place = group * trace->wave_count + i;
        cu_wave *wave = &cu->waves[place];
        *wave = (cu_wave){.op = trace->waves[i].ops,
                          .age = (int64_t)cu->started * SIM_MAX_WAVES + i,
                          .simd = place % TIMING_SIMDS,
                          .group = group,
                          .waits_for = WTSIM_USE_LAUNCH,
                          .idle_seen = idle_cycles(&cu->simds[place % TIMING_SIMDS], now)};
        wake(cu, wave, now + SLOT + (int64_t)cu->job->dispatch_cycles);
    }
    cu->started++;
}

// Waves that have ended do not count.
static void release_barrier(cu_state *cu, unsigned index, int64_t now) {
    cu_group *group = &cu->groups[index];
    if (!group->at_barrier || group->at_barrier < group->running)
        return;
    group->at_barrier = 0;
    unsigned count = cu->job->trace->wave_count;
    for (cu_wave *wave = &cu->waves[index * count]; count--; wave++) {
        if (wave->at_barrier)
            wake(cu, wave, now + SLOT);
        wave->at_barrier = false;
    }
}

static void end_wave(cu_state *cu, cu_wave *wave, int64_t now) {
    wave->ready = NEVER;
    cu->end = now;
    if (--cu->groups[wave->group].running)
        release_barrier(cu, wave->group, now);
    else if (cu->started < cu->job->total)
        start_group(cu, wave->group, now);
}

// A store's data passes through the port with its addresses, and holds up the wave until it has.
static void issue_lds(cu_state *cu, cu_wave *wave, const timing_op *op, int64_t now) {
    lds_port *port = &cu->ports[wave->simd / 2];
    int64_t sent = MAX(now, port->in_free), start = MAX(sent, cu->banks_free);
    port->in_free = sent + op->cycles;
    cu->banks_free = start + op->lds.bank_cycles;
    cu->lds_busy += op->lds.bank_cycles;
    port->out_free = MAX(port->out_free, start) + op->lds.return_cycles;
    int64_t served = MAX(MAX(port->in_free, port->out_free), cu->banks_free);
    port->served[port->issued++ % LDS_QUEUE] = served;
    count_issue(&wave->lgkm, served + LDS_LATENCY);
    if (op->flags & TIMING_STORES) {
        wave->ready = MAX(wave->ready, port->in_free);
        wave->waits_for = WTSIM_USE_LDS;
    }
}

static void issue_memory(cu_state *cu, cu_wave *wave, const timing_op *op, int64_t now) {
    double done = timing_memory_access(&cu->memory, op, cu->job->trace->lines,
                                       cu->groups[wave->group].salt, (double)now);
    count_issue(&wave->vm, (int64_t)done);
    // A direct-to-LDS load writes when its data arrives. In a loop, that of an earlier one does.
    cu->banks_free = MAX(cu->banks_free, now) + op->memory.bank_cycles;
    cu->lds_busy += op->memory.bank_cycles;
}

static void issue(cu_state *cu, cu_wave *wave, int64_t now) {
    const timing_op *op = wave->op++;
    cu_simd *simd = &cu->simds[wave->simd];
    wave->ready = now + SLOT;
    wave->waits_for = WTSIM_USE_ISSUE;
    switch (op->unit) {
    case SIM_UNIT_MFMA:
        wave->mfma_done = simd->mfma_free = now + op->cycles;
        simd->valu_free = now + op->mfma.closed_cycles;
        simd->mfma_busy += op->cycles;
        cu->full_rate_cycles += op->mfma.full_rate_cycles;
        cu->first_mfma = MIN(cu->first_mfma, now);
        break;
    case SIM_UNIT_VALU:
        simd->valu_free = now + op->cycles;
        cu->valu_busy += op->cycles;
        wave->waits_for = WTSIM_USE_VALU;
        break;
    case SIM_UNIT_LDS:
        issue_lds(cu, wave, op, now);
        break;
    case SIM_UNIT_VMEM:
        issue_memory(cu, wave, op, now);
        break;
    case SIM_UNIT_SMEM:
        count_issue(&wave->lgkm, now + SCALAR_LATENCY);
        break;
    case SIM_UNIT_BARRIER:
        wave->ready = NEVER;
        wave->at_barrier = true;
        wave->waits_for = WTSIM_USE_BARRIER;
        cu->groups[wave->group].at_barrier++;
        release_barrier(cu, wave->group, now);
        break;
    case SIM_UNIT_PRIORITY:
        wave->priority = op->priority;
        break;
    case SIM_UNIT_END:
        end_wave(cu, wave, now);
        break;
    default:
        wave->ready = now + op->cycles;
        break;
    }
}

// The earliest time at which the wave's next instruction can issue, as far as is known, and why.
static int64_t earliest(const cu_state *cu, const cu_wave *wave, wtsim_use *cause) {
    const timing_op *op = wave->op;
    const cu_simd *simd = &cu->simds[wave->simd];
    switch (op->unit) {
    case SIM_UNIT_MFMA:
    case SIM_UNIT_VALU:
        *cause = WTSIM_USE_VALU;
        return op->unit == SIM_UNIT_MFMA || op->flags & TIMING_EXCLUSIVE
                   ? MAX(simd->valu_free, simd->mfma_free)
                   : simd->valu_free;
    case SIM_UNIT_LDS: {
        const lds_port *port = &cu->ports[wave->simd / 2];
        *cause = WTSIM_USE_LDS;
        int64_t room =
            MAX(port->served[port->issued % LDS_QUEUE], falls_to(&wave->lgkm, SIM_MAX_LGKMCNT - 1));
        return op->flags & TIMING_EXCLUSIVE ? MAX(room, wave->mfma_done) : room;
    }
    case SIM_UNIT_VMEM:
        *cause = WTSIM_USE_MEMORY_QUEUE;
        return MAX((int64_t)timing_memory_accepts(&cu->memory),
                   falls_to(&wave->vm, SIM_MAX_VMCNT - 1));
    case SIM_UNIT_WAIT:
    case SIM_UNIT_END: { // whose counts are 0
        int64_t vm = falls_to(&wave->vm, op->wait.vmcnt);
        int64_t lgkm = falls_to(&wave->lgkm, op->wait.lgkmcnt);
        *cause = vm > lgkm ? WTSIM_USE_MEMORY_WAIT : WTSIM_USE_LDS;
        return MAX(vm, lgkm);
    }
    default:
        return 0;
    }
}

// Waits, no-ops and barriers take their wave's turn, but no class's.
static const uint8_t issue_classes[SIM_UNIT_END + 1] = {
    [SIM_UNIT_VALU] = 1, [SIM_UNIT_MFMA] = 1, [SIM_UNIT_SALU] = 2,    [SIM_UNIT_SMEM] = 2,
    [SIM_UNIT_VMEM] = 4, [SIM_UNIT_LDS] = 8,  [SIM_UNIT_BRANCH] = 16,
};

static void serve(cu_state *cu, unsigned index, int64_t now) {
    cu_simd *simd = &cu->simds[index];
    const timing_observer *observer = cu->job->observer;
    int64_t idle = idle_cycles(simd, now), next = NEVER;
    unsigned taken = 0;
    simd->next = NEVER;
    sort_waves(simd);
    for (unsigned i = 0; i < simd->wave_count; i++) {
        cu_wave *wave = simd->waves[i];
        if (wave->ready <= now) {
            cu->blame[wave->waits_for] += idle - wave->idle_seen;
            wave->idle_seen = idle;
            while (cu->job->skips_windows && wave->op->flags & TIMING_IN_WINDOW)
                wave->op++;
            unsigned class = issue_classes[wave->op->unit];
            wtsim_use waited_for = wave->waits_for;
            wave->ready = earliest(cu, wave, &wave->waits_for);
            bool issues = wave->ready <= now && !(taken & class);
            if (observer)
                observer->on_turn(observer->user, cu->job->trace,
                                  &(timing_turn){(unsigned)(wave - cu->waves), now, waited_for,
                                                 wave->op, issues});
            if (issues) {
                taken |= class;
                issue(cu, wave, now);
            }
        }
        next = MIN(next, wave->ready);
    }
    simd->next = MIN(simd->next, turn_of(index, MAX(next, now + 1)));
}

static void summarise(const cu_state *cu, timing_cu_result *result) {
    int64_t mfma_busy = 0, last_mfma = 0, blamed = 0;
    for (unsigned i = 0; i < TIMING_SIMDS; i++) {
        mfma_busy += cu->simds[i].mfma_busy;
        last_mfma = MAX(last_mfma, cu->simds[i].mfma_free);
    }
    double cycles = (double)MAX(cu->end, last_mfma), mfma = (double)mfma_busy / TIMING_SIMDS;
    *result = (timing_cu_result){
        .cycles = cycles,
        .drain_cycles = MAX(0, cu->memory.write_back_free - cycles),
        .loop_cycles = (double)MAX(0, last_mfma - cu->first_mfma),
        .full_rate_mfma_cycles = (double)cu->full_rate_cycles / TIMING_SIMDS,
        .lds_busy = (double)cu->lds_busy,
        .valu_busy = (double)cu->valu_busy / TIMING_SIMDS,
        .l1_busy = cu->memory.l1_busy,
    };
    memcpy(result->pipe_busy, cu->memory.pipe_busy, sizeof result->pipe_busy);
    for (unsigned use = 0; use < WTSIM_USE_COUNT; use++)
        blamed += cu->blame[use];
    unsigned waves = cu->job->resident * cu->job->trace->wave_count;
    double unused = cycles * (TIMING_SIMDS - MIN(waves, TIMING_SIMDS)) / TIMING_SIMDS;
    for (unsigned use = 0; use < WTSIM_USE_COUNT; use++)
        result->spent[use] = (cycles - unused - mfma) * (double)cu->blame[use] / (double)blamed;
    result->spent[WTSIM_USE_NO_WORKGROUP] = unused;
    result->spent[WTSIM_USE_MFMA] = mfma;
}

bool timing_run_cu(const timing_cu_job *job, timing_cu_result *result) {
    cu_state *cu = calloc(1, sizeof *cu);
    if (!cu)
        return false;
    cu->job = job;
    cu->memory.around = job->around;
    cu->first_mfma = NEVER;
    for (unsigned i = 0; i < TIMING_SIMDS; i++)
        cu->simds[i].next = NEVER;
    for (unsigned i = 0; i < job->resident * job->trace->wave_count; i++) {
        cu_simd *simd = &cu->simds[i % TIMING_SIMDS];
        simd->waves[simd->wave_count++] = &cu->waves[i];
    }
    for (unsigned group = 0; group < job->resident; group++)
        start_group(cu, group, 0);
    for (;;) {
        const cu_simd *simds = cu->simds;
        int64_t now = MIN(MIN(simds[0].next, simds[1].next), MIN(simds[2].next, simds[3].next));
        if (now >= NEVER)
            break;
        serve(cu, now % TIMING_SIMDS, now);
    }
    summarise(cu, result);
    free(cu);
    return true;
}

void timing_add_result(timing_cu_result *sum, double factor, const timing_cu_result *term) {
    double sums[sizeof *sum / sizeof(double)], terms[SIM_COUNT(sums)];
    memcpy(sums, sum, sizeof sums);
    memcpy(terms, term, sizeof terms);
    for (size_t i = 0; i < SIM_COUNT(sums); i++)
        sums[i] += factor * terms[i];
    memcpy(sum, sums, sizeof sums);
}

// Running with and without the windows gives their cost, however the waves overlap.
bool timing_extrapolate_cu(timing_cu_job job, timing_cu_result *result, double *loop_utilisation) {
    timing_cu_result whole, loop, without;
    if (!timing_run_cu(&job, &whole))
        return false;
    loop = whole;
    if (job.trace->extra_windows > 0) {
        job.skips_windows = true;
        job.observer = NULL;
        if (!timing_run_cu(&job, &without))
            return false;
        timing_add_result(&loop, -1, &without);
        loop.drain_cycles = 0;
        loop.loop_cycles = loop.cycles = MAX(loop.cycles, loop.spent[WTSIM_USE_MFMA]);
        timing_add_result(&whole, job.trace->extra_windows, &loop);
    }
    *loop_utilisation = loop.loop_cycles > 0 ? loop.full_rate_mfma_cycles / loop.loop_cycles : 0;
    *result = (timing_cu_result){0};
    timing_add_result(result, job.trace->scale, &whole);
    result->drain_cycles = whole.drain_cycles;
    return true;
}
