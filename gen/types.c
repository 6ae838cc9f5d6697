#include "gen/types.h"

// clang-format off
const wt_type_info wt_types[WT_TYPE_COUNT] = {
    [WT_F64]  = {.name = "f64",  .bits = 64, .is_float = true, .is_signed = true, .by_value = true,
                 .in_dot = true, .accumulator = WT_F64},
    [WT_F32]  = {.name = "f32",  .bits = 32, .is_float = true, .is_signed = true, .by_value = true,
                 .in_dot = true, .accumulator = WT_F32},
    [WT_F16]  = {.name = "f16",  .bits = 16, .is_float = true, .is_signed = true,
                 .in_dot = true, .accumulator = WT_F32},
    [WT_BF16] = {.name = "bf16", .bits = 16, .is_float = true, .is_signed = true,
                 .in_dot = true, .accumulator = WT_F32},
    [WT_I32]  = {.name = "i32",  .bits = 32, .is_signed = true, .by_value = true},
    [WT_I8]   = {.name = "i8",   .bits = 8,  .is_signed = true,
                 .in_dot = true, .accumulator = WT_I32},
    [WT_U8]   = {.name = "u8",   .bits = 8},
};
// clang-format on
