// LDS reads, writes and atomics. Their operands are any result, the address and any data.
#include "tools/sim/isa/transfer.h"

enum {
    TWO_ADDRESSES = 1 << TRANSFER_FAMILY_SHIFT,
    STRIDE_64 = 2 << TRANSFER_FAMILY_SHIFT,
    BY_LANE = 4 << TRANSFER_FAMILY_SHIFT, // _addtid: M0 and the lane give the address
};

// False if there is nothing more to do.
static bool locate(sim_wave *wave, const sim_instruction *instruction, unsigned part,
                   sim_places *places) {
    uint32_t detail = instruction->opcode->detail, size = detail & TRANSFER_BYTES;
    uint32_t offset = (uint32_t)instruction->modifiers[SIM_MOD_OFFSET];
    if (detail & TWO_ADDRESSES)
        offset = (uint32_t)instruction->modifiers[SIM_MOD_OFFSET0 + part] * size *
                 (detail & STRIDE_64 ? 64 : 1);
    sim_lds_access *access = &wave->access.lds[wave->access.lds_count++];
    access->lanes = places->lanes = sim_exec(wave);
    access->bytes = size;
    access->writes = instruction->traits & SIM_STORES;
    if (detail & BY_LANE) {
        for (uint32_t lane = 0; lane < SIM_LANES; lane++)
            access->address[lane] = (wave->scalar[SIM_M0] & 0xffff) + offset + 4 * lane;
    } else {
        const uint32_t *row =
            sim_operand_row(wave, &instruction->operands[instruction->result_count], 0);
        for (unsigned lane = 0; lane < SIM_LANES; lane++)
            access->address[lane] = row[lane] + offset;
    }
    if (wave->only_locates)
        return false;
    SIM_FOR_LANES(lane, access->lanes) {
        if (!(places->bytes[lane] = sim_lds_bytes(wave, lane, access->address[lane], size)))
            return false;
    }
    return true;
}

static void read_or_write(sim_wave *wave, const sim_instruction *instruction) {
    uint32_t detail = instruction->opcode->detail;
    unsigned parts = detail & TWO_ADDRESSES ? 2 : 1, words = (detail & TRANSFER_BYTES) / 4;
    sim_places places[2];
    bool is_located = true;
    for (unsigned part = 0; part < parts; part++)
        is_located &= locate(wave, instruction, part, &places[part]);
    if (!is_located)
        return;
    const sim_operand *data = &instruction->operands[instruction->operand_count - parts];
    for (unsigned part = 0; part < parts; part++) {
        if (instruction->result_count)
            sim_load(wave, detail, instruction->operands[0].registers.first + part * words,
                     &places[part]);
        else
            wave->changed_lanes |=
                sim_store(wave, detail, data[part].registers.first, &places[part]);
    }
}

static const char *prepare(sim_instruction *instruction, co_processor processor) {
    (void)processor;
    unsigned address = instruction->opcode->detail & BY_LANE ? 0 : 1U << instruction->result_count;
    instruction->data_operands = (uint8_t)(sim_low_bits(instruction->operand_count) & ~address);
    return NULL;
}

#define LDS(name, function, opcode_traits, results, opcode_detail)                                 \
    SIM_OPCODE(name, .execute = (function), .prepare = prepare, .unit = SIM_UNIT_LDS,              \
               .traits = (opcode_traits), .result_count = (results), .detail = (opcode_detail),    \
               .flags = (opcode_detail) & BY_LANE ? READS_M0 : 0)

#define READ(suffix, detail) LDS(ds_read##suffix, read_or_write, SIM_LOADS, 1, detail)
#define WRITE(suffix, detail) LDS(ds_write##suffix, read_or_write, SIM_STORES, 0, detail)

