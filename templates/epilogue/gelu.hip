#include "target/math.hip"

// x times the normal distribution at x is relu(x) less |x| times its tail beyond |x|. The tail's
// logarithm is smooth, so a short polynomial fits it.
WT_INLINE f32 gelu(f32 x) {
    constexpr f32 coefficients[] = {-0.00064775753f, 0.00772404269f, -0.052926737f,
                                    -0.459082737f,   -1.15111686f,   -1.0f};
    const f32 size = __builtin_fminf(__builtin_fabsf(x), 16.0f); // the tail is 0 from here on
    f32 log2_tail = 1.77551521e-05f;
    WT_UNROLL
    for (const f32 coefficient : coefficients)
        log2_tail = __builtin_fmaf(log2_tail, size, coefficient);
    return __builtin_fmaf(-size, fast_exp2(log2_tail), x < 0 ? 0 : x);
}
