#include "epilogue/gate.hip"

WT_INLINE f32 silu(f32 x) {
    constexpr f32 log2_e = 1.44269504f;
    return gate(x, -log2_e * x);
}
