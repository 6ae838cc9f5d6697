#include "target/permute.hip"
#include "tile/format.hip"
#include "types/packed.hip"

// Elements 4i to 4i + 3 of some packed words, each in the low bits of a byte.
template <int BITS, class Stored>
WT_INLINE u32 spread(Stored words, int i) {
    const int word = i * BITS / 8, shift = i * BITS % 8 * 4;
    if constexpr (BITS == 8) {
        return words[i];
    } else if constexpr (BITS == 6) {
        const u32 four = words[word] >> shift | (shift > 8 ? words[word + 1] << (32 - shift) : 0);
        const u32 pairs = (four & 0xfff) | (four & 0xfff000) << 4;
        return (pairs & 0x003f003f) | (pairs & 0x0fc00fc0) << 2;
    } else if constexpr (BITS == 4) {
        return pick_bytes(words[word] & 0x0f0f0f0f, words[word] >> 4 & 0x0f0f0f0f,
                          shift ? 0x07030602 : 0x05010400);
    } else if constexpr (BITS == 2) {
        const u32 four = words[word] >> shift & 0xff, pairs = four | four << 12;
        return (pairs | pairs << 6) & 0x03030303;
    } else {
        return (words[word] >> shift & 0xf) * 0x204081 & 0x01010101;
    }
}

// Each element gets a byte in LDS. RECODE turns four codes into those bytes.
template <int STORED_BITS, u32 RECODE(u32)>
struct Recoded : Plain<u8> {
    static constexpr int BITS = STORED_BITS;

    template <int ELEMENTS, class Stored>
    static WT_INLINE Words<ELEMENTS> recode(Stored words) {
        Words<ELEMENTS> bytes;
        WT_UNROLL
        for (int i = 0; i < ELEMENTS / 4; i++)
            bytes[i] = RECODE(spread<BITS>(words, i));
        return bytes;
    }

    static WT_INLINE u8 staged_at(const u8 *row, i64 index, i64 count) {
        return RECODE(index < count ? Packed<BITS>::at(row, index).code() : 0);
    }
};
