#include "target/types.hip"

// One instruction each: good to 1 ulp, with subnormals taken as 0.
WT_INLINE f32 fast_exp2(f32 x) {
    return __builtin_amdgcn_exp2f(x);
}

WT_INLINE f32 fast_reciprocal(f32 x) {
    return __builtin_amdgcn_rcpf(x);
}
