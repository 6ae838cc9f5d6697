#include "types/look_up.hip"
#include "types/nf4.hip"
#include "types/pairs.hip"

// nf4 codes in bytes, looked up as fractions, a byte at a time. 16 bits are off by less than half
// an ulp of f16, which leaves a scaled weight within one. A zero point would magnify that, and
// needs 32.
template <class Fraction>
struct Nf4Byte {
    static constexpr f64 ONE = sizeof(Fraction) == 2 ? 0x7fff : 0x40000000;

    static WT_INLINE u32 byte_of(u32 codes, int byte) {
        Vector<u8, 16> table;
        WT_UNROLL
        for (int code = 0; code < 16; code++)
            table[code] = (i32)(NF4[code] * ONE + (NF4[code] < 0 ? -0.5 : 0.5)) >> 8 * byte;
        return look_up(codes, bits_as<Piece>(table));
    }

    static WT_INLINE Two<u16> bytes_of(u32 codes, int half, int first) {
        return bits_as<Two<u16>>(pick_bytes(byte_of(codes, first), byte_of(codes, first + 1),
                                            half ? 0x07030602 : 0x05010400));
    }

    static WT_INLINE Two<f32> to_f32(u32 codes, int half) {
        Two<Fraction> two = convert<Fraction>(bytes_of(codes, half, 0));
        if constexpr (sizeof(Fraction) == 4)
            two |= convert<Fraction>(bytes_of(codes, half, 2)) << 16;
        return convert<f32>(two) * (f32)(1 / ONE);
    }
};
