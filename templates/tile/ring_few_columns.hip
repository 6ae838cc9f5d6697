#include "tile/ring_scales.hip"

// wgmma is slow to take rows from registers, which shows when there are few columns to multiply
// them by. So here lanes read the columns too, and use mma.sync. Of each slab, a lane has one run
// of neighbouring k in both operands.
constexpr int RUN = B::DEPTH * MFMA_LINES / WAVE_SIZE, PAIRS = RUN / 2;

// A run of one narrow row, widened.
WT_INLINE Vector<u32, PAIRS> read_row(const Ring &ring, Place own, int line, int k) {
    using Stored = Words<RUN * A::BITS / 8>;
    const u32 offset = swizzled<A>(own.line * A::ROW_BYTES + (k + own.k) * A::BITS / 8);
    const Stored stored =
        *(const Stored *)(ring.buffer() + offset + (A::LDS_START + line * A::ROW_BYTES));
    const A::FragmentScales scales = scales_in<A>(ring, own, line, k);
    Vector<u32, PAIRS> pairs;
    WT_UNROLL
    for (int i = 0; i < PAIRS; i++)
        pairs[i] = BY_NIBBLES ? A::widen(stored[i / 4], i % 4, scales)
                              : A::widen(A::recode<RUN>(stored)[i / 2], i % 2, scales);
    return pairs;
}

WT_INLINE Vector<u32, PAIRS> read_column(const Ring &ring, Place own, int line, int k) {
    const char *slab =
        ring.buffer() + B::LDS_START + (k / B::DEPTH * B::LINES + line) * B::ROW_BYTES;
    const u32 offset = own.line * B::ROW_BYTES + own.k * B::BITS / 8;
    const Piece pieces[] = {*(const Piece *)(slab + swizzled<B>(offset)),
                            *(const Piece *)(slab + swizzled<B>(offset + PIECE_BYTES))};
    return *(const Vector<u32, PAIRS> *)pieces;
}

template <int FRAGMENTS>
WT_INLINE Sums sum_columns(const Work &work, Ring &ring) {
    const Place own_column = {lane_index() % MFMA_LINES, lane_index() / MFMA_LINES * RUN};
    const Place own_row = {lane_row(wave_index(), lane_index()), own_column.k};
    Sums sums = {};
    WT_ROLLED
    for (int left = k_tiles_of(work); left > 0; left--, ring.advance()) {
        ring.wait_until_full();
        WT_UNROLL
        for (int k = 0; k < TILE_K; k += B::DEPTH) {
            Vector<u32, PAIRS> a[A::FRAGMENTS], b[FRAGMENTS];
            WT_UNROLL
            for (int i = 0; i < FRAGMENTS; i++)
                b[i] = read_column(ring, own_column, i * MFMA_LINES, k);
            WT_UNROLL
            for (int i = 0; i < A::FRAGMENTS; i++)
                a[i] = read_row(ring, own_row, A::fragment_line(i), k);
            WT_UNROLL
            for (int i = 0; i < PAIRS / 2 * BLOCKS * FRAGMENTS; i++) {
                const int column = i % FRAGMENTS, row = i / FRAGMENTS % BLOCKS * 2;
                const int e = i / FRAGMENTS / BLOCKS * 2;
                mfma_pair({b[column][e], b[column][e + 1]}, {a[row][e], a[row][e + 1]},
                          {a[row + 1][e], a[row + 1][e + 1]}, sums.of[row][column],
                          sums.of[row + 1][column]);
            }
        }
        order_with_engines(); // or the next load could overtake the last reads
        ring.release();
    }
    return sums;
}

WT_INLINE Sums sum_tile(const Work &work, Ring &ring) {
    if (work.tile.columns <= MFMA_LINES)
        return sum_columns<1>(work, ring);
    if (work.tile.columns <= 2 * MFMA_LINES)
        return sum_columns<2>(work, ring);
    return sum_columns<B::FRAGMENTS>(work, ring);
}
