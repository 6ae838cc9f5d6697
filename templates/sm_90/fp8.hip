#include "types/pairs.hip"

template <bool E5M2>
WT_INLINE Two<f32> native_fp8_to_f32(u32 bytes, int half) {
    const u16 codes = bytes >> 16 * half;
    u32 word;
    if constexpr (E5M2)
        asm("cvt.rn.f16x2.e5m2x2 %0, %1;" : "=r"(word) : "h"(codes));
    else
        asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(word) : "h"(codes));
    return convert<f32>(bits_as<Two<f16>>(word));
}

// Replaces one half of the bytes. It rounds to nearest even, and saturates.
template <bool E5M2>
WT_INLINE u32 native_fp8_from_f32(u32 bytes, int half, Two<f32> two, f32) {
    u16 codes;
    if constexpr (E5M2)
        asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;" : "=h"(codes) : "f"(two[1]), "f"(two[0]));
    else
        asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(codes) : "f"(two[1]), "f"(two[0]));
    return pick_bytes(bytes, codes, half ? 0x05040100 : 0x03020504);
}

// For values that f16 holds.
WT_INLINE Two<f16> cut_to_f16(Two<f32> two) {
    return convert<f16>(two);
}
