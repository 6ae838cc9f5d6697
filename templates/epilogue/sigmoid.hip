#include "epilogue/exp.hip"

// The exponential never overflows, so the left tail keeps its precision.
WT_INLINE f32 sigmoid(f32 x) {
    const f32 small = exp(-__builtin_fabsf(x));
    return (x < 0 ? small : 1.0f) * fast_reciprocal(1.0f + small);
}
