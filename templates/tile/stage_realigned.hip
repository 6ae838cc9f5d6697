#include "tile/direct_feed.hip"

// Where lines do not start on cache lines, each tile would fetch a cache line that the next one
// fetches again. So the pieces in that cache line come late: with the next tile, in its buffer.
constexpr int CACHE_LINE_BYTES = 128;

template <class Op>
struct Stager : DirectFeed<Op> {
    static constexpr int TILE_BYTES = TILE_K * Op::BITS / 8;
    using DirectFeed<Op>::DirectFeed;
    bool follows_lead = true;

    // Any rule gives right results. This one suits strides that are multiples of a piece.
    WT_INLINE bool is_late(Place place) const {
        const u32 start = (u32)(u64)this->source.start + place.line % 8 * (u32)this->source.stride;
        return (start & (CACHE_LINE_BYTES - PIECE_BYTES)) + this->source.bytes(place.k) >=
               TILE_BYTES;
    }

    WT_INLINE int buffer_of(int buffer, Place place) const {
        return buffer ^ (is_late(place) ? BUFFER_BYTES : 0);
    }

    WT_INLINE void refill(int pass, int buffer) {
        const bool late = is_late(Op::piece(pass * THREADS + this->thread));
        const u32 offset = this->offsets[pass];
        if (follows_lead && late) {
            this->load(pass, buffer, this->lead_window(), this->lead_offset(pass, 0));
        } else if (follows_lead) {
            this->load(pass, buffer, this->window(), offset);
        } else {
            // Only the late pieces of the last refill count. The others stay inside the tensor.
            const i32 last = (this->source.lines - 1) * (i32)this->source.stride + TILE_BYTES;
            const i32 size = uniform(this->remaining > 0    ? WIDE_OPEN
                                     : this->remaining == 0 ? last
                                                            : 0);
            this->load(pass, buffer, window_at(this->next - TILE_BYTES, size),
                       late ? offset : offset + TILE_BYTES);
        }
    }

    WT_INLINE void advance() {
        DirectFeed<Op>::advance();
        follows_lead = false;
    }
};

// A tile is whole only when the next one has landed too.
template <int PENDING>
WT_INLINE void staging_barrier() {
    barrier<(PENDING > TILE_LOADS ? PENDING - TILE_LOADS : 0)>();
}
