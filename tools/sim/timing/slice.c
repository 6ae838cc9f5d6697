// A backward data-flow analysis. It stops at MFMAs, whose results are taken to be zero.
#include "tools/sim/timing/slice.h"

#include <stdlib.h>
#include <string.h>

// LDS and scratch each count as one register, which no write replaces whole.
enum { LDS = SIM_SCC + 2, SCRATCH };

enum { WORDS = SIM_REGISTER_COUNT / 64 };

typedef struct {
    uint64_t needed[WORDS];
    // Needed in lanes that EXEC may have switched off here, so that a write does not settle them.
    uint64_t lasting[WORDS];
} needs;

typedef struct {
    const sim_launch *launch;
    bool with_addresses, joins_waves;
} analysis;

static bool has(const uint64_t *set, unsigned number) {
    return set[number / 64] >> number % 64 & 1;
}

static void need(needs *set, sim_registers registers) {
    for (unsigned i = registers.first; i < registers.first + registers.count; i++)
        set->needed[i / 64] |= 1ULL << i % 64;
}

static bool merge(needs *into, const needs *from) {
    uint64_t added = 0;
    for (unsigned i = 0; i < WORDS; i++) {
        added |= (from->needed[i] & ~into->needed[i]) | (from->lasting[i] & ~into->lasting[i]);
        into->needed[i] |= from->needed[i];
        into->lasting[i] |= from->lasting[i];
    }
    return added;
}

static bool is_named(const sim_instruction *instruction, const char *prefix) {
    return strncmp(instruction->text->mnemonic, prefix, strlen(prefix)) == 0;
}

// LDS, SCRATCH or 0. Older chips spill through a buffer, with no vector offset.
static unsigned private_memory(const analysis *a, const sim_instruction *instruction) {
    if (instruction->unit == SIM_UNIT_LDS)
        return LDS;
    bool spills = instruction->unit == SIM_UNIT_VMEM && a->launch->kernel->scratch_bytes &&
                  (is_named(instruction, "scratch_") ||
                   (is_named(instruction, "buffer_") && !sim_has(instruction, SIM_MOD_OFFEN)));
    return spills ? SCRATCH : 0;
}

static void need_address(needs *set, const sim_instruction *instruction) {
    for (unsigned i = 0; i < instruction->operand_count; i++)
        if (!(instruction->data_operands >> i & 1))
            need(set, instruction->operands[i].registers);
    need(set, (sim_registers){SIM_M0, 1});
    need(set, (sim_registers){SIM_EXEC, 2});
}

static void pass_exec_write(needs *set, const sim_instruction *instruction) {
    bool narrows = is_named(instruction, "s_and_") || is_named(instruction, "v_cmpx_") ||
                   (is_named(instruction, "s_mov_") && !strstr(instruction->text->operands, "-1") &&
                    instruction->operands[1].kind == SIM_OPERAND_CONSTANT);
    for (unsigned i = SIM_VGPR0 / 64; i < WORDS; i++)
        set->lasting[i] = narrows ? 0 : set->needed[i];
}

// Whether it writes a register that is needed, which it then settles.
static bool pass_writes(needs *set, const sim_instruction *instruction) {
    bool is_needed = false;
    bool keeps_lanes = sim_has(instruction, SIM_MOD_DPP) || is_named(instruction, "v_writelane_");
    for (unsigned i = 0; i < instruction->write_count; i++) {
        sim_registers written = instruction->writes[i];
        for (unsigned r = written.first; r < written.first + written.count; r++) {
            is_needed |= has(set->needed, r);
            if (!keeps_lanes && !has(set->lasting, r))
                set->needed[r / 64] &= ~(1ULL << r % 64);
        }
        if (written.first == SIM_EXEC)
            pass_exec_write(set, instruction);
    }
    return is_needed;
}

// Turns what is needed after the instruction into what is needed before it.
static bool pass(analysis *a, needs *set, const sim_instruction *instruction) {
    sim_unit unit = instruction->unit;
    if (instruction->problem || unit == SIM_UNIT_END)
        return true;
    if (unit == SIM_UNIT_BARRIER)
        return a->with_addresses || a->joins_waves;
    // These reach code or registers that the text does not name.
    if ((unit == SIM_UNIT_BRANCH && !instruction->target) ||
        is_named(instruction, "s_set_gpr_idx")) {
        memset(set->needed, 0xff, sizeof set->needed);
        return true;
    }
    unsigned memory = private_memory(a, instruction);
    bool is_needed = pass_writes(set, instruction) || unit == SIM_UNIT_BRANCH ||
                     (memory && instruction->traits & SIM_STORES && has(set->needed, memory));
    if (is_needed && unit != SIM_UNIT_MFMA) {
        for (unsigned i = 0; i < instruction->read_count; i++)
            need(set, instruction->reads[i]);
        if (memory && instruction->traits & SIM_LOADS) {
            need(set, (sim_registers){(uint16_t)memory, 1});
            a->joins_waves |= memory == LDS;
        }
    } else if (a->with_addresses && unit != SIM_UNIT_SMEM &&
               instruction->traits & (SIM_LOADS | SIM_STORES)) {
        need_address(set, instruction);
    }
    return is_needed;
}

bool timing_find_slice(const sim_launch *launch, bool with_addresses, timing_slice *slice) {
    const sim_instruction *code = launch->module->instructions;
    size_t count = launch->module->disassembly->count + 1;
    analysis a = {launch, with_addresses, false};
    needs *before = calloc(count, sizeof *before);
    uint32_t *gaps = calloc(count, sizeof *gaps);
    for (bool changed = before && gaps; changed;) {
        bool joined_waves = a.joins_waves;
        changed = false;
        needs set = {0};
        for (size_t i = count - 1; i--;) {
            if (code[i].unit == SIM_UNIT_END || (code[i].target && is_named(&code[i], "s_branch")))
                set = (needs){0};
            if (code[i].target)
                merge(&set, &before[code[i].target - code]);
            gaps[i] = pass(&a, &set, &code[i]) ? 0 : gaps[i + 1] + 1;
            changed |= merge(&before[i], &set);
        }
        changed |= a.joins_waves != joined_waves;
    }
    *slice = (timing_slice){gaps, a.joins_waves};
    bool succeeded = before && gaps;
    free(before);
    return succeeded;
}
