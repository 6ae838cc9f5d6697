#include "tile/source.hip"

// An operand whose contiguous index is batch. No two elements of one matrix are neighbours, so it
// fits no window and is read element by element.
template <class Op>
struct BatchLastSource {
    static constexpr int PIECE_ELEMENTS = 8 * PIECE_BYTES / Op::STAGED_BITS;
    const char *start; // in batch 0, since a packed batch may lie inside a byte
    i64 stride, line_stride, batch;
    int lines; // that lie inside the tensor

    WT_INLINE BatchLastSource(const Work &work) {
        const Matrix matrix = Op::matrix(work.args, 0);
        start = (const char *)matrix.start;
        stride = matrix.stride;
        line_stride = Op::line_stride(work.args);
        batch = work.tile.batch;
        lines = !matrix.is_read ? 0 : Op::FOR_ROWS ? work.tile.rows : work.tile.columns;
        start = at(Op::FOR_ROWS ? work.tile.row : work.tile.column, work.span.k);
    }

    WT_INLINE const char *at(i64 line, i64 k) const {
        return start + line * line_stride + k * stride;
    }

    // One element, as LDS would hold it. Its row in memory runs along batch.
    WT_INLINE auto staged_at(int line, i64 k, i64) const {
        return Op::staged_at((const typename Op::Element *)at(line, k), batch, batch + 1);
    }

    // The pipeline's own loads then only fill LDS with zeros.
    WT_INLINE bool fits_window() const { return false; }
    WT_INLINE u32 offset(Place) const { return OUTSIDE; }
    WT_INLINE const char *following(const char *tile) const { return tile; }
};
