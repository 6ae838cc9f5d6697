// A decoded instruction: what the executor, the checks and the timing model know of it.
#ifndef WT_SIM_INSTRUCTION_H
#define WT_SIM_INSTRUCTION_H

#include "tools/codeobject/mfma.h"

#define SIM_COUNT(array) (sizeof(array) / sizeof *(array))

enum { SIM_LANES = 64, SIM_MAX_WAVES = 16 };

// All registers share one numbering. The scalar ones keep their hardware numbers.
enum {
    SIM_FLAT_SCRATCH = 102,
    SIM_VCC = 106,
    SIM_M0 = 124,
    SIM_EXEC = 126,
    SIM_SCC = 128,
    SIM_VGPR0 = 256,
    SIM_AGPR0 = 512,
    SIM_REGISTER_COUNT = 768,
};

typedef struct {
    uint16_t first, count;
} sim_registers;

typedef enum {
    SIM_UNIT_SALU,
    SIM_UNIT_SMEM,
    SIM_UNIT_VALU,
    SIM_UNIT_MFMA,
    SIM_UNIT_VMEM, // buffer, global, flat and scratch, and cache maintenance
    SIM_UNIT_LDS,  // every ds_ instruction, permutes included
    SIM_UNIT_BRANCH,
    SIM_UNIT_WAIT,     // s_waitcnt
    SIM_UNIT_BARRIER,  // s_barrier
    SIM_UNIT_NOP,      // s_nop; `immediate` is its operand
    SIM_UNIT_SLEEP,    // s_sleep; likewise
    SIM_UNIT_PRIORITY, // s_setprio; likewise
    SIM_UNIT_END,      // s_endpgm
} sim_unit;

// Traits of an instruction.
enum {
    SIM_LOADS = 1 << 0,  // reads memory or LDS; an atomic both loads and stores
    SIM_STORES = 1 << 1, // writes it
    SIM_TO_LDS = 1 << 2, // a direct-to-LDS load
    SIM_TRANSCENDENTAL = 1 << 3,
    SIM_DOUBLE = 1 << 4,     // a VALU instruction with 64-bit operands
    SIM_PACKED = 1 << 5,     // v_pk_*
    SIM_PACKED_F32 = 1 << 6, // v_pk_*_f32
    SIM_CROSS_LANE = 1 << 7, // may use lanes that are not active
    SIM_WRITES_BACK_L2 = 1 << 8,
    SIM_INVALIDATES_L1 = 1 << 9,
    SIM_COHERENT = 1 << 10, // an atomic, or an access whose cache scope is the device or wider
    SIM_FLAT = 1 << 11,     // its address decides between global memory, LDS and scratch
};

typedef enum { SIM_OPERAND_NONE, SIM_OPERAND_REGISTER, SIM_OPERAND_CONSTANT } sim_operand_kind;

typedef struct {
    sim_operand_kind kind; // NONE also stands for "off"
    sim_registers registers;
    bool negate, absolute, sign_extend;
    uint64_t bits; // a constant, encoded in the type that the instruction gives the operand
} sim_operand;

// Lists such as op_sel:[0,1] are held as bits, with the first entry lowest; flags as 1.
typedef enum {
    SIM_MOD_OFFSET,
    SIM_MOD_OFFSET0,
    SIM_MOD_OFFSET1,
    SIM_MOD_OFFEN,
    SIM_MOD_IDXEN,
    SIM_MOD_LDS,
    SIM_MOD_SC0, // glc before gfx942
    SIM_MOD_SC1,
    SIM_MOD_NT, // slc before gfx942
    SIM_MOD_CLAMP,
    SIM_MOD_MUL,
    SIM_MOD_DIV,
    SIM_MOD_OP_SEL,
    SIM_MOD_OP_SEL_HI,
    SIM_MOD_NEG_LO,
    SIM_MOD_NEG_HI,
    SIM_MOD_BITOP3,
    SIM_MOD_DST_SEL,
    SIM_MOD_DST_UNUSED,
    SIM_MOD_SRC0_SEL,
    SIM_MOD_SRC1_SEL,
    SIM_MOD_DPP, // the hardware's dpp_ctrl code
    SIM_MOD_ROW_MASK,
    SIM_MOD_BANK_MASK,
    SIM_MOD_BOUND_CTRL,
    SIM_MOD_CBSZ,
    SIM_MOD_ABID,
    SIM_MOD_BLGP,
    SIM_MOD_VMCNT,
    SIM_MOD_LGKMCNT,
    SIM_MOD_EXPCNT,
    SIM_MOD_COUNT
} sim_modifier;

// The counters' largest values. Waiting for one of these waits for nothing.
enum { SIM_MAX_VMCNT = 63, SIM_MAX_LGKMCNT = 15 };

enum { SIM_MAX_OPERANDS = 6, SIM_MAX_READS = 9, SIM_MAX_WRITES = 4 };

typedef struct sim_instruction {
    const co_instruction *text;
    const struct sim_opcode *opcode;
    const char *problem; // why it cannot be executed, or NULL
    sim_unit unit;
    uint32_t traits;
    sim_operand operands[SIM_MAX_OPERANDS]; // as printed: results first
    uint8_t operand_count, result_count;
    uint8_t read_count, write_count;
    sim_registers reads[SIM_MAX_READS], writes[SIM_MAX_WRITES]; // implicit ones included
    uint32_t given; // a bit for each modifier that the text has
    int32_t modifiers[SIM_MOD_COUNT];
    uint8_t vmcnt, lgkmcnt; // what an s_waitcnt waits for
    uint32_t immediate;     // a first operand that is a constant
    uint8_t data_operands;  // of a load, store or atomic: a bit for each that is no address
    co_mfma mfma;           // for SIM_UNIT_MFMA
    const struct sim_instruction *target; // of a branch
} sim_instruction;

static inline bool sim_has(const sim_instruction *instruction, sim_modifier modifier) {
    return instruction->given >> modifier & 1;
}

#endif
