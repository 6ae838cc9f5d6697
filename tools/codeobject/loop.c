#include "tools/codeobject/loop.h"

#include <stdlib.h>
#include <string.h>

#include "tools/codeobject/mfma.h"

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

// Longer spellings come before those that they contain.
static const struct {
    const char *part;
    uint32_t bytes;
} widths[] = {
    {"dwordx4", 16}, {"dwordx3", 12}, {"dwordx2", 8}, {"dword", 4}, {"short", 2}, {"byte", 1},
    {"_b128", 16},   {"_b96", 12},    {"_b64", 8},    {"_b32", 4},  {"_b16", 2},  {"_u16", 2},
    {"_i16", 2},     {"_b8", 1},      {"_u8", 1},     {"_i8", 1},
};

static void count_access(co_access_counts *counts, const char *mnemonic) {
    uint32_t accesses =
        starts_with(mnemonic, "ds_read2") || starts_with(mnemonic, "ds_write2") ? 2 : 1;
    counts->total += accesses;
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++) {
        if (strstr(mnemonic, widths[i].part)) {
            counts->by_bytes[widths[i].bytes] += accesses;
            return;
        }
    }
}

// gfx908 and gfx90a spill through a buffer descriptor, with no vector offset.
static bool is_scratch(const co_object *object, const co_instruction *instruction) {
    if (starts_with(instruction->mnemonic, "scratch_"))
        return true;
    if (object->target.processor > CO_GFX90A || !starts_with(instruction->mnemonic, "buffer_"))
        return false;
    for (size_t i = 0; i < object->kernel_count; i++) {
        const co_kernel *kernel = &object->kernels[i];
        if (instruction->address >= kernel->address && instruction->address < kernel->end)
            return kernel->scratch_bytes && strstr(instruction->operands, ", off, s[");
    }
    return false;
}

static void count_other(co_counts *counts, const co_object *object,
                        const co_instruction *instruction) {
    const char *name = instruction->mnemonic;
    bool is_global =
        starts_with(name, "buffer_") || starts_with(name, "global_") || starts_with(name, "flat_");
    counts->others++;
    if (is_scratch(object, instruction)) {
        counts->scratch_accesses++;
    } else if (is_global && strstr(name, "_load_")) {
        count_access(&counts->global_loads, name);
        counts->direct_to_lds_loads +=
            strstr(name, "_lds_") || strstr(instruction->operands, " lds");
    } else if (is_global && strstr(name, "_store_")) {
        count_access(&counts->global_stores, name);
    } else if (starts_with(name, "ds_read")) {
        count_access(&counts->lds_reads, name);
    } else if (starts_with(name, "ds_write")) {
        count_access(&counts->lds_writes, name);
    } else if (strcmp(name, "s_barrier") == 0) {
        counts->barriers++;
    }
}

co_counts co_count(const co_object *object, const co_disassembly *disassembly, co_range range) {
    co_counts counts = {0};
    size_t end = co_instruction_index(disassembly, range.end);
    for (size_t i = co_instruction_index(disassembly, range.first); i < end; i++) {
        co_mfma mfma;
        if (co_mfma_describe(object->target.processor, &disassembly->instructions[i], &mfma)) {
            counts.mfmas++;
            counts.mfma_cycles += mfma.cycles;
            counts.full_rate_mfma_cycles += mfma.full_rate_cycles;
        } else {
            count_other(&counts, object, &disassembly->instructions[i]);
        }
    }
    return counts;
}

// A jump back from a block that was moved out of line is no loop: its target does not lead to it.
static bool closes_loop(const co_disassembly *disassembly, size_t branch) {
    const co_instruction *code = disassembly->instructions;
    if (!code[branch].is_branch || code[branch].branch_target > code[branch].address)
        return false;
    size_t first = co_instruction_index(disassembly, code[branch].branch_target);
    bool *reached = calloc(branch - first + 1, sizeof *reached);
    if (!reached)
        return false;
    reached[0] = true;
    for (size_t i = first; i < branch; i++) {
        if (!reached[i - first])
            continue;
        if (code[i].is_branch && code[i].branch_target > code[i].address &&
            code[i].branch_target <= code[branch].address)
            reached[co_instruction_index(disassembly, code[i].branch_target) - first] = true;
        if (strcmp(code[i].mnemonic, "s_branch") != 0 && strcmp(code[i].mnemonic, "s_endpgm") != 0)
            reached[i + 1 - first] = true;
    }
    bool closes = reached[branch - first];
    free(reached);
    return closes;
}

bool co_find_main_loop(const co_object *object, const co_disassembly *disassembly,
                       const co_kernel *kernel, co_range *loop) {
    co_counts best = {0};
    uint64_t latest_start = 0; // of the loops with MFMAs so far, which all end earlier
    size_t end = co_instruction_index(disassembly, kernel->end);
    for (size_t i = co_instruction_index(disassembly, kernel->address); i < end; i++) {
        if (!closes_loop(disassembly, i))
            continue;
        const co_instruction *branch = &disassembly->instructions[i];
        co_range range = {.first = branch->branch_target, .end = branch->address + branch->size};
        co_counts counts = co_count(object, disassembly, range);
        if (!counts.mfmas || range.first < latest_start)
            continue;
        latest_start = range.first;
        if (counts.full_rate_mfma_cycles > best.full_rate_mfma_cycles ||
            (counts.full_rate_mfma_cycles == best.full_rate_mfma_cycles &&
             counts.others < best.others)) {
            best = counts;
            *loop = range;
        }
    }
    return best.mfmas > 0;
}
