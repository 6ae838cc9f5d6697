#include "tile/format.hip"

// Two elements to a byte, all the way to the matrix unit.
struct Nibbles : Plain<u8> {
    static constexpr int BITS = 4, STAGED_BITS = 4;

    // For an even index. What follows a row's last element may be anything.
    static WT_INLINE u8 staged_at(const u8 *row, i64 index, i64 count) {
        return index < count ? row[index / 2] & (index + 1 < count ? 0xff : 0x0f) : 0;
    }
};

// The instruction's builtin has room for 8-bit elements.
WT_INLINE Vector<i32, 8> with_spare_half(Vector<i32, 4> nibbles) {
    return __builtin_shufflevector(nibbles, nibbles, 0, 1, 2, 3, -1, -1, -1, -1);
}
