#include "gen/instructions.h"

#include "gen/arithmetic.h"

static const wt_result_layout result_16 = {.m_of_lane = {{[4] = 4, 8}}, .m_of_sum = {{1, 2}}};
static const wt_result_layout result_32 = {.m_of_lane = {{[5] = 4}}, .m_of_sum = {{1, 2, 8, 16}}};
static const wt_result_layout result_f64 = {.m_of_lane = {{[4] = 1, 2}}, .m_of_sum = {{4, 8}}};
static const wt_result_layout result_8 = {.m_of_lane = {{[3] = 2, 4}}, .m_of_sum = {{1}}};

#define SMALL(depth) .m = 16, .n = 16, .k = (depth), .result = &result_16
#define LARGE(depth) .m = 32, .n = 32, .k = (depth), .result = &result_32
#define MFMA(name) .builtin = "__builtin_amdgcn_mfma_" name
// Half of an mma.sync, as templates/sm_90/mma.hip explains.
#define HALF_MMA(depth, time)                                                                      \
    .m = 8, .n = 8, .k = (depth), .result = &result_8, .cycles = {[WT_SM_90] = (time)}
#define NAMED .formats = WT_NAMED_FORMATS, .operand = "i64"
#define CODED .formats = WT_CODED_FORMATS, .operand = "Vector<i32, 8>"

// The 16x16 shapes come first, since they draw less power for the same work.
// Cycles are on gfx908, gfx90a, gfx942 and gfx950.
// clang-format off
const wt_instruction wt_instructions[] = {
    {.type = WT_F16,  SMALL(32), .cycles = { 0,  0,  0, 16}, MFMA("f32_16x16x32_f16"),    .operand = "Vector<f16, 8>"},
    {.type = WT_F16,  SMALL(16), .cycles = {32, 32, 16, 16}, MFMA("f32_16x16x16f16"),     .operand = "Vector<f16, 4>"},
    {.type = WT_F16,  LARGE(16), .cycles = { 0,  0,  0, 32}, MFMA("f32_32x32x16_f16"),    .operand = "Vector<f16, 8>"},
    {.type = WT_F16,  LARGE(8),  .cycles = {64, 64, 32, 32}, MFMA("f32_32x32x8f16"),      .operand = "Vector<f16, 4>"},

    {.type = WT_BF16, SMALL(32), .cycles = { 0,  0,  0, 16}, MFMA("f32_16x16x32_bf16"),   .operand = "Vector<bf16, 8>"},
    {.type = WT_BF16, SMALL(16), .cycles = { 0, 32, 16, 16}, MFMA("f32_16x16x16bf16_1k"), .operand = "Vector<i16, 4>"},
    {.type = WT_BF16, SMALL(8),  .cycles = {32, 32,  0,  0}, MFMA("f32_16x16x8bf16"),     .operand = "Vector<i16, 2>"},
    {.type = WT_BF16, LARGE(16), .cycles = { 0,  0,  0, 32}, MFMA("f32_32x32x16_bf16"),   .operand = "Vector<bf16, 8>"},
    {.type = WT_BF16, LARGE(8),  .cycles = { 0, 64, 32, 32}, MFMA("f32_32x32x8bf16_1k"),  .operand = "Vector<i16, 4>"},
    {.type = WT_BF16, LARGE(4),  .cycles = {64, 64,  0,  0}, MFMA("f32_32x32x4bf16"),     .operand = "Vector<i16, 2>"},

    {.type = WT_I8,   SMALL(64), .cycles = { 0,  0,  0, 16}, MFMA("i32_16x16x64_i8"),     .operand = "Vector<i32, 4>"},
    {.type = WT_I8,   SMALL(32), .cycles = { 0,  0, 16, 16}, MFMA("i32_16x16x32_i8"),     .operand = "i64"},
    {.type = WT_I8,   SMALL(16), .cycles = {32, 32,  0,  0}, MFMA("i32_16x16x16i8"),      .operand = "i32"},
    {.type = WT_I8,   LARGE(32), .cycles = { 0,  0,  0, 32}, MFMA("i32_32x32x32_i8"),     .operand = "Vector<i32, 4>"},
    {.type = WT_I8,   LARGE(16), .cycles = { 0,  0, 32, 32}, MFMA("i32_32x32x16_i8"),     .operand = "i64"},
    {.type = WT_I8,   LARGE(8),  .cycles = {64, 64,  0,  0}, MFMA("i32_32x32x8i8"),       .operand = "i32"},

    {.type = WT_E4M3, SMALL(128), .cycles = { 0,  0,  0, 32}, MFMA("scale_f32_16x16x128_f8f6f4"), CODED},
    {.type = WT_E4M3, SMALL(32),  .cycles = { 0,  0,  0, 16}, MFMA("f32_16x16x32"),               NAMED},
    {.type = WT_E4M3, LARGE(64),  .cycles = { 0,  0,  0, 64}, MFMA("scale_f32_32x32x64_f8f6f4"),  CODED},
    {.type = WT_E4M3, LARGE(16),  .cycles = { 0,  0,  0, 32}, MFMA("f32_32x32x16"),               NAMED},

    {.type = WT_E4M3FNUZ, SMALL(32), .cycles = { 0,  0, 16,  0}, MFMA("f32_16x16x32"), NAMED},
    {.type = WT_E4M3FNUZ, LARGE(16), .cycles = { 0,  0, 32,  0}, MFMA("f32_32x32x16"), NAMED},

    {.type = WT_F32,  SMALL(4),  .cycles = {32, 32, 32, 32}, MFMA("f32_16x16x4f32"),      .operand = "f32"},
    {.type = WT_F32,  LARGE(2),  .cycles = {64, 64, 64, 64}, MFMA("f32_32x32x2f32"),      .operand = "f32"},

    {.type = WT_F64, .m = 16, .n = 16, .k = 4, .result = &result_f64,
                                 .cycles = { 0, 32, 32, 64}, MFMA("f64_16x16x4f64"),      .operand = "f64"},

    {.type = WT_F16,  HALF_MMA(16, 3),  .builtin = "mma_f16",  .operand = "Words<8>"},
    {.type = WT_BF16, HALF_MMA(16, 3),  .builtin = "mma_bf16", .operand = "Words<8>"},
    {.type = WT_I8,   HALF_MMA(32, 3),  .builtin = "mma_i8",   .operand = "Words<8>"},
    {.type = WT_I8,   HALF_MMA(16, 3),  .builtin = "mma_i8",   .operand = "u32"},
    {.type = WT_E4M3, HALF_MMA(32, 12), .builtin = "mma",      .operand = "Words<8>", .formats = WT_NAMED_FORMATS},
    {.type = WT_E4M3, HALF_MMA(16, 6),  .builtin = "mma",      .operand = "u32",      .formats = WT_NAMED_FORMATS},
    {.type = WT_F32,  HALF_MMA(4, 8),   .builtin = "mma_f64",  .operand = "f32"},
    {.type = WT_F64,  HALF_MMA(4, 8),   .builtin = "mma_f64",  .operand = "f64"},
};
// clang-format on

const int wt_instruction_count = WT_COUNT_OF(wt_instructions);
