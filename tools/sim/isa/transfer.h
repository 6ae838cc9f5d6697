// What loads, stores and atomics do to one lane's bytes, whichever memory holds them.
#ifndef WT_SIM_TRANSFER_H
#define WT_SIM_TRANSFER_H

#include "tools/sim/isa/opcode.h"

// A memory opcode's `detail` is its bytes per lane, with these flags and an atomic operation.
enum {
    TRANSFER_BYTES = 0xff,
    TRANSFER_SIGNED = 1 << 8,
    TRANSFER_LOW_HALF = 1 << 9,   // _d16
    TRANSFER_HIGH_HALF = 1 << 10, // _d16_hi
    TRANSFER_ATOMIC_SHIFT = 16,
    TRANSFER_FAMILY_SHIFT = 24, // the bits from here on are the instruction family's own
};

typedef enum {
    ATOMIC_SWAP,
    ATOMIC_COMPARE_SWAP,
    ATOMIC_ADD,
    ATOMIC_SUB,
    ATOMIC_RSUB,
    ATOMIC_SMIN,
    ATOMIC_UMIN,
    ATOMIC_SMAX,
    ATOMIC_UMAX,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_INC,
    ATOMIC_DEC,
    ATOMIC_FADD,
    ATOMIC_FMIN,
    ATOMIC_FMAX,
    ATOMIC_ADD_HALVES,
    ATOMIC_ADD_BFLOATS,
} sim_atomic;

#define ATOMIC_DETAIL(operation, bytes) ((bytes) | ATOMIC_##operation << TRANSFER_ATOMIC_SHIFT)

// Where each lane's bytes are on the host.
typedef struct {
    uint64_t lanes;
    uint8_t *bytes[SIM_LANES];
} sim_places;

// Into, or out of, the registers from `first` on. Those that write memory return the lanes that
// changed it.
void sim_load(sim_wave *wave, uint32_t detail, unsigned first, const sim_places *from);
uint64_t sim_store(sim_wave *wave, uint32_t detail, unsigned first, const sim_places *to);

// The first registers of an atomic's operands. `result` is 0 if it returns nothing.
typedef struct {
    unsigned result, data, expected;
} sim_atomic_registers;

uint64_t sim_update(sim_wave *wave, uint32_t detail, sim_atomic_registers registers,
                    const sim_places *places);

// One atomic on aligned bytes. Returns what they held, and sets `changed` if they now differ.
uint64_t sim_update_one(uint32_t detail, uint8_t *bytes, uint64_t data, uint64_t expected,
                        bool *changed);

// The host's bytes for a lane's access, or NULL after failing the wave.
uint8_t *sim_global_bytes(sim_wave *wave, const sim_instruction *instruction, uint64_t lane,
                          uint64_t address, uint32_t size);
void sim_fail_lds_address(sim_wave *wave, uint64_t lane, uint32_t address, uint32_t size);

static inline uint8_t *sim_lds_bytes(sim_wave *wave, uint64_t lane, uint32_t address,
                                     uint32_t size) {
    if (wave->only_locates)
        return wave->lds;
    if ((uint64_t)address + size <= wave->launch->lds_bytes)
        return wave->lds + address;
    sim_fail_lds_address(wave, lane, address, size);
    return NULL;
}

// The data of a store or an atomic to global memory.
static inline sim_registers sim_stored_registers(const sim_instruction *instruction) {
    return instruction->operands[31 - __builtin_clz(instruction->data_operands)].registers;
}

static inline bool sim_is_atomic(const sim_instruction *instruction) {
    return (instruction->traits & (SIM_LOADS | SIM_STORES)) == (SIM_LOADS | SIM_STORES);
}

#endif
