#include "target/fp8.hip"

// An 8-bit float that the GPU converts itself.
template <int MANTISSA, int LARGEST>
struct NativeFp8 {
    static constexpr bool E5M2 = MANTISSA == 2;

    static WT_INLINE Two<f32> to_f32(u32 bytes, int half) {
        return native_fp8_to_f32<E5M2>(bytes, half);
    }

    static WT_INLINE Two<f16> to_f16(u32 bytes, int half) {
        return cut_to_f16(to_f32(bytes, half));
    }

    template <int N>
    static WT_INLINE Vector<u8, N> from_f32(Vector<f32, N> values) {
        if constexpr (N == 1) {
            return (u8)native_fp8_from_f32<E5M2>(0, 0, values[0], LARGEST);
        } else if constexpr (N == 2) {
            return bits_as<Vector<u8, N>>((u16)native_fp8_from_f32<E5M2>(0, 0, values, LARGEST));
        } else {
            Words<N> codes = {};
            WT_UNROLL
            for (int e = 0; e < N; e += 2)
                codes[e / 4] = native_fp8_from_f32<E5M2>(
                    codes[e / 4], e / 2 % 2, Two<f32>{values[e], values[e + 1]}, LARGEST);
            return bits_as<Vector<u8, N>>(codes);
        }
    }
};
