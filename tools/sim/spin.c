#include "tools/sim/spin.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "tools/sim/workgroup.h"

// A cycle with more backward branches than this is left to the instruction limit.
enum { LONGEST_CYCLE = 64 };

static uint64_t hash_vectors(const sim_wave *wave) {
    size_t bytes = sim_registers_per_file(wave->launch) * sizeof(sim_row);
    return XXH64(wave->vector[SIM_AGPR0 - SIM_VGPR0], bytes, XXH64(wave->vector, bytes, 0));
}

bool sim_spin_note_branch(sim_spin *spin, const sim_wave *wave) {
    const sim_workgroup *group = wave->group;
    if (!spin->branch || spin->changes != group->changes ||
        ++spin->branches_since > LONGEST_CYCLE) {
        *spin = (sim_spin){.branch = wave->current, .changes = group->changes};
        memcpy(spin->scalar, wave->scalar, sizeof spin->scalar);
        return false;
    }
    // Nearly every loop counts in a scalar register, which spares it the hash.
    if (spin->branch != wave->current ||
        memcmp(spin->scalar, wave->scalar, sizeof spin->scalar) != 0)
        return false;
    uint64_t hash = hash_vectors(wave);
    spin->has_repeated = spin->has_hash && hash == spin->vector_hash;
    spin->loop_has_barrier = spin->barriers != group->barriers;
    spin->has_hash = true;
    spin->vector_hash = hash;
    spin->barriers = group->barriers;
    if (spin->has_repeated)
        spin->branches_since = 0;
    return spin->has_repeated;
}

bool sim_is_stuck(const sim_workgroup *group) {
    bool barrier_is_blocked = false, some_wait_at_barrier = false, some_repeat = false;
    for (unsigned i = 0; i < group->launch->waves; i++) {
        const sim_spin *spin = &group->spins[i];
        sim_wave_state state = group->waves[i].state;
        if (state == SIM_ENDED)
            continue;
        if (spin->has_repeated && spin->changes == group->changes &&
            (spin->loop_has_barrier || state == SIM_YIELDED)) {
            some_repeat = true;
            barrier_is_blocked |= !spin->loop_has_barrier;
        } else if (state == SIM_AT_BARRIER) {
            some_wait_at_barrier = true;
        } else {
            return false;
        }
    }
    return some_repeat && (barrier_is_blocked || !some_wait_at_barrier);
}
