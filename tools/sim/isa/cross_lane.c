// Instructions that move data between lanes or registers.
#include "tools/sim/isa/vector.h"

#define CROSS_LANE(name, function, opcode_unit, results, opcode_flags, opcode_detail)              \
    SIM_OPCODE(name, .execute = (function), .unit = (opcode_unit), .result_count = (results),      \
               .flags = (opcode_flags), .traits = SIM_CROSS_LANE, .detail = (opcode_detail))

static void read_first_lane(sim_wave *wave, const sim_instruction *instruction) {
    uint64_t lane = sim_exec(wave) ? (uint64_t)sim_lowest_bit(sim_exec(wave)) : 0;
    sim_set_scalar(wave, &instruction->operands[0],
                   sim_lane(wave, &instruction->operands[1], lane));
}

static void read_lane(sim_wave *wave, const sim_instruction *instruction) {
    const sim_operand *operands = instruction->operands;
    uint64_t lane = sim_lane(wave, &operands[2], 0) % SIM_LANES;
    sim_set_scalar(wave, &operands[0], sim_lane(wave, &operands[1], lane));
}

static void write_lane(sim_wave *wave, const sim_instruction *instruction) {
    const sim_operand *operands = instruction->operands;
    uint64_t lane = sim_lane(wave, &operands[2], 0) % SIM_LANES;
    sim_set_lane(wave, &operands[0], lane, sim_lane(wave, &operands[1], lane));
}

CROSS_LANE(v_readfirstlane_b32, read_first_lane, SIM_UNIT_VALU, 1, 0, 0);
CROSS_LANE(v_readlane_b32, read_lane, SIM_UNIT_VALU, 1, 0, 0);
CROSS_LANE(v_writelane_b32, write_lane, SIM_UNIT_VALU, 1, 0, 0);

// Lanes of the first register that have the bit `distance` trade with the lanes of the second
// that lack it. With no distance, each lane trades its own two values.
static void swap(sim_wave *wave, const sim_instruction *instruction) {
    uint32_t *first = sim_operand_row(wave, &instruction->operands[0], 0);
    uint32_t *second = sim_operand_row(wave, &instruction->operands[1], 0);
    uint32_t distance = instruction->opcode->detail;
    sim_row new_first, new_second;
    for (unsigned lane = 0; lane < SIM_LANES; lane++) {
        new_first[lane] = (lane & distance) == distance ? second[lane ^ distance] : first[lane];
        new_second[lane] = (lane & distance) == 0 ? first[lane ^ distance] : second[lane];
    }
    sim_write_row(first, new_first, sim_exec(wave));
    sim_write_row(second, new_second, sim_exec(wave));
}

CROSS_LANE(v_swap_b32, swap, SIM_UNIT_VALU, 2, READS_RESULTS, 0);
CROSS_LANE(v_permlane16_swap_b32, swap, SIM_UNIT_VALU, 2, READS_RESULTS, 16);
CROSS_LANE(v_permlane32_swap_b32, swap, SIM_UNIT_VALU, 2, READS_RESULTS, 32);

static void move_pair(sim_wave *wave, const sim_instruction *instruction) {
    const sim_operand *operands = instruction->operands;
    int halves = instruction->modifiers[SIM_MOD_OP_SEL];
    SIM_FOR_LANES(lane, sim_exec(wave)) {
        uint32_t low = (uint32_t)(sim_lane(wave, &operands[1], lane) >> 32 * (halves & 1));
        uint64_t high = sim_lane(wave, &operands[2], lane) >> 32 * (halves >> 1 & 1);
        sim_set_lane(wave, &operands[0], lane, low | high << 32);
    }
}

SIM_OPCODE(v_pk_mov_b32, .execute = move_pair, .unit = SIM_UNIT_VALU, .result_count = 1,
           .traits = SIM_PACKED);

enum { PULLS, PUSHES, SWIZZLES };

static uint64_t partner(sim_wave *wave, const sim_instruction *instruction, uint64_t lane) {
    uint64_t offset = (uint64_t)instruction->modifiers[SIM_MOD_OFFSET];
    if (instruction->opcode->detail != SWIZZLES)
        return (sim_lane(wave, &instruction->operands[1], lane) + offset) / 4 % SIM_LANES;
    if (offset & 0x8000)
        return (lane & ~3ULL) | (offset >> 2 * (lane & 3) & 3);
    return (lane & 32) | ((((lane & offset) | offset >> 5) ^ offset >> 10) & 31);
}

// These use the LDS crossbar but not its memory. A lane that is not active supplies 0.
static void permute(sim_wave *wave, const sim_instruction *instruction) {
    const uint32_t *data =
        sim_operand_row(wave, &instruction->operands[instruction->operand_count - 1], 0);
    uint64_t exec = sim_exec(wave);
    sim_row result = {0};
    SIM_FOR_LANES(lane, exec) {
        uint64_t other = partner(wave, instruction, lane);
        if (instruction->opcode->detail == PUSHES)
            result[other] = data[lane];
        else if (exec >> other & 1)
            result[lane] = data[other];
    }
    sim_write_row(sim_operand_row(wave, &instruction->operands[0], 0), result, exec);
}

CROSS_LANE(ds_bpermute_b32, permute, SIM_UNIT_LDS, 1, 0, PULLS);
CROSS_LANE(ds_permute_b32, permute, SIM_UNIT_LDS, 1, 0, PUSHES);
CROSS_LANE(ds_swizzle_b32, permute, SIM_UNIT_LDS, 1, 0, SWIZZLES);
