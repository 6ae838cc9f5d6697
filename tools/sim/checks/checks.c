#include "tools/sim/checks/checks.h"

#include <stdlib.h>

#include "tools/sim/checks/lds_shadow.h"
#include "tools/sim/checks/twin.h"
#include "tools/sim/isa/opcode.h"

struct sim_checks {
    sim_workgroup *group;
    unsigned enabled;
    sim_lds_shadow *shadow;
    sim_twin *twin; // once the workgroup has read LDS that was never written
    sim_coherence *coherence;
    sim_group_coherence fences;
    sim_counters counters[]; // of each wave
};

sim_checks *sim_checks_create(sim_workgroup *group, sim_coherence *coherence) {
    sim_checks *checks = calloc(1, sizeof *checks + group->launch->waves * sizeof(sim_counters));
    if (!checks)
        return NULL;
    checks->group = group;
    checks->enabled = group->options->checks;
    checks->coherence = coherence;
    checks->shadow = sim_lds_shadow_create(group, checks->counters);
    if (checks->shadow)
        return checks;
    free(checks);
    return NULL;
}

void sim_checks_destroy(sim_checks *checks) {
    if (!checks)
        return;
    sim_twin_destroy(checks->twin);
    sim_lds_shadow_destroy(checks->shadow);
    free(checks);
}

void sim_checks_start(sim_checks *checks) {
    sim_twin_destroy(checks->twin);
    checks->twin = NULL;
    checks->fences = (sim_group_coherence){0};
    memset(checks->counters, 0, checks->group->launch->waves * sizeof(sim_counters));
    sim_lds_shadow_clear(checks->shadow);
}

// The twin must split off before the instruction, so this looks ahead at what it will read.
static void watch_unwritten_reads(sim_checks *checks, sim_wave *wave,
                                  const sim_instruction *instruction) {
    sim_find_access(wave, instruction);
    uint32_t address = 0;
    bool is_unwritten = sim_lds_shadow_find_unwritten(checks->shadow, &wave->access, &address);
    sim_forget_access(wave);
    if (!is_unwritten)
        return;
    if (!checks->twin && !(checks->twin = sim_twin_create(checks->group, checks->shadow)))
        sim_fail(wave, "out of memory");
    else
        sim_twin_note_unwritten_read(checks->twin, wave, address);
}

void sim_checks_execute(sim_checks *checks, sim_wave *wave, const sim_instruction *instruction) {
    sim_counters *counters = &checks->counters[wave->index];
    uint32_t traits = instruction->traits;
    if (checks->enabled & WTSIM_CHECK_WAITS && !sim_check_waits(counters, wave, instruction))
        return;
    if (checks->enabled & WTSIM_CHECK_NEVER_WRITTEN && traits & SIM_LOADS &&
        (instruction->unit == SIM_UNIT_LDS || traits & SIM_FLAT))
        watch_unwritten_reads(checks, wave, instruction);
    if (checks->twin)
        sim_twin_execute(checks->twin, wave, instruction);
    if (wave->state == SIM_FAULTED)
        return;

    bool synchronises = checks->coherence && sim_may_signal(checks->coherence, instruction);
    if (synchronises)
        sim_coherence_lock(checks->coherence);
    instruction->opcode->execute(wave, instruction);
    sim_count_instruction(counters, wave, instruction);
    bool accesses_memory = traits & (SIM_LOADS | SIM_STORES) && wave->state != SIM_FAULTED;
    if (checks->coherence && (accesses_memory || instruction->unit == SIM_UNIT_VMEM))
        sim_check_coherence(checks->coherence, &checks->fences, counters, wave, instruction);
    if (synchronises)
        sim_coherence_unlock(checks->coherence);

    if (accesses_memory && wave->access.lds_count)
        sim_lds_shadow_note(checks->shadow, wave, instruction);
    if (checks->twin && wave->state != SIM_FAULTED)
        sim_twin_follow(checks->twin, wave, instruction);
}

static void check_barrier_counts(sim_workgroup *group) {
    sim_wave *ended = NULL, *waiting = NULL;
    for (unsigned i = group->launch->waves; i--;)
        *(group->waves[i].state == SIM_ENDED ? &ended : &waiting) = &group->waves[i];
    if (ended && waiting)
        sim_fail(waiting,
                 "unequal barrier counts: wave %u is at its barrier number %u, but wave "
                 "%u ended after %u, in %s",
                 waiting->index, group->barriers + 1, ended->index, group->barriers,
                 sim_describe_instruction(ended->current).text);
}

void sim_checks_pass_barrier(sim_checks *checks) {
    sim_workgroup *group = checks->group;
    if (checks->enabled & WTSIM_CHECK_BARRIERS)
        check_barrier_counts(group);
    for (unsigned i = 0; i < group->launch->waves; i++)
        sim_count_barrier(&checks->counters[i], group->waves[i].state == SIM_ENDED);
}
