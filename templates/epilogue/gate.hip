#include "target/math.hip"

// x / (1 + 2^t), for a t that is huge when x is very negative.
WT_INLINE f32 gate(f32 x, f32 t) {
    const f32 finite = x < -128.0f ? -128.0f : x; // so that -inf gives 0
    return finite * fast_reciprocal(1.0f + fast_exp2(t));
}
