#include "target/types.hip"

// One element of a row of bits. Taking it out is a step of its own, which need not follow the load.
template <int BITS>
struct Packed {
    u32 first, last, shift;

    static WT_INLINE Packed at(const u8 *row, u64 index) {
        const u64 bit = index * BITS;
        return {row[bit / 8], 8 % BITS ? row[(bit + BITS - 1) / 8] : 0u, (u32)(bit % 8)};
    }

    WT_INLINE u32 code() const { return (first | last << 8) >> shift & ((1 << BITS) - 1); }
    WT_INLINE i32 signed_code() const { return (i32)(code() << (32 - BITS)) >> (32 - BITS); }
};
