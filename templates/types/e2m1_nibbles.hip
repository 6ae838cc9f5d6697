#include "types/pairs.hip"

// Widens the two e2m1 in one byte of a word. Their bits go to the low end of the wider exponent,
// which makes 0.5 a subnormal, and a product then adds the difference of the biases.
struct E2m1Nibbles {
    template <class T, int MANTISSA>
    static WT_INLINE Two<T> with_low_exponent(u32 word, int byte) {
        const u32 both = byte_of_each(word << 4, word, byte);
        return bits_as<Two<T>>(
            mask_and_flip(both, 0x80008000, (both & 0x00700070) << (MANTISSA - 5)));
    }

    static WT_INLINE Two<f16> to_f16(u32 word, int byte) {
        return with_low_exponent<f16, 10>(word, byte) * (f16)0x1p14f;
    }

    static WT_INLINE Two<bf16> to_bf16(u32 word, int byte) {
        return with_low_exponent<bf16, 7>(word, byte) * (bf16)0x1p126f;
    }

    static WT_INLINE Two<f32> to_f32(u32 word, int byte) {
        return convert<f32>(to_f16(word, byte));
    }
};
