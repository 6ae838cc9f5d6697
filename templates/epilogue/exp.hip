#include "target/math.hip"

// 2^n times 2^rest, with the rest found to full precision. Scaling last keeps subnormal results.
WT_INLINE f32 exp(f32 x) {
    constexpr f32 log2_e_tail = (f32)(1.4426950408889634 - LOG2_E);
    const f32 n = __builtin_fminf(__builtin_fmaxf(__builtin_rintf(x * LOG2_E), -160.0f), 160.0f);
    const f32 rest = __builtin_fmaf(x, log2_e_tail, __builtin_fmaf(x, LOG2_E, -n));
    return __builtin_ldexpf(fast_exp2(rest), (i32)n);
}
