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
    bool has_enough; // cuts the walk short, once every wave has had its turn
} timing_visitor;

typedef struct timing_walker timing_walker;

typedef struct {
    bool is_cut;     // short
    double length;   // the first wave's instructions; estimated if it was cut, and had no visitor
    uint64_t effort; // about the number that were executed
} timing_walk;

// NULL if there is no memory. See timing_find_slice for `with_addresses`.
timing_walker *timing_walker_create(const sim_launch *launch, bool with_addresses);
void timing_walker_destroy(timing_walker *walker);

// Without a visitor it runs only the first wave, if that can run alone.
bool timing_walk_workgroup(timing_walker *walker, uint64_t index, timing_visitor *visitor,
                           timing_walk *walk, sim_fault *fault);

static inline bool timing_lacks_memory(sim_fault *fault) {
    *fault = (sim_fault){.text = "out of memory"};
    return false;
}

#endif
