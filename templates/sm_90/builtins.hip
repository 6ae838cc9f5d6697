#include "sm_90/vector.hip"

// The shared templates call clang's builtins. These are the same in CUDA's terms.
#define __builtin_copysignf ::copysignf
#define __builtin_ctzll(x) (__ffsll(x) - 1)
#define __builtin_fabs ::fabs
#define __builtin_fabsf ::fabsf
#define __builtin_fmaf ::fmaf
#define __builtin_fmaxf ::fmaxf
#define __builtin_fminf ::fminf
#define __builtin_inff() __builtin_bit_cast(f32, 0x7f800000)
#define __builtin_ldexpf ::ldexpf
#define __builtin_memcpy ::memcpy
#define __builtin_rintf ::rintf
#define __builtin_sqrt(x) ::sqrt((f64)(x))
#define __builtin_elementwise_abs ::fabs
#define __builtin_elementwise_roundeven ::rint
#define __builtin_elementwise_fma fused
#define __builtin_elementwise_min(x, y) bits_as<Vector<u16, 2>>(__vminu2(word_of(x), word_of(y)))
#define __builtin_elementwise_sub_sat(x, y)                                                        \
    bits_as<Vector<u16, 2>>(__vsubus2(word_of(x), word_of(y)))
#define __builtin_convertvector(two, To) To((two)[0], (two)[1])
#define __FLT_MAX__ 0x1.fffffep127f
#define __is_same(X, Y) ARE_SAME<X, Y>

template <class X, class Y>
constexpr bool ARE_SAME = false;

template <class X>
constexpr bool ARE_SAME<X, X> = true;

template <class T>
WT_INLINE u32 word_of(Vector<T, 2> two) {
    return bits_as<u32>(two);
}

WT_INLINE f32 fused(f32 x, f32 y, f32 z) {
    return ::fmaf(x, y, z);
}

WT_INLINE Vector<f32, 2> fused(Vector<f32, 2> x, Vector<f32, 2> y, Vector<f32, 2> z) {
    return {fused(x[0], y[0], z[0]), fused(x[1], y[1], z[1])};
}
