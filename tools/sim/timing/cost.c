#include "tools/sim/timing/cost.h"

#include <sys/param.h>

#include "tools/sim/banks.h"

enum { SLOT = 4, ADDRESS_BYTES = 4, SLEEP_CYCLES = 64 };

static const struct {
    uint8_t closed_cycles; // of an MFMA
    uint8_t transcendental_cycles, double_cycles;
    uint8_t lds_port_bytes; // per cycle and direction, for a pair of SIMDs
    uint8_t line_bytes;
} rules[CO_PROCESSOR_COUNT] = {
    [CO_GFX908] = {8, 16, 8, 64, 64},
    [CO_GFX90A] = {4, 16, 4, 64, 64},
    [CO_GFX942] = {4, 16, 4, 64, 128},
    [CO_GFX950] = {8, 8, 4, 128, 128},
};

uint32_t timing_line_bytes(co_processor processor) {
    return rules[processor].line_bytes;
}

static uint8_t closed_cycles(co_processor processor, const co_mfma *mfma) {
    bool uses_valu =
        mfma->input == CO_INPUT_F64 || (mfma->input == CO_INPUT_F32 && processor >= CO_GFX942);
    return uses_valu ? (uint8_t)mfma->cycles : rules[processor].closed_cycles;
}

static uint16_t valu_cycles(co_processor processor, const sim_instruction *instruction) {
    if (instruction->traits & SIM_TRANSCENDENTAL)
        return rules[processor].transcendental_cycles;
    return instruction->traits & SIM_DOUBLE ? rules[processor].double_cycles : SLOT;
}

timing_op timing_cost(co_processor processor, const sim_instruction *instruction) {
    timing_op op = {.unit = (uint8_t)instruction->unit, .cycles = SLOT};
    op.flags = (instruction->traits & SIM_LOADS ? TIMING_LOADS : 0) |
               (instruction->traits & SIM_STORES ? TIMING_STORES : 0);
    switch (instruction->unit) {
    case SIM_UNIT_VALU:
        op.cycles = valu_cycles(processor, instruction);
        if (instruction->traits & SIM_PACKED_F32 && processor >= CO_GFX942)
            op.flags |= TIMING_EXCLUSIVE;
        break;
    case SIM_UNIT_MFMA:
        op.cycles = (uint16_t)instruction->mfma.cycles;
        op.mfma.closed_cycles = closed_cycles(processor, &instruction->mfma);
        op.mfma.full_rate_cycles = (uint8_t)instruction->mfma.full_rate_cycles;
        op.mfma.input = (uint8_t)instruction->mfma.input;
        op.mfma.is_wide = instruction->mfma.m > 16;
        break;
    case SIM_UNIT_LDS: // as for a permute, which has no access
        op.cycles = 2 * ADDRESS_BYTES * SIM_LANES / rules[processor].lds_port_bytes;
        op.lds.return_cycles = op.lds.bank_cycles = op.cycles / 2;
        // Traces of gfx942 show a wave's MFMAs hiding none of its stores' cycles.
        if (instruction->traits & SIM_STORES && processor <= CO_GFX942)
            op.flags |= TIMING_EXCLUSIVE;
        break;
    case SIM_UNIT_WAIT:
        op.wait.vmcnt = instruction->vmcnt;
        op.wait.lgkmcnt = instruction->lgkmcnt;
        break;
    case SIM_UNIT_NOP:
        op.cycles = SLOT * (instruction->immediate % 16 + 1);
        break;
    case SIM_UNIT_SLEEP:
        op.cycles = SLOT + SLEEP_CYCLES * (instruction->immediate % 128);
        break;
    case SIM_UNIT_PRIORITY:
        op.priority = instruction->immediate % 4;
        break;
    default:
        break;
    }
    return op;
}

void timing_add_lds_cost(co_processor processor, const sim_access *access, timing_op *op) {
    uint32_t banks = 0, conflicts = 0, bytes = 0;
    for (unsigned i = 0; i < access->lds_count; i++) {
        sim_bank_cycles counted = sim_count_bank_cycles(processor, &access->lds[i]);
        banks += counted.cycles;
        conflicts += counted.conflict_cycles;
        bytes += MAX(access->lds[i].bytes, 4);
    }
    if (op->unit == SIM_UNIT_VMEM) {
        op->memory.bank_cycles = (uint8_t)banks;
    } else if (access->lds_count) {
        uint32_t port = rules[processor].lds_port_bytes;
        op->cycles = (ADDRESS_BYTES + (op->flags & TIMING_STORES ? bytes : 0)) * SIM_LANES / port;
        op->lds.return_cycles = op->flags & TIMING_LOADS ? bytes * SIM_LANES / port : 0;
        op->lds.bank_cycles = (uint16_t)banks;
        op->lds.conflict_cycles = (uint16_t)conflicts;
    }
}

// Neighbouring lanes mostly share a value, so the search runs from the end.
static bool add_once(uint64_t *list, unsigned *count, uint64_t value) {
    for (unsigned i = *count; i--;)
        if (list[i] == value)
            return false;
    list[(*count)++] = value;
    return true;
}

void timing_add_global_cost(co_processor processor, const sim_global_access *access, timing_op *op,
                            uint64_t lines[SIM_LANES]) {
    uint64_t sectors[SIM_LANES];
    unsigned sector_count = 0, line_count = 0;
    unsigned line_shift = (unsigned)__builtin_ctz(rules[processor].line_bytes);
    SIM_FOR_LANES(lane, access->lanes) {
        if (add_once(sectors, &sector_count, access->address[lane] / TIMING_SECTOR_BYTES))
            add_once(lines, &line_count, access->address[lane] >> line_shift);
    }
    // The L1 takes 16 lanes a cycle of up to a dword, else 4, and moves one sector a cycle.
    op->cycles = (uint16_t)MAX(access->bytes <= 4 ? 4U : 16U, sector_count);
    op->memory.sectors = (uint8_t)sector_count;
    op->memory.line_count = (uint8_t)line_count;
}
