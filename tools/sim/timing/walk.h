// Follows a workgroup's waves while executing only a slice of their instructions. No tile moves.
#ifndef WT_SIM_TIMING_WALK_H
#define WT_SIM_TIMING_WALK_H

#include "tools/sim/timing/slice.h"
#include "tools/sim/wave.h"

// Either function may end a wave, by setting its state.
typedef struct {
    void (*on_instruction)(void *user, sim_wave *wave); // before `current`, if the wave is watched
    void (*on_branch)(void *user, sim_wave *wave);      // after `current`, watched or not
    void *user;
    bool is_watched[SIM_MAX_WAVES];
} timing_visitor;

typedef struct timing_walker timing_walker;

typedef struct {
    uint64_t instructions; // that the waves passed
    double scale;          // above 1 if the walk was cut short: the estimated whole over that
    uint64_t effort;       // about the number that were executed
} timing_walk;

// NULL if there is no memory. See timing_find_slice for `with_addresses`.
timing_walker *timing_walker_create(const sim_launch *launch, bool with_addresses);
void timing_walker_destroy(timing_walker *walker);

// Without a visitor it counts only the first wave's instructions, and runs no others if it can.
bool timing_walk_workgroup(timing_walker *walker, uint64_t index, timing_visitor *visitor,
                           timing_walk *walk, sim_fault *fault);

static inline bool timing_lacks_memory(sim_fault *fault) {
    *fault = (sim_fault){.text = "out of memory"};
    return false;
}

#endif
