#include "target/types.hip"

// Rounds to nearest even.
WT_INLINE bf16 to_bf16(f32 x) {
#if defined(__gfx950__)
    return (bf16)x;
#else
    const u32 bits = bits_as<u32>(x), rounded = bits + 0x7fff + (bits >> 16 & 1);
    return bits_as<bf16>((u16)((x == x ? rounded : 0x7fff0000) >> 16));
#endif
}
