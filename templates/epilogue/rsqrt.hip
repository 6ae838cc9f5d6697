#include "target/math.hip"

WT_INLINE f32 rsqrt(f32 x) {
    const bool tiny = x < LEAST_NORMAL;
    return fast_rsqrt(x * (tiny ? 0x1p32f : 1.0f)) * (tiny ? 0x1p16f : 1.0f);
}
