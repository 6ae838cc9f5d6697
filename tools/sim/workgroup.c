#include "tools/sim/workgroup.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "tools/sim/checks/checks.h"
#include "tools/sim/isa/decode.h"
#include "tools/sim/isa/opcode.h"

enum {
    DEFAULT_INSTRUCTION_LIMIT = 1 << 26,
    SLICE = 1 << 14,      // instructions that a wave runs before the next has its turn
    EVEN_SLICE = 8,       // the same, when waves are to keep pace
    POLLS_PER_TURN = 256, // after which other workgroups get theirs
};

sim_workgroup *sim_workgroup_create(const sim_launch *launch, const sim_options *options) {
    sim_workgroup *group = calloc(1, sizeof *group);
    if (!group)
        return NULL;
    group->launch = launch;
    group->options = options;
    group->waves = sim_map_zeros(launch->waves * sizeof(sim_wave));
    group->lds = malloc(launch->lds_bytes + 1);
    group->scratch = calloc(launch->waves * sim_scratch_bytes(launch) + 1, 1);
    if (group->waves && group->lds && group->scratch)
        return group;
    sim_workgroup_destroy(group);
    return NULL;
}

void sim_workgroup_destroy(sim_workgroup *group) {
    if (!group)
        return;
    sim_checks_destroy(group->checks);
    sim_unmap(group->waves, group->launch->waves * sizeof(sim_wave));
    free(group->lds);
    free(group->scratch);
    free(group);
}

void sim_workgroup_spoil(sim_workgroup *group) {
    memset(group->lds, SIM_LDS_FILL, group->launch->lds_bytes);
    for (unsigned i = 0; i < group->launch->waves; i++)
        sim_wave_spoil(&group->waves[i], group->launch);
}

void sim_workgroup_start(sim_workgroup *group, uint64_t index) {
    group->index = index;
    group->barriers = 0;
    for (unsigned i = 0; i < group->launch->waves; i++)
        sim_wave_start(&group->waves[i], group, i);
    if (group->checks)
        sim_checks_start(group->checks);
}

static void report_stores(const sim_options *options, const sim_global_access *access) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    SIM_FOR_LANES(lane, access->lanes) {
        options->on_store(options->store_user, access->address[lane], access->length[lane]);
    }
    pthread_mutex_unlock(&lock);
}

static void note_access(sim_wave *wave, const sim_instruction *instruction) {
    sim_workgroup *group = wave->group;
    if (wave->changed_lanes) {
        group->changes++;
        group->changed_global_memory |= wave->access.global.lanes != 0;
    } else if (instruction->traits & SIM_COHERENT) {
        group->polls++;
    }
    if (instruction->traits & SIM_STORES && group->options->on_store)
        report_stores(group->options, &wave->access.global);
}

void sim_find_access(sim_wave *wave, const sim_instruction *instruction) {
    sim_forget_access(wave);
    wave->only_locates = true;
    instruction->opcode->execute(wave, instruction);
    wave->only_locates = false;
}

static void execute(sim_wave *wave, const sim_instruction *instruction) {
    sim_workgroup *group = wave->group;
    const sim_observer *observer = group->observer;
    bool accesses_memory = instruction->traits & (SIM_LOADS | SIM_STORES);
    uint64_t exec = sim_exec(wave);
    if (accesses_memory)
        sim_forget_access(wave);
    if (group->checks)
        sim_checks_execute(group->checks, wave, instruction);
    else if (!observer || !observer->skip_mfma || instruction->unit != SIM_UNIT_MFMA)
        instruction->opcode->execute(wave, instruction);
    if (wave->state == SIM_FAULTED)
        return;
    if (accesses_memory)
        note_access(wave, instruction);
    if (!observer)
        return;
    sim_event event = {wave->current, wave->index, exec, accesses_memory ? &wave->access : NULL};
    if (!observer->on_instruction(observer->user, &event)) {
        group->is_dismissed = true;
        wave->state = SIM_ENDED;
    }
}

void sim_step(sim_wave *wave) {
    const sim_instruction *instruction = wave->current = wave->next++;
    wave->executed++;
    if (instruction->problem) {
        sim_fail(wave, "%s: %s", instruction->problem, instruction->text->mnemonic);
    } else if (wave->mode & SIM_MODE_INDEXES && instruction->unit == SIM_UNIT_VALU) {
        sim_instruction indexed = sim_index_registers(instruction, wave->scalar[SIM_M0]);
        execute(wave, &indexed);
    } else {
        execute(wave, instruction);
    }
}

