#include "target/permute.hip"

// Narrow elements are widened two at a time: the first or the second half of a word of bytes.
template <class T>
using Two = Vector<T, 2>;

// Each as the high byte of 16 bits.
WT_INLINE Two<u16> high_bytes(u32 bytes, int half) {
    return bits_as<Two<u16>>(pick_bytes(bytes, 0, half ? 0x030c020c : 0x010c000c));
}

template <class To, class From>
WT_INLINE Two<To> convert(Two<From> two) {
    return __builtin_convertvector(two, Two<To>);
}

// For values that bf16 holds.
WT_INLINE u32 cut_to_bf16(Two<f32> two) {
    const f32 first = two[0], second = two[1];
    return pick_bytes(bits_as<u32>(first), bits_as<u32>(second), 0x07060302);
}
