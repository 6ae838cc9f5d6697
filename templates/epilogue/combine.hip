#include "epilogue/max.hip"
#include "target/exchange.hip"

template <class T>
struct Adding {
    using Value = T;
    static WT_INLINE T none() { return 0; }
    static WT_INLINE T combine(T x, T y) { return (Vector<T, 1>(x) + y)[0]; } // vectors wrap
};

template <class T>
struct Maximising {
    using Value = T;
    static WT_INLINE T combine(T x, T y) { return max(x, y); }

    static WT_INLINE T none() {
        if constexpr (__is_same(T, i32))
            return -0x7fffffff - 1;
        else
            return -__builtin_inff();
    }
};

// Combines the lanes whose numbers differ only in the bits from FIRST up to END. If the whole
// wave does so together, it helps to say so.
template <class R, int FIRST, int END, bool TOGETHER = false>
WT_INLINE typename R::Value combine_lanes(typename R::Value value) {
    WT_UNROLL
    for (int bit = FIRST; bit < END; bit *= 2)
        value = R::combine(
            value, from_lane<TOGETHER ? WAVE_SIZE - 1 : END - FIRST>(value, lane_index() ^ bit));
    return value;
}
