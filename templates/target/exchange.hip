#include "target/wave.hip"

// The value that another lane has. All lanes that differ from this one only in BITS must ask too.
template <int BITS = WAVE_SIZE - 1, class T>
WT_INLINE T from_lane(T value, int lane) {
    Words<sizeof(T)> words = bits_as<Words<sizeof(T)>>(value);
    WT_UNROLL
    for (int i = 0; i < (int)sizeof(T) / 4; i++)
        words[i] = __builtin_amdgcn_ds_bpermute(lane * 4, words[i]);
    return bits_as<T>(words);
}

// A bit for each lane in which the condition holds.
WT_INLINE u64 lanes_where(bool condition) {
    return __builtin_amdgcn_ballot_w64(condition);
}

WT_INLINE bool in_any_lane(bool condition) {
    return lanes_where(condition);
}
