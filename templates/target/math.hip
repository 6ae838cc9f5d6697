#include "target/types.hip"

constexpr f32 LOG2_E = 1.44269504f, LEAST_NORMAL = 0x1p-126f;

// One instruction each: good to 1 ulp, with subnormals taken as 0.
WT_INLINE f32 fast_exp2(f32 x) {
    return __builtin_amdgcn_exp2f(x);
}

WT_INLINE f32 fast_log2(f32 x) {
    return __builtin_amdgcn_logf(x);
}

WT_INLINE f32 fast_reciprocal(f32 x) {
    return __builtin_amdgcn_rcpf(x);
}

WT_INLINE f32 fast_sqrt(f32 x) {
    return __builtin_amdgcn_sqrtf(x);
}

WT_INLINE f32 fast_rsqrt(f32 x) {
    return __builtin_amdgcn_rsqf(x);
}
