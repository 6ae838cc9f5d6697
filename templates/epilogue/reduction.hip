#include "epilogue/max.hip"
#include "target/exchange.hip"

// A reduction takes two steps, so that no workgroup waits and every run gives equal bits. Each wave
// leaves its partial results in the workspace, and the last launch combines them in a fixed order.

struct Position {
    i64 batch, row, column;
};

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

// Combines the lanes whose numbers differ only in the bits from FIRST up to END.
template <class R, int FIRST, int END>
WT_INLINE typename R::Value combine_lanes(typename R::Value value) {
    WT_UNROLL
    for (int bit = FIRST; bit < END; bit *= 2)
        value = R::combine(value, exchange(value, bit));
    return value;
}

// Along an axis that R keeps there is a partial result for each element, and along the others one
// for each wave. The kept axes are the inner ones.
template <class R, class Value>
struct PartialResults {
    Value *start;
    Position extents;

    template <bool KEPT>
    WT_INLINE i64 count() const {
        return (R::KEEPS_BATCH == KEPT ? extents.batch : 1) *
               (R::KEEPS_ROWS == KEPT ? extents.row : 1) *
               (R::KEEPS_COLUMNS == KEPT ? extents.column : 1);
    }

    template <bool KEPT>
    WT_INLINE i64 number(Position at) const {
        const i64 batch = R::KEEPS_BATCH == KEPT ? at.batch : 0;
        const i64 row = R::KEEPS_ROWS == KEPT ? batch * extents.row + at.row : batch;
        return R::KEEPS_COLUMNS == KEPT ? row * extents.column + at.column : row;
    }

    WT_INLINE Value *at(Position at) const {
        return start + number<false>(at) * count<true>() + number<true>(at);
    }
};

WT_INLINE i64 wave_in_grid() {
    return (i64)workgroup_index() * (THREADS / WAVE_SIZE) + wave_index();
}
