#include "target/wave.hip"

// The value of the lane whose number differs from this one's in these bits.
template <class T>
WT_INLINE T exchange(T value, int bits) {
    Words<sizeof(T)> words = bits_as<Words<sizeof(T)>>(value);
    WT_UNROLL
    for (int i = 0; i < (int)sizeof(T) / 4; i++)
        words[i] = __builtin_amdgcn_ds_bpermute((lane_index() ^ bits) * 4, words[i]);
    return bits_as<T>(words);
}
