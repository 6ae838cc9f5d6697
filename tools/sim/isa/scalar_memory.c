// Scalar loads, stores and atomics. Their operands are the data, a base and an offset.
#include "tools/sim/isa/transfer.h"

enum { IN_BUFFER = 1 << TRANSFER_FAMILY_SHIFT };

static void move(sim_wave *wave, const sim_instruction *instruction, uint8_t *bytes,
                 uint32_t length) {
    sim_registers registers = instruction->operands[0].registers;
    uint32_t *data = &wave->scalar[registers.first];
    bool changed = false;
    if (sim_is_atomic(instruction)) {
        uint64_t value = 0, expected = 0;
        memcpy(&value, data, length);
        memcpy(&expected, data + registers.count - length / 4, length);
        value = sim_update_one(instruction->opcode->detail, bytes, value, expected, &changed);
        if (instruction->result_count)
            memcpy(data, &value, length);
    } else if (instruction->traits & SIM_STORES) {
        changed = memcmp(bytes, data, length) != 0;
        memcpy(bytes, data, length);
    } else {
        memcpy(data, bytes, length);
    }
    wave->changed_lanes = changed;
}

static void execute(sim_wave *wave, const sim_instruction *instruction) {
    const sim_operand *operands = instruction->operands;
    uint32_t detail = instruction->opcode->detail, size = detail & TRANSFER_BYTES, length = size;
    uint64_t base = sim_scalar(wave, &operands[1]);
    uint64_t offset =
        sim_scalar(wave, &operands[2]) + (uint64_t)instruction->modifiers[SIM_MOD_OFFSET];
    if (detail & IN_BUFFER) {
        uint64_t stride = base >> 48 & 0x3fff;
        uint64_t limit = wave->scalar[operands[1].registers.first + 2] * (stride ? stride : 1);
        base &= sim_low_bits(48);
        if (offset + size > limit)
            length = offset < limit ? (uint32_t)(limit - offset) & ~3U : 0;
        if (!wave->only_locates)
            memset(&wave->scalar[operands[0].registers.first + length / 4], 0, size - length);
    }
    if (!length)
        return;
    // The hardware ignores an address's two lowest bits.
    uint64_t address = (base + offset) & ~(uint64_t)(sim_is_atomic(instruction) ? size - 1 : 3);
    sim_global_access *access = &wave->access.global;
    access->lanes = 1;
    access->bytes = size;
    access->address[0] = address;
    access->length[0] = (uint8_t)length;
    uint8_t *bytes = sim_global_bytes(wave, instruction, 0, address, length);
    if (bytes && !wave->only_locates)
        move(wave, instruction, bytes, length);
}

static const char *prepare(sim_instruction *instruction, co_processor processor) {
    (void)processor;
    instruction->data_operands = 1;
    if (sim_is_atomic(instruction) || sim_has(instruction, SIM_MOD_SC0))
        instruction->traits |= SIM_COHERENT;
    if (sim_is_atomic(instruction))
        instruction->result_count = sim_has(instruction, SIM_MOD_SC0);
    return NULL;
}

#define MEMORY(name, opcode_traits, opcode_flags, opcode_detail)                                   \
    SIM_OPCODE(name, .execute = execute, .prepare = prepare, .unit = SIM_UNIT_SMEM,                \
               .traits = (opcode_traits), .result_count = (opcode_traits) == SIM_LOADS,            \
               .flags = (opcode_flags), .detail = (opcode_detail))

#define LOAD(suffix, bytes)                                                                        \
    MEMORY(s_load_##suffix, SIM_LOADS, 0, bytes);                                                  \
    MEMORY(s_buffer_load_##suffix, SIM_LOADS, 0, (bytes) | IN_BUFFER)

#define ATOMIC(suffix, operation)                                                                  \
    MEMORY(s_atomic_##suffix, SIM_LOADS | SIM_STORES, READS_RESULTS, ATOMIC_DETAIL(operation, 4)); \
    MEMORY(s_atomic_##suffix##_x2, SIM_LOADS | SIM_STORES, READS_RESULTS,                          \
           ATOMIC_DETAIL(operation, 8))

LOAD(dword, 4);
LOAD(dwordx2, 8);
LOAD(dwordx4, 16);
LOAD(dwordx8, 32);
LOAD(dwordx16, 64);
MEMORY(s_store_dword, SIM_STORES, 0, 4);
MEMORY(s_store_dwordx2, SIM_STORES, 0, 8);
MEMORY(s_store_dwordx4, SIM_STORES, 0, 16);
ATOMIC(swap, SWAP);
ATOMIC(cmpswap, COMPARE_SWAP);
ATOMIC(add, ADD);
ATOMIC(sub, SUB);
ATOMIC(and, AND);
ATOMIC(or, OR);
ATOMIC(xor, XOR);
ATOMIC(inc, INC);
ATOMIC(dec, DEC);
SIM_OPCODE(s_dcache_inv, .execute = sim_do_nothing, .unit = SIM_UNIT_SMEM);
SIM_OPCODE(s_dcache_inv_vol, .execute = sim_do_nothing, .unit = SIM_UNIT_SMEM);
SIM_OPCODE(s_dcache_wb, .execute = sim_do_nothing, .unit = SIM_UNIT_SMEM);
