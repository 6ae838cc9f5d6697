// A workgroup that is resident: its waves, its LDS and how far it has come.
#ifndef WT_SIM_WORKGROUP_H
#define WT_SIM_WORKGROUP_H

#include "tools/sim/spin.h"

// LDS starts out as this, which reads as NaN in nearly every format.
enum { SIM_LDS_FILL = 0xff };

typedef struct sim_workgroup {
    const sim_launch *launch;
    const sim_options *options;
    const sim_observer *observer; // or NULL
    struct sim_checks *checks;    // or NULL
    uint64_t index;
    sim_wave *waves;
    sim_spin spins[SIM_MAX_WAVES];
    uint8_t *lds, *scratch;
    uint32_t barriers;          // that its waves have passed
    uint64_t changes;           // instructions that left global memory or LDS different
    uint64_t polls;             // sleeps and coherent reads in this turn
    bool changed_global_memory; // in this turn
    bool has_fault, is_dismissed;
    bool has_symptom; // `fault` holds a report that stands unless this round finds its cause
    sim_fault fault;
} sim_workgroup;

typedef enum {
    SIM_GROUP_FINISHED,
    SIM_GROUP_FAULTED,
    SIM_GROUP_POLLING, // it may be waiting for another workgroup
    SIM_GROUP_STUCK,   // it repeats itself until another workgroup changes memory
} sim_group_state;

// NULL if memory runs out. One of these serves many workgroups in turn.
sim_workgroup *sim_workgroup_create(const sim_launch *launch, const sim_options *options);
void sim_workgroup_destroy(sim_workgroup *group);

// Fills its LDS and vector registers with NaNs, so that using what nothing has set shows.
void sim_workgroup_spoil(sim_workgroup *group);
void sim_wave_spoil(sim_wave *wave, const sim_launch *launch);

void sim_workgroup_start(sim_workgroup *group, uint64_t index);

// Gives it a turn, which lasts until it ends or seems to wait.
sim_group_state sim_workgroup_run(sim_workgroup *group);

// Turns SIM_GROUP_STUCK into a fault. `reason` says why no help will come.
void sim_workgroup_give_up(sim_workgroup *group, const char *reason);

// Executes the wave's next instruction, for a caller that schedules the waves itself.
void sim_step(sim_wave *wave);

// Fills in wave->access for a load, store or atomic. It moves no data and never faults.
void sim_find_access(sim_wave *wave, const sim_instruction *instruction);

// Sets the registers as the hardware does before a wave's first instruction.
void sim_wave_start(sim_wave *wave, sim_workgroup *group, unsigned index);

// The bytes of scratch that one wave has.
size_t sim_scratch_bytes(const sim_launch *launch);

// A bijection that scatters its input, for seeded orders.
static inline uint64_t sim_scramble(uint64_t value) {
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

#endif
