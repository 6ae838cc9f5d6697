#include "tools/sim/banks.h"

enum { MAX_BANKS = 64, MAX_PHASES = 8, BANK_BYTES = 4 };

// The lanes that LDS serves together. Only lanes of one phase can conflict.
typedef struct {
    uint32_t banks;
    uint64_t phases[MAX_PHASES];
} phase_plan;

#define BOTH_HALVES(lanes) (uint64_t)(lanes), (uint64_t)(lanes) << 32

static const phase_plan runs_of_32 = {32, {BOTH_HALVES(0xffffffff)}};
static const phase_plan runs_of_16 = {32, {BOTH_HALVES(0xffff), BOTH_HALVES(0xffff0000)}};
static const phase_plan runs_of_8 = {
    32, {BOTH_HALVES(0xff), BOTH_HALVES(0xff00), BOTH_HALVES(0xff0000), BOTH_HALVES(0xff000000)}};
static const phase_plan paired_quads = {32,
                                        {BOTH_HALVES(0x00f0000f), BOTH_HALVES(0x000f00f0),
                                         BOTH_HALVES(0xf0000f00), BOTH_HALVES(0x0f00f000)}};
static const phase_plan wide_whole_wave = {64, {UINT64_MAX}};
static const phase_plan wide_runs_of_32 = {64, {BOTH_HALVES(0xffffffff)}};
static const phase_plan wide_quads = {64, {BOTH_HALVES(0x0ff0f00f), BOTH_HALVES(0xf00f0ff0)}};

// By dwords per lane, from 1 to 4.
static const phase_plan *const writes[] = {&runs_of_32, &runs_of_16, &runs_of_8, &runs_of_8};
static const phase_plan *const reads[] = {&runs_of_32, &runs_of_16, &paired_quads, &paired_quads};
static const phase_plan *const gfx950_reads[] = {&wide_whole_wave, &wide_runs_of_32, &paired_quads,
                                                 &wide_quads};

// Aligned lanes cover whole groups of banks, so each lane's first dword stands for all of its own.
static uint32_t deepest_bank(const sim_lds_access *access, uint64_t lanes, uint32_t banks) {
    uint32_t words[MAX_BANKS][SIM_LANES];
    uint8_t depths[MAX_BANKS] = {0};
    uint32_t deepest = 1;
    SIM_FOR_LANES(lane, lanes) {
        uint32_t word = access->address[lane] / BANK_BYTES, bank = word & (banks - 1), i = 0;
        while (i < depths[bank] && words[bank][i] != word) // equal addresses are broadcast
            i++;
        if (i == depths[bank])
            words[bank][depths[bank]++] = word;
        if (depths[bank] > deepest)
            deepest = depths[bank];
    }
    return deepest;
}

static bool is_aligned(const sim_lds_access *access) {
    uint32_t bits = 0;
    SIM_FOR_LANES(lane, access->lanes) {
        bits |= access->address[lane];
    }
    return (bits & ((access->bytes == 12 ? 16 : access->bytes) - 1)) == 0;
}

sim_bank_cycles sim_count_bank_cycles(co_processor processor, const sim_lds_access *access) {
    const phase_plan *const *plans = access->writes           ? writes
                                     : processor == CO_GFX950 ? gfx950_reads
                                                              : reads;
    const phase_plan *plan = plans[(access->bytes - 1) / BANK_BYTES];
    bool aligned = is_aligned(access);
    sim_bank_cycles total = {0};
    for (unsigned i = 0; i < MAX_PHASES && plan->phases[i]; i++) {
        uint64_t lanes = access->lanes & plan->phases[i];
        uint32_t cycles = aligned || !lanes ? deepest_bank(access, lanes, plan->banks)
                                            : (uint32_t)__builtin_popcountll(lanes);
        total.cycles += cycles;
        total.conflict_cycles += cycles - 1;
    }
    return total;
}
