// Reports of what a kernel did wrong.
#ifndef WT_SIM_FAULT_H
#define WT_SIM_FAULT_H

#include "tools/sim/wave.h"

typedef struct {
    char text[400];
} sim_phrase;

// "`s_barrier` at 0x1a40 (gemm.hip:12)"
sim_phrase sim_describe_instruction(const sim_instruction *instruction);

// "workgroup (3, 0, 0)"
sim_phrase sim_describe_workgroup(const sim_launch *launch, uint64_t workgroup);

// "v12", "a3", "s4" or "vcc"
sim_phrase sim_describe_register(unsigned number);

// Stops the workgroup, and blames the wave's current instruction. The first fault is kept.
void sim_fail(sim_wave *wave, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Stops it for an access that no allocation holds.
void sim_fail_address(sim_wave *wave, const char *verb, uint64_t lane, uint64_t address,
                      uint64_t bytes);

#endif
