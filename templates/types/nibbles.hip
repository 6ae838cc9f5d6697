#include "types/pairs.hip"

// The two 4-bit integers of a byte, which `bytes` has in both of its halves.
template <bool SIGNED>
struct NibblePair {
    static constexpr int SHIFT = SIGNED ? 8 : 0; // which makes them unsigned

    // From 1024 on f16 counts in ones, and from 64 on in sixteenths, so neither nibble has to move.
    // This gives each value plus EXCESS, less lag().
    static constexpr int EXCESS = 1024 + SHIFT;
    static WT_INLINE Two<f16> lag() { return bits_as<Two<f16>>(0x63800000); } // 0 and 960

    static WT_INLINE Two<f16> to_f16_in_excess(u32 bytes, int) {
        return bits_as<Two<f16>>(mask_and_flip(bytes, 0x00f0000f, 0x54006400 | SHIFT * 0x00100001));
    }

    static WT_INLINE Two<f16> to_f16(u32 bytes, int half) {
        return to_f16_in_excess(bytes, half) + (lag() - (f16)EXCESS);
    }

    static WT_INLINE Two<f32> to_f32(u32 bytes, int half) {
        return convert<f32>(to_f16(bytes, half));
    }
};
