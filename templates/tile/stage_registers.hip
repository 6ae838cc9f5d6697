#include "tile/feed.hip"

// One tile is in LDS while the next is on its way to registers.
constexpr bool DIRECT = false;
constexpr int TILES_AHEAD = 2;

template <class Op>
struct Stager : Feed<Op> {
    using Feed<Op>::Feed;
    Piece pieces[Op::PASSES][Op::LOADS_PER_PASS];

    // The loads of a pass are neighbours along k.
    WT_INLINE u32 load_offset(int load) const {
        return load * (u32)this->source.stride * ELEMENT_BYTES;
    }

    WT_INLINE void fetch_lead() {
        WT_UNROLL
        for (int pass = 0; pass < Op::PASSES; pass++) {
            WT_UNROLL
            for (int load = 0; load < Op::LOADS_PER_PASS; load++)
                pieces[pass][load] = load_piece(this->lead_window(), this->lead_offset(pass, load),
                                                load_offset(load));
        }
    }

    WT_INLINE void refill(int pass, int buffer) {
        write_pass<Op>(typename Op::Write{}, buffer, pass * THREADS, this->thread, pieces[pass]);
        WT_UNROLL
        for (int load = 0; load < Op::LOADS_PER_PASS; load++)
            pieces[pass][load] = load_piece(this->window(), this->offsets[pass], load_offset(load));
    }
};

// The compiler waits for a load where its register is written to LDS.
template <int PENDING>
WT_INLINE void staging_barrier() {
    barrier();
}
