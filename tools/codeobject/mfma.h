// The shape and cost of a dense matrix instruction, from its text.
#ifndef WT_TOOLS_MFMA_H
#define WT_TOOLS_MFMA_H

#include "tools/codeobject/disassembly.h"

typedef enum {
    CO_INPUT_F16,
    CO_INPUT_BF16,
    CO_INPUT_I8,
    CO_INPUT_FP8,     // either operand has 8-bit floats
    CO_INPUT_FP6_FP4, // both are narrower
    CO_INPUT_XF32,
    CO_INPUT_F32,
    CO_INPUT_F64,
    CO_INPUT_COUNT
} co_mfma_input;

typedef struct {
    uint32_t m, n, k;
    co_mfma_input input;
    uint32_t cycles;           // for which it holds the matrix core
    uint32_t full_rate_cycles; // that the same work takes at the processor's peak for this input
} co_mfma;

// False if this is not a single-block 16x16 or 32x32 MFMA.
bool co_mfma_describe(co_processor processor, const co_instruction *instruction, co_mfma *mfma);

// Multiply-adds per cycle of one SIMD; 0 if the processor has no MFMA for this input.
uint32_t co_mfma_peak(co_processor processor, co_mfma_input input);

#endif
