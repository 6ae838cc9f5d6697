#include "tile/ring_scales.hip"

// wgmma takes its rows from registers too. So those are the narrow operand, which lanes widen on
// its way out of LDS: one block of rows and one slab of k, while the last is being multiplied.
constexpr int STEPS = TILE_K / B::DEPTH * BLOCKS;

// Of each 8 k in a piece, wgmma wants two neighbours from a lane.
template <class Op>
WT_INLINE u32 own_pair(Piece piece, int eight, typename Op::FragmentScales scales) {
    if constexpr (BY_NIBBLES)
        return Op::widen(piece[eight], lane_index() / MFMA_LINES, scales);
    const auto bytes = Op::template recode<32 / Op::BITS>(own_elements<Op::BITS>(piece));
    return Op::widen(bytes[eight / 2], eight % 2, scales);
}

struct WidenedRows {
    static constexpr int PIECE_K = 8 * PIECE_BYTES / A::BITS, SLICES = B::DEPTH / MFMA_K;
    Piece slices[SLICES]; // the operand of each instruction

    WT_INLINE void read(const Ring &ring, u32 own_row, int step) {
        WT_UNROLL
        for (int i = 0; i < 2 * SLICES; i++) {
            const int half = i % 2, line = A::fragment_line(step % BLOCKS * 2 + half);
            const int k = step / BLOCKS * B::DEPTH + i / 2 * MFMA_K;
            const u32 own = swizzled<A>(own_row * A::ROW_BYTES + k / PIECE_K * PIECE_BYTES);
            const Piece piece =
                *(const Piece *)(ring.buffer() + own + (A::LDS_START + line * A::ROW_BYTES));
            const A::FragmentScales scales = scales_in<A>(ring, {(int)own_row, 0}, line, k);
            slices[i / 2][half] = own_pair<A>(piece, k % PIECE_K / 8, scales);
            slices[i / 2][half + 2] = own_pair<A>(piece, k % PIECE_K / 8 + 1, scales);
        }
    }
};

WT_INLINE Sums sum_tile(const Work &work, Ring &ring) {
    const u32 own_row = lane_row(wave_index(), lane_index());
    Sums sums = {};
    WT_ROLLED
    for (int left = k_tiles_of(work); left > 0; left--, ring.advance()) {
        WidenedRows rows[STEPS];
        ring.wait_until_full();
        rows[0].read(ring, own_row, 0);
        WT_UNROLL
        for (int step = 0; step < STEPS; step++) {
            const int row = step % BLOCKS * 2, k = step / BLOCKS * B::DEPTH;
            hold(rows[step].slices);
            open_batch();
            WT_UNROLL
            for (int i = 0; i < WidenedRows::SLICES; i++)
                wgmma(sums.of[row], sums.of[row + 1], rows[step].slices[i],
                      descriptor<B>(ring.buffer(), 0, k + i * MFMA_K), true);
            close_batch();
            if (step + 1 < STEPS)
                rows[step + 1].read(ring, own_row, step + 1);
            wait_for_batches<0>();
        }
        ring.release();
    }
    WT_UNROLL
    for (auto &row : sums.of)
        hold(row);
    return sums;
}
