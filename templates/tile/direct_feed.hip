#include "target/load_to_lds.hip"
#include "tile/feed.hip"

// Tiles go from memory straight into a ring of LDS buffers.
constexpr bool DIRECT = true;
constexpr int TILES_AHEAD = BUFFERS;

template <class Op>
struct DirectFeed : Feed<Op> {
    using Feed<Op>::Feed;
    const int wave = wave_index();

    WT_INLINE void load(int pass, int buffer, Window window, u32 offset) {
        const int first_piece = pass * THREADS + wave * WAVE_SIZE;
        load_pieces_to_lds(lds + buffer + Op::LDS_START + first_piece * PIECE_BYTES, window,
                           offset);
    }

    WT_INLINE void fetch_lead() {
        WT_UNROLL
        for (int pass = 0; pass < Op::PASSES; pass++)
            load(pass, 0, this->lead_window(), this->lead_offset(pass, 0));
    }
};
