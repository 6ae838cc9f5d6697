#include "epilogue/combine.hip"

// A reduction takes two steps, so that no workgroup waits and every run gives equal bits. Each wave
// leaves its partial results in the workspace, and the last launch combines them in a fixed order.

struct Position {
    i64 batch, row, column;
};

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
