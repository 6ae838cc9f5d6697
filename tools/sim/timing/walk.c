#include "tools/sim/timing/walk.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/sim/fault.h"
#include "tools/sim/workgroup.h"

enum {
    TURN = 256,           // instructions that a wave executes before the next has its turn
    MAX_EFFORT = 1 << 22, // for one workgroup; about 0.1 s
    MAX_VISITED_EFFORT = 1 << 20,
    START_EFFORT = 256,
    VECTOR_EFFORT = 3,
};

// The difference between the operands of one comparison, each time that the first wave made it.
typedef struct {
    int64_t first, last;
    uint64_t first_at, last_at; // in the wave's instructions
    bool is_erratic;            // it did not close steadily on zero
} trend;

// A loop that loads, and computes the same values twice running, waits for another workgroup.
typedef struct {
    uint64_t values, previous_values;
    bool has_loaded;
    const sim_instruction *way_out; // the side that the latest conditional branch did not take
} spin_watch;

struct timing_walker {
    const sim_launch *launch;
    sim_options options;
    sim_workgroup *group;
    timing_slice slice;
    trend *trends; // for each instruction
    spin_watch spins[SIM_MAX_WAVES];
    uint64_t effort;
};

timing_walker *timing_walker_create(const sim_launch *launch, bool with_addresses) {
    timing_walker *walker = calloc(1, sizeof *walker);
    if (!walker)
        return NULL;
    walker->launch = launch;
    walker->group = sim_workgroup_create(launch, &walker->options);
    walker->trends = calloc(launch->module->disassembly->count + 1, sizeof *walker->trends);
    if (walker->group && walker->trends &&
        timing_find_slice(launch, with_addresses, &walker->slice))
        return walker;
    timing_walker_destroy(walker);
    return NULL;
}

void timing_walker_destroy(timing_walker *walker) {
    if (!walker)
        return;
    sim_workgroup_destroy(walker->group);
    free(walker->slice.gaps);
    free(walker->trends);
    free(walker);
}

static void note_trend(timing_walker *walker, sim_wave *wave, const sim_instruction *instruction) {
    const char *name = instruction->text->mnemonic;
    if (strncmp(name + 1, "_cmp", strlen("_cmp")) != 0)
        return;
    const sim_operand *sources = &instruction->operands[instruction->result_count];
    int64_t gap =
        (int32_t)(uint32_t)(sim_lane(wave, &sources[0], 0) - sim_lane(wave, &sources[1], 0));
    trend *t = &walker->trends[instruction - walker->launch->module->instructions];
    if (!t->first_at)
        *t = (trend){.first = gap, .last = gap, .first_at = wave->executed};
    t->is_erratic |= llabs(gap) > llabs(t->last) || gap * t->first <= 0;
    t->last = gap;
    t->last_at = wave->executed;
}

// The walk's whole length, if the first trend to reach zero ends it; else 0.
static double estimate_length(const timing_walker *walker) {
    double least = INFINITY, passed = (double)walker->group->waves[0].executed;
    for (size_t i = 0; i < walker->launch->module->disassembly->count; i++) {
        const trend *t = &walker->trends[i];
        double span = (double)(t->last_at - t->first_at);
        if (!t->is_erratic && t->first != t->last && span > passed / 8)
            least = MIN(least,
                        (double)t->last_at + span * (double)t->last / (double)(t->first - t->last));
    }
    return isinf(least) ? 0 : MAX(least, passed);
}

static void note_values(spin_watch *spin, sim_wave *wave, const sim_instruction *instruction) {
    spin->has_loaded |= instruction->traits & SIM_LOADS && instruction->unit != SIM_UNIT_LDS;
    if (instruction->write_count) {
        unsigned number = instruction->writes[0].first;
        uint32_t value = number < SIM_VGPR0 ? wave->scalar[number] : sim_row_of(wave, number)[0];
        spin->values = spin->values * 0x9e3779b97f4a7c15 + value + 1;
    }
}

