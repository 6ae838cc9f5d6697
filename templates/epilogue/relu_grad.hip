#include "target/types.hip"

WT_INLINE f32 relu_grad(f32 x) {
    return x > 0 ? 1.0f : x <= 0 ? 0.0f : x; // NaN passes
}