#define READ_PART(suffix, detail)                                                                  \
    READ(suffix, detail);                                                                          \
    READ(suffix##_d16, (detail) | TRANSFER_LOW_HALF);                                              \
    READ(suffix##_d16_hi, (detail) | TRANSFER_HIGH_HALF)

#define BOTH(suffix, detail)                                                                       \
    READ(suffix, detail);                                                                          \
    WRITE(suffix, detail)

READ_PART(_u8, 1);
READ_PART(_i8, 1 | TRANSFER_SIGNED);
READ_PART(_u16, 2);
READ(_i16, 2 | TRANSFER_SIGNED);
WRITE(_b8, 1);
WRITE(_b8_d16_hi, 1 | TRANSFER_HIGH_HALF);
WRITE(_b16, 2);
WRITE(_b16_d16_hi, 2 | TRANSFER_HIGH_HALF);
BOTH(_b32, 4);
BOTH(_b64, 8);
BOTH(_b96, 12);
BOTH(_b128, 16);
BOTH(2_b32, 4 | TWO_ADDRESSES);
BOTH(2_b64, 8 | TWO_ADDRESSES);
BOTH(2st64_b32, 4 | TWO_ADDRESSES | STRIDE_64);
BOTH(2st64_b64, 8 | TWO_ADDRESSES | STRIDE_64);
BOTH(_addtid_b32, 4 | BY_LANE);

// Each 16 lanes read a matrix of 16 columns, row after row, and lane t receives column t.
static void read_transposed(sim_wave *wave, const sim_instruction *instruction, unsigned bits) {
    enum { COLUMNS = 16, LANE_BITS = 64 };
    sim_places places;
    if (sim_exec(wave) != UINT64_MAX) {
        if (sim_exec(wave) && !wave->only_locates)
            sim_fail(wave, "a transposing LDS read needs all 64 lanes to be active");
        return;
    }
    if (!locate(wave, instruction, 0, &places))
        return;
    uint64_t read[SIM_LANES];
    for (unsigned lane = 0; lane < SIM_LANES; lane++) {
        if (wave->access.lds[0].address[lane] % sizeof *read) {
            sim_fail(wave, "misaligned: lane %u's transposing LDS read needs a multiple of 8",
                     lane);
            return;
        }
        memcpy(&read[lane], places.bytes[lane], sizeof *read);
    }
    for (unsigned lane = 0; lane < SIM_LANES; lane++) {
        uint64_t column = 0;
        for (unsigned row = 0; row < LANE_BITS / bits; row++) {
            unsigned bit = (row * COLUMNS + lane % COLUMNS) * bits;
            uint64_t from = read[lane / COLUMNS * COLUMNS + bit / LANE_BITS];
            column |= (from >> bit % LANE_BITS & sim_low_bits(bits)) << row * bits;
        }
        sim_set_lane(wave, &instruction->operands[0], lane, column);
    }
}

#define TRANSPOSING(bits)                                                                          \
    static void read_transposed_##bits(sim_wave *wave, const sim_instruction *instruction) {       \
        read_transposed(wave, instruction, bits);                                                  \
    }                                                                                              \
    LDS(ds_read_b64_tr_b##bits, read_transposed_##bits, SIM_LOADS | SIM_CROSS_LANE, 1, 8)

TRANSPOSING(4);
TRANSPOSING(8);
TRANSPOSING(16);

// ds_cmpst takes the expected value first, unlike the global atomics.
static void update(sim_wave *wave, const sim_instruction *instruction) {
    const sim_operand *operands = instruction->operands;
    sim_atomic_registers registers = {
        .result = instruction->result_count ? operands[0].registers.first : 0,
        .data = operands[instruction->operand_count - 1].registers.first,
        .expected = operands[instruction->result_count + 1].registers.first};
    sim_places places;
    if (locate(wave, instruction, 0, &places))
        wave->changed_lanes = sim_update(wave, instruction->opcode->detail, registers, &places);
}

#define RETURNING(name, type, operation, bytes)                                                    \
    LDS(ds_##name##_rtn_##type, update, SIM_LOADS | SIM_STORES, 1, ATOMIC_DETAIL(operation, bytes))

#define ATOMIC(name, type, operation, bytes)                                                       \
    LDS(ds_##name##_##type, update, SIM_LOADS | SIM_STORES, 0, ATOMIC_DETAIL(operation, bytes));   \
    RETURNING(name, type, operation, bytes)

#define ATOMICS(name, letter, operation)                                                           \
    ATOMIC(name, letter##32, operation, 4);                                                        \
    ATOMIC(name, letter##64, operation, 8)

ATOMICS(add, u, ADD);
ATOMICS(sub, u, SUB);
ATOMICS(rsub, u, RSUB);
ATOMICS(inc, u, INC);
ATOMICS(dec, u, DEC);
ATOMICS(min, i, SMIN);
ATOMICS(max, i, SMAX);
ATOMICS(min, u, UMIN);
ATOMICS(max, u, UMAX);
ATOMICS(and, b, AND);
ATOMICS(or, b, OR);
ATOMICS(xor, b, XOR);
ATOMICS(cmpst, b, COMPARE_SWAP);
ATOMICS(add, f, FADD);
ATOMICS(min, f, FMIN);
ATOMICS(max, f, FMAX);
ATOMIC(pk_add, f16, ADD_HALVES, 4);
ATOMIC(pk_add, bf16, ADD_BFLOATS, 4);
RETURNING(wrxchg, b32, SWAP, 4);
RETURNING(wrxchg, b64, SWAP, 8);
