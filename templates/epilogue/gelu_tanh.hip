#include "epilogue/gate.hip"

// (1 + tanh(u)) / 2 is the sigmoid of 2u.
WT_INLINE f32 gelu_tanh(f32 x) {
    constexpr f64 linear = -2 * 0.7978845608028654 * 1.4426950408889634; // sqrt(2/pi), log2(e)
    return gate(x, x * __builtin_fmaf(x * x, (f32)(linear * 0.044715), (f32)linear));
}
