#include "types/pairs.hip"

// Each widens the two 4-bit integers in one byte of a word.

template <bool SIGNED>
struct NibblesToF16 {
    static constexpr int SHIFT = SIGNED ? 8 : 0; // which makes them unsigned

    // From 1024 on f16 counts in ones, and from 64 on in sixteenths, so neither nibble has to move.
    // This gives each value plus EXCESS, less lag().
    static constexpr int EXCESS = 1024 + SHIFT;
    static WT_INLINE Two<f16> lag() { return bits_as<Two<f16>>(0x63800000); } // 0 and 960

    static WT_INLINE Two<f16> to_f16_in_excess(u32 word, int byte) {
        return bits_as<Two<f16>>(mask_and_flip(byte_of_each(word, word, byte), 0x00f0000f,
                                               0x54006400 | SHIFT * 0x00100001));
    }

    static WT_INLINE Two<f16> to_f16(u32 word, int byte) {
        return to_f16_in_excess(word, byte) + (lag() - (f16)EXCESS);
    }
};

// From 128 on, bf16 counts in ones. Its fraction is too short for the high nibble to stay put.
template <bool SIGNED>
struct NibblesToBf16 {
    static constexpr int SHIFT = SIGNED ? 8 : 0, EXCESS = 128 + SHIFT;

    static WT_INLINE Two<bf16> to_bf16_in_excess(u32 word, int byte) {
        return bits_as<Two<bf16>>(mask_and_flip(byte_of_each(word, word >> 4, byte), 0x000f000f,
                                                (0x4300 | SHIFT) * 0x00010001));
    }

    static WT_INLINE Two<bf16> to_bf16(u32 word, int byte) {
        return to_bf16_in_excess(word, byte) - (bf16)EXCESS;
    }
};
