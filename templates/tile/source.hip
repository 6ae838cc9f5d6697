#include "target/window.hip"
#include "tile/work.hip"

constexpr int ELEMENT_BYTES = sizeof(Element);
constexpr int PIECE_ELEMENTS = PIECE_BYTES / ELEMENT_BYTES;

// The lines of an operand that one tile needs, from the first k of its span.
template <class Op>
struct Source {
    const Element *start;
    i64 stride;
    int lines; // that lie inside the tensor

    WT_INLINE Source(Matrix<Element> matrix, i64 line, int lines, i64 k)
        : start(matrix.start), stride(matrix.stride), lines(lines) {
        start = at(line, k);
    }

    WT_INLINE const Element *at(i64 line, i64 k) const {
        return start + (Op::ALONG_K ? line * stride + k : k * stride + line);
    }

    WT_INLINE u32 offset(Place place) const {
        const u32 outer = Op::ALONG_K ? place.line : place.k;
        const u32 inner = Op::ALONG_K ? place.k : place.line;
        return place.line < lines ? (outer * (u32)stride + inner) * ELEMENT_BYTES : OUTSIDE;
    }

    // Whether whole pieces can be loaded through a window. A piece that the last line cuts reads
    // on towards the next k, which is harmless as long as it stays inside the tensor.
    WT_INLINE bool fits_window() const {
        constexpr i64 reach = (OUTSIDE - (1 << 16)) / ELEMENT_BYTES;
        const bool near = stride <= reach / (Op::ALONG_K ? Op::LINES : TILE_K);
        const bool aligned = ((u64)start | stride * ELEMENT_BYTES) % LOAD_ALIGNMENT == 0;
        const bool inside = Op::ALONG_K || lines % PIECE_ELEMENTS == 0 || stride >= PIECE_ELEMENTS;
        return near && aligned && inside;
    }
};
