#include "tools/codeobject/mfma.h"

#include <stdlib.h>
#include <string.h>

// Columns are gfx908, gfx90a, gfx942 and gfx950.
static const struct {
    uint32_t peak[CO_PROCESSOR_COUNT];
    uint32_t cycles[CO_PROCESSOR_COUNT]; // of the 16x16 shapes; 32x32 takes twice as long
} inputs[CO_INPUT_COUNT] = {
    [CO_INPUT_F16] = {.peak = {128, 128, 256, 512}, .cycles = {32, 32, 16, 16}},
    [CO_INPUT_BF16] = {.peak = {64, 128, 256, 512}, .cycles = {32, 32, 16, 16}},
    [CO_INPUT_I8] = {.peak = {128, 128, 512, 1024}, .cycles = {32, 32, 16, 16}},
    [CO_INPUT_FP8] = {.peak = {0, 0, 512, 1024}, .cycles = {0, 0, 16, 16}},
    [CO_INPUT_FP6_FP4] = {.peak = {0, 0, 0, 2048}, .cycles = {0, 0, 0, 16}},
    [CO_INPUT_XF32] = {.peak = {0, 0, 128, 0}, .cycles = {0, 0, 16, 0}},
    [CO_INPUT_F32] = {.peak = {32, 32, 32, 32}, .cycles = {32, 32, 32, 32}},
    [CO_INPUT_F64] = {.peak = {0, 32, 32, 16}, .cycles = {0, 32, 32, 64}},
};

static const struct {
    const char *prefix;
    co_mfma_input input;
} spellings[] = {
    {"f16", CO_INPUT_F16},   {"bf16", CO_INPUT_BF16}, {"i8", CO_INPUT_I8},
    {"fp8", CO_INPUT_FP8},   {"bf8", CO_INPUT_FP8},   {"f8f6f4", CO_INPUT_FP6_FP4},
    {"xf32", CO_INPUT_XF32}, {"f32", CO_INPUT_F32},   {"f64", CO_INPUT_F64},
};

uint32_t co_mfma_peak(co_processor processor, co_mfma_input input) {
    return inputs[input].peak[processor];
}

// f8f6f4 takes A's format from cbsz and B's from blgp; 0 and 1 are the 8-bit ones.
static bool is_8_bit(const char *operands, const char *modifier) {
    const char *found = strstr(operands, modifier);
    return !found || strtol(found + strlen(modifier), NULL, 10) < 2;
}

static bool parse_input(const char *suffix, const char *operands, co_mfma_input *input) {
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        if (strncmp(suffix, spellings[i].prefix, strlen(spellings[i].prefix)) != 0)
            continue;
        *input = spellings[i].input;
        if (*input == CO_INPUT_FP6_FP4 &&
            (is_8_bit(operands, "cbsz:") || is_8_bit(operands, "blgp:")))
            *input = CO_INPUT_FP8;
        return true;
    }
    return false;
}

bool co_mfma_describe(co_processor processor, const co_instruction *instruction, co_mfma *mfma) {
    if (strncmp(instruction->mnemonic, "v_mfma_", strlen("v_mfma_")) != 0)
        return false;
    const char *small = strstr(instruction->mnemonic, "_16x16x");
    const char *shape = small ? small : strstr(instruction->mnemonic, "_32x32x");
    if (!shape)
        return false;
    char *suffix = NULL;
    mfma->m = mfma->n = small ? 16 : 32;
    mfma->k = (uint32_t)strtoul(shape + strlen("_16x16x"), &suffix, 10);
    if (!parse_input(suffix + (*suffix == '_'), instruction->operands, &mfma->input))
        return false;
    uint32_t peak = co_mfma_peak(processor, mfma->input);
    if (!peak)
        return false;
    mfma->full_rate_cycles = mfma->m * mfma->n * mfma->k / peak;
    mfma->cycles = inputs[mfma->input].cycles[processor] * (small ? 1 : 2);
    if (mfma->cycles < mfma->full_rate_cycles) // the deep 8-bit shapes
        mfma->cycles = mfma->full_rate_cycles;
    return true;
}
