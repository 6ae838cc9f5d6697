// A wave's registers, and the ways in which an instruction reaches them.
#ifndef WT_SIM_WAVE_H
#define WT_SIM_WAVE_H

#include "tools/sim/launch.h"

// The upper halves of flat addresses that lead to LDS and to scratch.
enum { SIM_LDS_APERTURE = 0x10000, SIM_SCRATCH_APERTURE = 0x20000 };

// In a buffer descriptor's last word. Only the one for scratch has it.
enum { SIM_BUFFER_ADDS_LANE = 1 << 23 };

// Fields of the MODE register.
enum {
    SIM_MODE_ROUNDING = 0xf,
    SIM_MODE_KEEPS_F32_INPUTS = 1 << 4, // subnormal ones
    SIM_MODE_KEEPS_F32_RESULTS = 1 << 5,
    SIM_MODE_SATURATES = 1 << 23, // FP16_OVFL
    SIM_MODE_INDEXES = 1 << 27,   // set by s_set_gpr_idx_on
};

typedef uint32_t sim_row[SIM_LANES];

typedef enum { SIM_RUNNING, SIM_YIELDED, SIM_AT_BARRIER, SIM_ENDED, SIM_FAULTED } sim_wave_state;

typedef struct sim_wave {
    _Alignas(64) sim_row vector[SIM_REGISTER_COUNT - SIM_VGPR0];
    uint32_t scalar[SIM_SCC + 2];
    uint32_t mode;
    const sim_instruction *current, *next;
    sim_wave_state state;
    unsigned index;
    struct sim_workgroup *group;
    const sim_launch *launch;
    uint8_t *lds;
    uint8_t *scratch; // each lane's bytes in turn
    uint64_t executed;
    sim_access access;      // of the latest memory instruction
    uint64_t changed_lanes; // those in which it left global memory or LDS different
    bool only_locates;      // memory instructions fill in `access`, and do nothing else
    sim_allocation *recent; // where the next access is likely to fall
} sim_wave;

static inline uint32_t *sim_row_of(sim_wave *wave, unsigned number) {
    return wave->vector[number - SIM_VGPR0];
}

// Register `index` of a vector operand.
static inline uint32_t *sim_operand_row(sim_wave *wave, const sim_operand *operand,
                                        unsigned index) {
    return sim_row_of(wave, operand->registers.first + index);
}

static inline bool sim_is_vector(const sim_operand *operand) {
    return operand->kind == SIM_OPERAND_REGISTER && operand->registers.first >= SIM_VGPR0;
}

static inline uint64_t sim_pair(const sim_wave *wave, unsigned first) {
    return wave->scalar[first] | (uint64_t)wave->scalar[first + 1] << 32;
}

static inline void sim_set_pair(sim_wave *wave, unsigned first, uint64_t value) {
    wave->scalar[first] = (uint32_t)value;
    wave->scalar[first + 1] = (uint32_t)(value >> 32);
}

static inline uint64_t sim_exec(const sim_wave *wave) {
    return sim_pair(wave, SIM_EXEC);
}

// A constant, or one or two scalar registers. "off" reads as 0.
static inline uint64_t sim_scalar(const sim_wave *wave, const sim_operand *operand) {
    if (operand->kind != SIM_OPERAND_REGISTER)
        return operand->bits;
    unsigned first = operand->registers.first;
    return operand->registers.count > 1 ? sim_pair(wave, first) : wave->scalar[first];
}

static inline void sim_set_scalar(sim_wave *wave, const sim_operand *operand, uint64_t value) {
    if (operand->registers.count > 1)
        sim_set_pair(wave, operand->registers.first, value);
    else if (operand->registers.count)
        wave->scalar[operand->registers.first] = (uint32_t)value;
}

// One lane of an operand of any kind, up to 64 bits wide.
static inline uint64_t sim_lane(sim_wave *wave, const sim_operand *operand, uint64_t lane) {
    if (!sim_is_vector(operand))
        return sim_scalar(wave, operand);
    uint64_t high = operand->registers.count > 1 ? sim_operand_row(wave, operand, 1)[lane] : 0;
    return sim_operand_row(wave, operand, 0)[lane] | high << 32;
}

static inline void sim_set_lane(sim_wave *wave, const sim_operand *operand, uint64_t lane,
                                uint64_t value) {
    sim_operand_row(wave, operand, 0)[lane] = (uint32_t)value;
    if (operand->registers.count > 1)
        sim_operand_row(wave, operand, 1)[lane] = (uint32_t)(value >> 32);
}

// A memory instruction expects this before it executes.
static inline void sim_forget_access(sim_wave *wave) {
    wave->access.global.lanes = wave->changed_lanes = 0;
    wave->access.lds_count = 0;
}

// No more VGPRs than this are the wave's own, and no more AGPRs.
static inline unsigned sim_registers_per_file(const sim_launch *launch) {
    unsigned allocated = launch->kernel->allocated_vgprs, most = SIM_AGPR0 - SIM_VGPR0;
    return allocated < most ? allocated : most;
}

static inline co_processor sim_processor(const sim_wave *wave) {
    return wave->launch->device.target.processor;
}

#endif
