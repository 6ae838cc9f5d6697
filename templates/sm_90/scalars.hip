#pragma nv_diag_suppress 161, 177 // clang's pragmas, and constants that this kernel does not use

#define WT_INLINE __device__ __forceinline__
#define WT_UNROLL _Pragma("unroll")
#define WT_ROLLED _Pragma("unroll 1")

using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned;
using i64 = long long;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;

template <class To, class From>
WT_INLINE To bits_as(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

template <class T>
WT_INLINE constexpr T smaller(T x, T y) {
    return x < y ? x : y;
}

// Without headers, CUDA has no 16-bit floats. Arithmetic on one of these goes through f32.
struct f16 {
    u16 bits;

    f16() = default;
    WT_INLINE f16(f32 x) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x)); }

    WT_INLINE operator f32() const {
        f32 x;
        asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
        return x;
    }
};

struct bf16 {
    u16 bits;

    bf16() = default;
    WT_INLINE bf16(f32 x) { asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(x)); }
    WT_INLINE operator f32() const { return bits_as<f32>((u32)bits << 16); }
};
