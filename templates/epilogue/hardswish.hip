#include "target/types.hip"

WT_INLINE f32 hardswish(f32 x) {
    const f32 from_left = x < -3.0f ? -3.0f : x; // so that -inf gives 0
    return from_left * (__builtin_fminf(from_left + 3.0f, 6.0f) * (1.0f / 6));
}
