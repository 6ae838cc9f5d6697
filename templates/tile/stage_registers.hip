#include "tile/feed.hip"

// One tile is in LDS while the next is on its way to registers.
constexpr bool DIRECT = false;
constexpr int TILES_AHEAD = 2;

template <class Op>
struct Stager : Feed<Op> {
    static constexpr int ELEMENTS = Source<Op>::PIECE_ELEMENTS, BYTES = ELEMENTS * Op::BITS / 8;
    using Feed<Op>::Feed;
    Words<BYTES> loaded[Op::PASSES][Op::LOADS_PER_PASS];

    // The loads of a pass are neighbours along k.
    WT_INLINE void load(int pass, int i, Window window, u32 offset) {
        loaded[pass][i] = load_bytes<BYTES>(window, offset, i * (u32)this->source.stride);
    }

    WT_INLINE void fetch_lead() {
        WT_UNROLL
        for (int pass = 0; pass < Op::PASSES; pass++) {
            WT_UNROLL
            for (int i = 0; i < Op::LOADS_PER_PASS; i++)
                load(pass, i, this->lead_window(), this->lead_offset(pass, i));
        }
    }

    WT_INLINE void refill(int pass, int buffer) {
        Piece pieces[Op::LOADS_PER_PASS];
        WT_UNROLL
        for (int i = 0; i < Op::LOADS_PER_PASS; i++)
            pieces[i] = Op::template recode<ELEMENTS>(loaded[pass][i]);
        write_pass<Op>(typename Op::Write{}, buffer, pass * THREADS, this->thread, pieces);
        WT_UNROLL
        for (int i = 0; i < Op::LOADS_PER_PASS; i++)
            load(pass, i, this->window(), this->offsets[pass]);
    }
};

// The compiler waits for a load where its register is written to LDS.
template <int PENDING>
WT_INLINE void staging_barrier() {
    barrier();
}