// Whoever turns the race check off wants what hardware usually gives, where waves keep pace.
static uint64_t slice_of(const sim_workgroup *group) {
    return group->observer || group->options->checks & WTSIM_CHECK_LDS_RACES ? SLICE : EVEN_SLICE;
}

static void run_wave(sim_wave *wave) {
    sim_workgroup *group = wave->group;
    uint64_t limit = group->options->instruction_limit, end = wave->executed + slice_of(group);
    wave->state = SIM_RUNNING;
    while (wave->state == SIM_RUNNING && wave->executed < end) {
        sim_step(wave);
        if (wave->next <= wave->current && wave->state == SIM_RUNNING &&
            sim_spin_note_branch(&group->spins[wave->index], wave))
            wave->state = SIM_YIELDED;
    }
    group->polls += wave->current->unit == SIM_UNIT_SLEEP;
    limit = limit ? limit : DEFAULT_INSTRUCTION_LIMIT;
    if (wave->executed > limit && wave->state != SIM_ENDED && wave->state != SIM_FAULTED)
        sim_fail(wave,
                 "the kernel cannot finish: a wave is still running after %" PRIu64
                 " instructions (WAVETILE_SIM_INSTRUCTION_LIMIT raises this limit)",
                 limit);
}

// Each wave runs its slice before the next starts, in an order that the seed changes.
static void run_round(sim_workgroup *group) {
    unsigned count = group->launch->waves;
    uint64_t random = group->observer ? 0
                                      : sim_scramble(sim_scramble(group->options->seed) +
                                                     (group->index << 20) + group->barriers);
    for (unsigned i = 0; i < count && !group->has_fault && !group->is_dismissed; i++) {
        sim_wave *wave = &group->waves[((random >> 1) + (random & 1 ? count - i : i)) % count];
        if (wave->state == SIM_RUNNING || wave->state == SIM_YIELDED)
            run_wave(wave);
    }
}

static unsigned count_waves(const sim_workgroup *group, sim_wave_state state) {
    unsigned count = 0;
    for (unsigned i = 0; i < group->launch->waves; i++)
        count += group->waves[i].state == state;
    return count;
}

// As on the hardware, a barrier does not wait for waves that have ended.
static void pass_barrier(sim_workgroup *group) {
    if (group->checks)
        sim_checks_pass_barrier(group->checks);
    group->barriers++;
    for (unsigned i = 0; i < group->launch->waves; i++)
        if (group->waves[i].state == SIM_AT_BARRIER)
            group->waves[i].state = SIM_RUNNING;
}

sim_group_state sim_workgroup_run(sim_workgroup *group) {
    unsigned waves = group->launch->waves;
    memset(group->spins, 0, waves * sizeof *group->spins);
    group->polls = 0;
    group->changed_global_memory = false;
    while (!group->has_fault) {
        run_round(group);
        group->has_fault |= group->has_symptom;
        unsigned ended = count_waves(group, SIM_ENDED);
        if (group->has_fault)
            break;
        if (ended == waves || group->is_dismissed)
            return SIM_GROUP_FINISHED;
        if (sim_is_stuck(group))
            return SIM_GROUP_STUCK;
        if (ended + count_waves(group, SIM_AT_BARRIER) == waves)
            pass_barrier(group);
        if (group->polls >= POLLS_PER_TURN && !group->has_fault)
            return SIM_GROUP_POLLING;
    }
    return SIM_GROUP_FAULTED;
}

void sim_workgroup_give_up(sim_workgroup *group, const char *reason) {
    for (unsigned i = 0; i < group->launch->waves; i++) {
        sim_wave *wave = &group->waves[i];
        if (wave->state != SIM_ENDED && group->spins[i].has_repeated) {
            wave->current = group->spins[i].branch;
            sim_fail(wave, "the kernel cannot finish: a loop repeats with nothing changed, and %s",
                     reason);
        }
    }
}

bool sim_observe_workgroup(const sim_launch *launch, uint64_t workgroup,
                           const sim_observer *observer, sim_fault *fault) {
    const sim_options options = {0};
    sim_workgroup *group = sim_workgroup_create(launch, &options);
    if (!group) {
        *fault = (sim_fault){.text = "out of memory"};
        return false;
    }
    group->observer = observer;
    sim_workgroup_spoil(group);
    sim_workgroup_start(group, workgroup);
    sim_group_state state = SIM_GROUP_POLLING;
    while (state == SIM_GROUP_POLLING)
        state = sim_workgroup_run(group);
    if (state == SIM_GROUP_STUCK)
        sim_workgroup_give_up(group, "this workgroup runs alone");
    *fault = group->fault;
    sim_workgroup_destroy(group);
    return state == SIM_GROUP_FINISHED;
}
