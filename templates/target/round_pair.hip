#include "types/pairs.hip"

// Rounds two numbers that are not negative to nearest, into the halves of a word.
template <class T>
WT_INLINE u32 round_pair(f32 first, f32 second) {
#if !defined(__gfx950__)
    if constexpr (__is_same(T, bf16))
        return pick_bytes(bits_as<u32>(first) + 0x8000, bits_as<u32>(second) + 0x8000, 0x07060302);
#endif
    return bits_as<u32>(convert<T>(Two<f32>{first, second}));
}
