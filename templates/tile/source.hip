#include "target/window.hip"
#include "tile/work.hip"

// The lines of an operand that one tile needs, from the first k of its span. A blocked operand
// has its own version of this.
template <class Op, bool BLOCKED = Op::BLOCKED>
struct Source {
    static constexpr int PIECE_ELEMENTS = 8 * PIECE_BYTES / Op::STAGED_BITS;
    const char *start;
    i64 stride;
    int lines; // that lie inside the tensor

    template <class T>
    static WT_INLINE constexpr T bytes(T elements) {
        return Op::BITS % 8 == 0 ? elements * (Op::BITS / 8) : elements * Op::BITS >> 3;
    }

    // How far on in memory a line is, after so many k.
    static WT_INLINE constexpr int along(int k) { return bytes(k); }

    WT_INLINE Source(const Work &work) {
        const Matrix matrix = Op::matrix(work.args, work.tile.batch);
        start = (const char *)matrix.start;
        stride = matrix.stride;
        lines = !matrix.is_read ? 0 : Op::FOR_ROWS ? work.tile.rows : work.tile.columns;
        start = at(Op::FOR_ROWS ? work.tile.row : work.tile.column, work.span.k);
    }

    WT_INLINE const char *at(i64 line, i64 k) const {
        return start + (Op::ALONG_K ? line * stride + bytes(k) : k * stride + bytes(line));
    }

    WT_INLINE u32 offset(Place place) const {
        const u32 outer = Op::ALONG_K ? place.line : place.k;
        const u32 inner = Op::ALONG_K ? place.k : place.line;
        return place.line < lines ? outer * (u32)stride + bytes(inner) : OUTSIDE;
    }

    WT_INLINE const char *following(const char *tile) const {
        return tile + (Op::ALONG_K ? bytes(TILE_K) : TILE_K * stride);
    }

    // One element, as LDS would hold it. Only `depth` of k exist.
    WT_INLINE auto staged_at(int line, i64 k, i64 depth) const {
        const auto *row = (const typename Op::Element *)(Op::ALONG_K ? at(line, 0) : at(0, k));
        return Op::ALONG_K ? Op::staged_at(row, k, depth) : Op::staged_at(row, line, lines);
    }

    // Whether whole pieces can be loaded through a window. A piece that the last line cuts reads
    // on towards the next k, which is harmless as long as it stays inside the tensor.
    WT_INLINE bool fits_window() const {
        constexpr i64 reach = OUTSIDE - (1 << 16);
        const bool near = stride <= reach / (Op::ALONG_K ? Op::LINES : TILE_K);
        const bool aligned = ((u64)start | stride) % LOAD_ALIGNMENT == 0;
        const bool inside =
            Op::ALONG_K || lines % PIECE_ELEMENTS == 0 || stride >= bytes(PIECE_ELEMENTS);
        return near && aligned && inside;
    }
};
