#include "target/math.hip"

// With s the sigmoid of 2u, the slope is s + x s (1 - s) 2u'. Those at x and -x add up to 1, so it
// is taken on the left, where nothing overflows and 1 - s does not cancel.
WT_INLINE f32 gelu_tanh_grad(f32 x) {
    constexpr f64 linear = 2 * 0.7978845608028654, cubic = linear * 0.044715; // of 2u
    const f32 left = __builtin_fabsf(x) > 16.0f ? -16.0f : -__builtin_fabsf(x);
    const f32 square = left * left;
    const f32 odds =
        fast_exp2(left * __builtin_fmaf(square, (f32)(cubic * LOG2_E), (f32)(linear * LOG2_E)));
    const f32 rest = fast_reciprocal(1.0f + odds), s = odds * rest;
    const f32 inner_slope = __builtin_fmaf(square, (f32)(3 * cubic), (f32)linear);
    const f32 slope = __builtin_fmaf(s, left * rest * inner_slope, s);
    return x < 0 ? slope : 1.0f - slope;
}
