// What a wave's s_waitcnt instructions prove to be complete. Nothing else is taken to be.
#ifndef WT_SIM_WAITS_H
#define WT_SIM_WAITS_H

#include "tools/sim/workgroup.h"

// Each queue numbers its operations from 1. The first two complete in order. Scalar memory does
// not, and shares lgkmcnt with LDS.
typedef enum { SIM_QUEUE_VMEM, SIM_QUEUE_LDS, SIM_QUEUE_SMEM, SIM_QUEUE_COUNT } sim_queue;

typedef struct {
    const sim_instruction *instruction;
    uint32_t number;
    uint8_t queue;
} sim_operation;

typedef struct {
    uint32_t issued[SIM_QUEUE_COUNT], complete[SIM_QUEUE_COUNT];
    uint32_t issued_at_barrier[SIM_QUEUE_COUNT], complete_at_barrier[SIM_QUEUE_COUNT]; // the latest
    sim_operation loads[SIM_REGISTER_COUNT]; // the latest into each register
} sim_counters;

// Before an instruction. Fails the wave if it touches a register that a load has yet to fill.
bool sim_check_waits(const sim_counters *counters, sim_wave *wave,
                     const sim_instruction *instruction);

// After it.
void sim_count_instruction(sim_counters *counters, const sim_wave *wave,
                           const sim_instruction *instruction);
void sim_count_barrier(sim_counters *counters, bool has_ended);

// The queue in which the memory instruction that the wave has just executed completes.
sim_queue sim_queue_of(const sim_wave *wave, const sim_instruction *instruction);

// "s_waitcnt vmcnt(2)": the loosest wait that would cover the operation now.
typedef struct {
    char text[40];
} sim_wait_text;

sim_wait_text sim_describe_wait(const sim_counters *counters, sim_operation operation);

#endif
