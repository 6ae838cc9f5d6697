#include "types/pairs.hip"

// Rounds to within 0.75 ulp, and keeps what is exact.
WT_INLINE u32 dequantised_bf16(Two<f32> two) {
#if defined(__gfx950__)
    return bits_as<u32>(convert<bf16>(two));
#else
    return cut_to_bf16(two * (1 + 0x1.8p-9f)); // adds about half an ulp, and leaves NaN alone
#endif
}
