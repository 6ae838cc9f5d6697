#include "target/math.hip"

WT_INLINE f32 log(f32 x) {
    constexpr f32 ln_2 = 0.693147181f;
    const bool tiny = x < LEAST_NORMAL;
    return __builtin_fmaf(fast_log2(x * (tiny ? 0x1p32f : 1.0f)), ln_2, tiny ? -32 * ln_2 : 0.0f);
}