// A wait for another workgroup is taken to be over at once.
static void leave_spin(spin_watch *spin, sim_wave *wave, const sim_instruction *branch) {
    if (branch->target && branch->read_count)
        spin->way_out = wave->next == branch->target ? branch + 1 : branch->target;
    if (wave->next > branch)
        return;
    if (spin->has_loaded && spin->values == spin->previous_values && spin->way_out)
        wave->next = spin->way_out;
    *spin = (spin_watch){.previous_values = spin->values};
}

static void execute(timing_walker *walker, sim_wave *wave) {
    const sim_instruction *instruction = wave->next;
    if (instruction->unit == SIM_UNIT_MFMA && !instruction->problem) {
        sim_registers result = instruction->writes[0];
        memset(sim_row_of(wave, result.first), 0, result.count * sizeof(sim_row));
        wave->next++;
        wave->executed++;
        return;
    }
    if (wave->index == 0 && walker->effort > MAX_EFFORT / 16 && !instruction->problem)
        note_trend(walker, wave, instruction);
    sim_step(wave);
    note_values(&walker->spins[wave->index], wave, instruction);
    walker->effort += instruction->unit == SIM_UNIT_SALU || instruction->unit >= SIM_UNIT_BRANCH
                          ? 1
                          : VECTOR_EFFORT;
}

static void run_wave(timing_walker *walker, sim_wave *wave, timing_visitor *visitor) {
    const sim_instruction *code = walker->launch->module->instructions;
    for (unsigned turn = 0; turn < TURN && wave->state == SIM_RUNNING; turn++) {
        const sim_instruction *needed = wave->next + walker->slice.gaps[wave->next - code];
        wave->executed += (uint64_t)(needed - wave->next);
        if (visitor && visitor->is_watched[wave->index])
            for (wave->current = wave->next; wave->current <= needed && !wave->current->problem;
                 wave->current++)
                visitor->on_instruction(visitor->user, wave);
        if (wave->state != SIM_RUNNING)
            return;
        wave->next = needed;
        execute(walker, wave);
        if (needed->unit != SIM_UNIT_BRANCH || wave->state != SIM_RUNNING)
            continue;
        leave_spin(&walker->spins[wave->index], wave, needed);
        if (visitor)
            visitor->on_branch(visitor->user, wave);
    }
}

// Gives each wave a turn, and returns whether any is left.
static bool run_round(timing_walker *walker, unsigned count, timing_visitor *visitor) {
    sim_wave *waves = walker->group->waves;
    bool any_runs = false, any_waits = false;
    for (unsigned i = 0; i < count && !walker->group->has_fault; i++) {
        run_wave(walker, &waves[i], visitor);
        any_runs |= waves[i].state == SIM_RUNNING;
        any_waits |= waves[i].state == SIM_AT_BARRIER;
    }
    for (unsigned i = 0; i < count && !any_runs; i++)
        if (waves[i].state == SIM_AT_BARRIER)
            waves[i].state = SIM_RUNNING;
    return (any_runs || any_waits) && !walker->group->has_fault;
}

bool timing_walk_workgroup(timing_walker *walker, uint64_t index, timing_visitor *visitor,
                           timing_walk *walk, sim_fault *fault) {
    sim_workgroup *group = walker->group;
    unsigned count = visitor || walker->slice.joins_waves ? walker->launch->waves : 1;
    if (walker->effort > MAX_EFFORT / 16)
        memset(walker->trends, 0, walker->launch->module->disassembly->count * sizeof(trend));
    group->index = index;
    walker->effort = (uint64_t)count * START_EFFORT;
    for (unsigned i = 0; i < count; i++) {
        sim_wave_start(&group->waves[i], group, i);
        walker->spins[i] = (spin_watch){0};
    }
    bool is_running = true;
    while (is_running && (visitor ? !visitor->has_enough && walker->effort < MAX_VISITED_EFFORT
                                  : walker->effort < MAX_EFFORT))
        is_running = run_round(walker, count, visitor);
    *walk = (timing_walk){is_running, (double)group->waves[0].executed, walker->effort};
    if (is_running && !visitor && (walk->length = estimate_length(walker)) == 0)
        sim_fail(&group->waves[0], "the kernel cannot be timed: no loop of it is nearing an end");
    if (group->has_fault)
        *fault = group->fault;
    return !group->has_fault;
}
