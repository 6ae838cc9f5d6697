#include "target/math.hip"

// 1 - 2 / (1 + e^2x) cancels near 0, where a polynomial takes over.
WT_INLINE f32 tanh(f32 x) {
    constexpr f32 coefficients[] = {0.0206390843f, -0.0537397154f, 0.133314416f, -0.333332807f};
    const f32 size = __builtin_fabsf(x), square = x * x;
    f32 series = -0.00570498407f;
    WT_UNROLL
    for (const f32 coefficient : coefficients)
        series = __builtin_fmaf(series, square, coefficient);
    const f32 inner = __builtin_fmaf(series * square, size, size);
    const f32 outer =
        __builtin_fmaf(-2.0f, fast_reciprocal(1.0f + fast_exp2(2 * LOG2_E * size)), 1.0f);
    return __builtin_copysignf(size < 0.625f ? inner : outer, x);
}
