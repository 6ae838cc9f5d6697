// What an instruction does. Each file in this folder defines a family of them, one to a line.
#ifndef WT_SIM_OPCODE_H
#define WT_SIM_OPCODE_H

#include "tools/sim/fault.h"
#include "tools/sim/isa/floats.h"

// An operand's type decides how constants are encoded and what modifiers do to it.
typedef enum {
    SIM_none,
    SIM_u16,
    SIM_i16,
    SIM_f16,
    SIM_u32,
    SIM_i32,
    SIM_f32,
    SIM_u64,
    SIM_i64,
    SIM_f64,
    SIM_mask, // a bit for each lane, in a pair of scalar registers
} sim_type;

// The C type in which an instruction's expression sees each of them.
typedef int sim_none;
typedef uint32_t sim_u16, sim_u32;
typedef int32_t sim_i16, sim_i32;
typedef float sim_f16, sim_f32;
typedef uint64_t sim_u64;
typedef int64_t sim_i64;
typedef double sim_f64;
typedef uint32_t sim_mask;

// What the printed operands do not show.
enum {
    READS_SCC = 1 << 0,
    WRITES_SCC = 1 << 1,
    READS_VCC = 1 << 2,
    READS_M0 = 1 << 3,
    READS_EXEC = 1 << 4, // every vector instruction does, without saying so
    WRITES_EXEC = 1 << 5,
    WRITES_M0 = 1 << 6,
    READS_RESULTS = 1 << 7,
    ACCUMULATES = 1 << 8,  // the result is also the last source
    WRITES_FLAG = 1 << 9,  // a second result has a bit for each lane
    KEEPS_HALF = 1 << 10,  // a 16-bit result leaves the register's other half alone
    FLUSHES = 1 << 11,     // f32 subnormals count as zero in any mode
    SATURATES = 1 << 12,   // an integer expression that honours `clamp`
    USES_OP_SEL = 1 << 13, // an expression that gives op_sel its own meaning
};

struct sim_vector_work;
typedef void sim_executor(sim_wave *wave, const sim_instruction *instruction);

typedef struct sim_opcode {
    const char *name; // without _e32, _e64, _sdwa or _dpp
    sim_executor *execute;
    sim_unit unit;
    uint32_t traits, flags;
    uint8_t result_count;
    sim_type result, sources[3];
    void (*compute)(struct sim_vector_work *work); // a VALU instruction's arithmetic
    uint32_t detail;                               // means what `execute` wants it to

    // Optional. Completes the decoded instruction, or returns why it cannot be executed.
    const char *(*prepare)(sim_instruction *instruction, co_processor processor);
} sim_opcode;

// The linker gathers the opcodes of all files into one array.
#define SIM_OPCODE(mnemonic, ...)                                                                  \
    static const sim_opcode mnemonic##_opcode = {.name = #mnemonic, __VA_ARGS__};                  \
    static const sim_opcode *const mnemonic##_entry                                                \
        __attribute__((used, section("sim_opcodes"))) = &mnemonic##_opcode

sim_executor sim_do_nothing;

static inline uint64_t sim_low_bits(uint64_t count) {
    return count >= 64 ? UINT64_MAX : (1ULL << count) - 1;
}

// `width` is 0 to 64.
static inline int64_t sim_sign_extend(uint64_t value, uint64_t width) {
    return width ? (int64_t)(value << (64 - width)) >> (64 - width) : 0;
}

static inline uint32_t sim_reverse_bits(uint32_t value) {
    uint32_t reversed = 0;
    for (int bit = 0; bit < 32; bit++)
        reversed |= (value >> bit & 1) << (31 - bit);
    return reversed;
}

// These give -1 if no bit is set.
static inline int sim_lowest_bit(uint64_t value) {
    return value ? __builtin_ctzll(value) : -1;
}

static inline int sim_leading_zeros(uint64_t value, int width) {
    return value ? __builtin_clzll(value) - (64 - width) : -1;
}

#endif
