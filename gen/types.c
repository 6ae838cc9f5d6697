#include "gen/types.h"

#define FLOAT .is_float = true, .is_signed = true
#define SIGNED .is_signed = true
#define STORED .as_output = true
#define SUMMED_IN(type) .in_dot = true, .accumulator = (type)

// clang-format off
const wt_type_info wt_types[WT_TYPE_COUNT] = {
    [WT_F64]      = {.name = "f64",      .bits = 64, FLOAT,  STORED, SUMMED_IN(WT_F64), .by_value = true},
    [WT_F32]      = {.name = "f32",      .bits = 32, FLOAT,  STORED, SUMMED_IN(WT_F32), .by_value = true},
    [WT_F16]      = {.name = "f16",      .bits = 16, FLOAT,  STORED, SUMMED_IN(WT_F32)},
    [WT_BF16]     = {.name = "bf16",     .bits = 16, FLOAT,  STORED, SUMMED_IN(WT_F32)},
    [WT_I32]      = {.name = "i32",      .bits = 32, SIGNED, STORED,                    .by_value = true},
    [WT_I8]       = {.name = "i8",       .bits = 8,  SIGNED, STORED, SUMMED_IN(WT_I32)},
    [WT_U8]       = {.name = "u8",       .bits = 8,          STORED, SUMMED_IN(WT_I32)},
    [WT_E4M3]     = {.name = "e4m3",     .bits = 8,  FLOAT,  STORED, SUMMED_IN(WT_F32), .mantissa = 3, .bias = 7, .largest = 448},
    [WT_E5M2]     = {.name = "e5m2",     .bits = 8,  FLOAT,  STORED, SUMMED_IN(WT_F32), .mantissa = 2, .bias = 15, .largest = 57344},
    [WT_E4M3FNUZ] = {.name = "e4m3fnuz", .bits = 8,  FLOAT,  STORED, SUMMED_IN(WT_F32), .mantissa = 3, .bias = 8, .largest = 240, .fnuz = true},
    [WT_E5M2FNUZ] = {.name = "e5m2fnuz", .bits = 8,  FLOAT,  STORED, SUMMED_IN(WT_F32), .mantissa = 2, .bias = 16, .largest = 57344, .fnuz = true},
    [WT_I4]       = {.name = "i4",       .bits = 4,  SIGNED,         SUMMED_IN(WT_I32)},
    [WT_U4]       = {.name = "u4",       .bits = 4,                  SUMMED_IN(WT_I32)},
    [WT_I2]       = {.name = "i2",       .bits = 2,  SIGNED,         SUMMED_IN(WT_I32)},
    [WT_U2]       = {.name = "u2",       .bits = 2,                  SUMMED_IN(WT_I32)},
    [WT_U1]       = {.name = "u1",       .bits = 1,                  SUMMED_IN(WT_I32)},
    [WT_E2M3]     = {.name = "e2m3",     .bits = 6,  FLOAT,          SUMMED_IN(WT_F32), .mantissa = 3, .bias = 1},
    [WT_E3M2]     = {.name = "e3m2",     .bits = 6,  FLOAT,          SUMMED_IN(WT_F32), .mantissa = 2, .bias = 3},
    [WT_E2M1]     = {.name = "e2m1",     .bits = 4,  FLOAT,          SUMMED_IN(WT_F32), .mantissa = 1, .bias = 1},
    [WT_E8M0]     = {.name = "e8m0",     .bits = 8,  .is_float = true},
    [WT_NF4]      = {.name = "nf4",      .bits = 4,  FLOAT,          SUMMED_IN(WT_F32)},
};
// clang-format on

bool wt_types_pair(wt_type x, wt_type y) {
    const wt_type_info *wide = &wt_types[x], *narrow = &wt_types[y];
    if (wide->bits < narrow->bits)
        return wt_types_pair(y, x);
    if (!wide->in_dot || !narrow->in_dot)
        return false;
    if (wide->bits > 8)
        return x == y || (wide->bits == 16 && narrow->bits < 16);
    if (x == WT_NF4 || y == WT_NF4) // no narrow format holds its values
        return false;
    return wide->is_float == narrow->is_float ||
           (wide->is_float && wide->bits == 8 && narrow->bits <= 4);
}
