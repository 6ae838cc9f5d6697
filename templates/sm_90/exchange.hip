#include "target/wave.hip"

// The threads whose lanes differ from lane 0 only in these bits.
WT_INLINE constexpr u32 threads_within(int bits) {
    u32 threads = 0;
    for (int lane = 0; lane < WAVE_SIZE; lane++)
        threads |= (u32)((lane & ~bits) == 0) << thread_of_lane(lane);
    return threads;
}

// The value that another lane has. All lanes that differ from this one only in BITS must ask too.
template <int BITS = WAVE_SIZE - 1, class T>
WT_INLINE T from_lane(T value, int lane) {
    constexpr u32 first_group = threads_within(BITS);
    const u32 group =
        BITS == WAVE_SIZE - 1 ? ALL_LANES : first_group << thread_of_lane(lane_index() & ~BITS);
    Words<sizeof(T)> words = bits_as<Words<sizeof(T)>>(value);
    WT_UNROLL
    for (int i = 0; i < (int)sizeof(T) / 4; i++)
        words[i] = __shfl_sync(group, words[i], thread_of_lane(lane));
    return bits_as<T>(words);
}

// A bit for each lane in which the condition holds.
WT_INLINE u64 lanes_where(bool condition) {
    return __ballot_sync(ALL_LANES,
                         __shfl_sync(ALL_LANES, condition, thread_of_lane(thread_index())));
}

WT_INLINE bool in_any_lane(bool condition) {
    return __any_sync(ALL_LANES, condition);
}
