#include "types/pairs.hip"

// An integer in a byte.
template <class T>
struct Byte {
    static constexpr u32 SHIFT = __is_same(T, i8) ? 128 : 0; // which makes it unsigned

    // From 1024 on, f16 counts in ones. This gives each value plus EXCESS.
    static constexpr int EXCESS = 1024 + SHIFT;
    static WT_INLINE Two<f16> to_f16_in_excess(u32 bytes, int half) {
        return bits_as<Two<f16>>(
            pick_bytes(bytes ^ SHIFT * 0x01010101, 0x64, half ? 0x04030402 : 0x04010400));
    }

    static WT_INLINE Two<f16> to_f16(u32 bytes, int half) {
        return to_f16_in_excess(bytes, half) - (f16)EXCESS;
    }

    static WT_INLINE Two<f32> to_f32(u32 bytes, int half) {
        return {(f32)(T)(bytes >> 16 * half), (f32)(T)(bytes >> (16 * half + 8))};
    }
};
