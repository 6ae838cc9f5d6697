#include "epilogue/gate.hip"

WT_INLINE f32 silu(f32 x) {
    return gate(x, -LOG2_E * x);
}
