#include "target/types.hip"

constexpr f32 LOG2_E = 1.44269504f, LEAST_NORMAL = 0x1p-126f;

// These two are one instruction each, with subnormals taken as 0.
WT_INLINE f32 fast_exp2(f32 x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

WT_INLINE f32 fast_reciprocal(f32 x) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

// The single instructions for these promise less than the language does.
WT_INLINE f32 fast_log2(f32 x) {
    return ::log2f(x);
}

WT_INLINE f32 fast_sqrt(f32 x) {
    return __fsqrt_rn(x);
}

WT_INLINE f32 fast_rsqrt(f32 x) {
    return __frsqrt_rn(x);
}
