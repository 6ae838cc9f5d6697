#include "target/types.hip"

WT_INLINE f32 e8m0_to_f32(u32 code) {
    constexpr u32 half = 1 << 22; // makes code 0 a subnormal, and 255 a NaN
    return bits_as<f32>(code << 23 | (code == 0 || code == 255 ? half : 0));
}
