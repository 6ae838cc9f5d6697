// Defines a VALU instruction by its operand types and what it computes in one lane. Modifiers,
// SDWA, DPP, packing and EXEC are handled once, for all of them.
#ifndef WT_SIM_VECTOR_H
#define WT_SIM_VECTOR_H

#include <math.h>
#include <sys/param.h>

#include "tools/sim/isa/opcode.h"

typedef struct {
    const uint32_t *low, *high;
} sim_source;

typedef struct sim_vector_work {
    _Alignas(64) sim_row low;
    sim_row high, flag; // with `low`, the results
    sim_source sources[3];
    const sim_wave *wave;
    const sim_instruction *instruction;
} sim_vector_work;

sim_executor sim_execute_vector, sim_execute_packed;
const char *sim_prepare_vector(sim_instruction *instruction, co_processor processor);

// Writes the lanes of `mask`.
void sim_write_row(uint32_t *row, const uint32_t *values, uint64_t mask);

#define GET_none(source) 0
#define GET_u16(source) ((source).low[lane] & 0xffff)
#define GET_i16(source) ((int16_t)(source).low[lane])
#define GET_f16(source) sim_half((source).low[lane])
#define GET_u32(source) (source).low[lane]
#define GET_i32(source) ((int32_t)(source).low[lane])
#define GET_f32(source) sim_float((source).low[lane])
#define GET_u64(source) ((source).low[lane] | (uint64_t)(source).high[lane] << 32)
#define GET_i64(source) ((int64_t)GET_u64(source))
#define GET_f64(source) sim_double(GET_u64(source))
#define GET_mask(source) (source).low[lane]

static inline void sim_put_wide(sim_vector_work *work, unsigned lane, uint64_t value) {
    work->low[lane] = (uint32_t)value;
    work->high[lane] = (uint32_t)(value >> 32);
}

#define PUT_u16(value) work->low[lane] = (uint16_t)(value)
#define PUT_i16(value) PUT_u16(value)
#define PUT_f16(value) work->low[lane] = sim_encode(SIM_HALF, value, SATURATING_MODE)
#define PUT_u32(value) work->low[lane] = (uint32_t)(value)
#define PUT_i32(value) PUT_u32(value)
#define PUT_f32(value) work->low[lane] = sim_float_bits((float)(value))
#define PUT_u64(value) sim_put_wide(work, lane, (uint64_t)(value))
#define PUT_i64(value) PUT_u64(value)
#define PUT_f64(value) sim_put_wide(work, lane, sim_double_bits(value))
#define PUT_mask(value) work->flag[lane] = (value)

// What an expression can use beside its sources `a`, `b` and `c`, and `lane`.
#define FLAG work->flag[lane]
#define MODIFIER(name) ((uint32_t)work->instruction->modifiers[SIM_MOD_##name])
#define SATURATING_MODE ((work->wave->mode & SIM_MODE_SATURATES) != 0)
#define PROCESSOR sim_processor(work->wave)

// Defines the function `name`, for SIM_OPCODE's `compute`.
#define LANES(name, D, A, B, C, expression)                                                        \
    static inline void name##_lanes(sim_vector_work *restrict work, sim_source first,              \
                                    sim_source second, sim_source third) {                         \
        (void)first, (void)second, (void)third;                                                    \
        for (unsigned lane = 0; lane < SIM_LANES; lane++) {                                        \
            __attribute__((unused)) sim_##A a = GET_##A(first);                                    \
            __attribute__((unused)) sim_##B b = GET_##B(second);                                   \
            __attribute__((unused)) sim_##C c = GET_##C(third);                                    \
            PUT_##D((expression));                                                                 \
        }                                                                                          \
    }                                                                                              \
    static void name(sim_vector_work *work) {                                                      \
        name##_lanes(work, work->sources[0], work->sources[1], work->sources[2]);                  \
    }

// An instruction that shares the arithmetic of another.
#define VECTOR_AS(name, function, executor, D, A, B, C, opcode_flags, opcode_traits)               \
    SIM_OPCODE(name, .execute = (executor), .prepare = sim_prepare_vector, .compute = (function),  \
               .unit = SIM_UNIT_VALU, .result = SIM_##D, .sources = {SIM_##A, SIM_##B, SIM_##C},   \
               .result_count = 1 + (((opcode_flags) & WRITES_FLAG) != 0), .flags = (opcode_flags), \
               .traits = (opcode_traits))

#define VECTOR_WITH(name, D, A, B, C, opcode_flags, expression)                                    \
    LANES(name, D, A, B, C, expression)                                                            \
    VECTOR_AS(name, name, sim_execute_vector, D, A, B, C, opcode_flags, 0)

#define VECTOR(name, D, A, B, C, expression) VECTOR_WITH(name, D, A, B, C, 0, expression)

// Shorter forms, for when all operands have one type.
#define UNARY(name, T, expression) VECTOR(name, T, T, none, none, expression)
#define BINARY(name, T, expression) VECTOR(name, T, T, T, none, expression)
#define TERNARY(name, T, expression) VECTOR(name, T, T, T, T, expression)

// Applies the arithmetic of the instruction `function` to both halves.
#define PACKED(name, function, T, C, opcode_flags)                                                 \
    VECTOR_AS(name, function, sim_execute_packed, T, T, T, C, opcode_flags, SIM_PACKED)

static inline int64_t sim_clamp(int64_t value, int64_t lowest, int64_t highest) {
    return value < lowest ? lowest : value > highest ? highest : value;
}

#endif
