#include "types/pairs.hip"

// An 8-bit float that the GPU does not convert. f16 holds all of its values.
template <int MANTISSA, int LARGEST, bool FNUZ>
struct ForeignFp8 {
    static constexpr bool E5M2 = MANTISSA == 2;

    static WT_INLINE Two<f16> to_f16(u32 bytes, int half) {
        const Two<u16> codes = high_bytes(bytes, half);
        Two<f16> two;
        if constexpr (E5M2 && FNUZ) { // halves in the bits, since f16's last exponent is taken
            const Two<u16> size = codes & (u16)0x7fff;
            two =
                bits_as<Two<f16>>(codes - (__builtin_elementwise_min(size, Two<u16>(0x800)) >> 1));
        } else if constexpr (E5M2) {
            two = bits_as<Two<f16>>(codes);
        } else { // one more bit of exponent, then its bias
            const Two<f16> small = bits_as<Two<f16>>(bits_as<Two<i16>>(codes) >> 1 & (i16)0xbf80);
            two = small * (f16)(FNUZ ? 128 : 256);
            if constexpr (!FNUZ) // only NaN's code overflows here, and 0 times infinity is NaN
                two += small * (f16)36864 * (f16)0;
        }
        if constexpr (FNUZ) { // NaN has the code of -0
            const Two<u16> is_nan = __builtin_elementwise_sub_sat(Two<u16>(1), codes ^ (u16)0x8000);
            two = bits_as<Two<f16>>(bits_as<Two<u16>>(two) + is_nan * (u16)0x7e00);
        }
        return two;
    }

    static WT_INLINE Two<f32> to_f32(u32 bytes, int half) {
        return convert<f32>(to_f16(bytes, half));
    }

    // Rounds to nearest even, and saturates.
    static WT_INLINE u8 code_of(f32 x) {
        constexpr u32 least_exponent = 128 - (E5M2 ? 15 : 7) - FNUZ;
        const f32 size = __builtin_fminf(__builtin_fabsf(x), LARGEST);
        const u32 own = bits_as<u32>(size) >> 23;
        const u32 exponent = own < least_exponent ? least_exponent : own;
        // Adding a number whose last place is the code's does the rounding.
        const u32 large = (exponent + 23 - MANTISSA) << 23;
        const u32 steps = bits_as<u32>(size + bits_as<f32>(large)) - large;
        const u32 code = steps + ((exponent - least_exponent) << MANTISSA);
        const u32 sign = FNUZ && code == 0 ? 0 : bits_as<u32>(x) >> 24 & 0x80;
        return x == x ? code | sign : FNUZ ? 0x80 : 0x7f;
    }

    template <int N>
    static WT_INLINE Vector<u8, N> from_f32(Vector<f32, N> values) {
        Vector<u8, N> codes;
        WT_UNROLL
        for (int e = 0; e < N; e++)
            codes[e] = code_of(values[e]);
        return codes;
    }
};
