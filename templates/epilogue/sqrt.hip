#include "target/math.hip"

WT_INLINE f32 sqrt(f32 x) {
    const bool tiny = x < LEAST_NORMAL;
    return fast_sqrt(x * (tiny ? 0x1p32f : 1.0f)) * (tiny ? 0x1p-16f : 1.0f);
}
