#include "tile/source.hip"

// layout=blocked_v1. A block is 64 bytes of each of 16 lines, so a wave that loads a fragment takes
// whole cache lines. Blocks follow each other along k.
template <class Op>
struct Source<Op, true> : Source<Op, false> {
    using Rows = Source<Op, false>;
    static constexpr u32 BLOCK_LINES = 16, LINE_BYTES = 64, BLOCK_K = 8 * LINE_BYTES / Op::BITS;
    const i64 first_k;
    const char *const corner = this->start - Rows::bytes(first_k); // of the first line, at k = 0

    WT_INLINE Source(const Work &work) : Rows(work), first_k(work.span.k) {
        this->start = at(0, 0);
    }

    template <class T>
    static WT_INLINE constexpr T along(T k) {
        return (Rows::bytes(k) & ~T{LINE_BYTES - 1}) * T{BLOCK_LINES} +
               (Rows::bytes(k) & T{LINE_BYTES - 1});
    }

    template <class T>
    WT_INLINE T across(T line) const {
        return line / BLOCK_LINES * BLOCK_LINES * (T)this->stride + line % BLOCK_LINES * LINE_BYTES;
    }

    WT_INLINE const char *at(i64 line, i64 k) const {
        return corner + across<u64>(line) + along(first_k + k);
    }

    WT_INLINE u32 offset(Place place) const {
        return place.line < this->lines ? across<u32>(place.line) + along<u32>(place.k) : OUTSIDE;
    }

    // A shallow tile stays in its block, unless it ends it.
    WT_INLINE const char *following(const char *tile) const {
        tile += along(TILE_K);
        const bool ends = TILE_K < BLOCK_K && (u32)(tile - corner) % LINE_BYTES == 0;
        return tile + (ends ? (BLOCK_LINES - 1) * LINE_BYTES : 0);
    }

    WT_INLINE auto staged_at(int line, i64 k, i64 depth) const {
        const i64 block = k - (u64)(first_k + k) % BLOCK_K;
        return Op::staged_at((const typename Op::Element *)at(line, block), k - block,
                             depth - block);
    }
};
