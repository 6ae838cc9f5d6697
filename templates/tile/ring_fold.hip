#include "tile/multiply_add.hip"
#include "tile/ring_product.hip"
#include "tile/ring_scales.hip"

template <class Op>
WT_INLINE auto scale_of(const Ring &ring, int own, int line) {
    if constexpr (Op::SCALED)
        return ScaleTable<Op>(ring).at({own, 0}, line, 0).scale;
    else
        return 1;
}

// Each k tile is summed apart, and added to the total with its scales. That also keeps the matrix
// unit's short sums of 8-bit floats from drifting. While one warpgroup adds, the other multiplies.
WT_INLINE Sums sum_tile(const Work &work, Ring &ring) {
    const int warpgroup = warpgroup_index(), own_row = lane_row(wave_index(), lane_index());
    const int own_column = lane_index() / MFMA_LINES * 2;
    Sums sums = {};
    WT_ROLLED
    for (int left = k_tiles_of(work); left > 0; left--, ring.advance()) {
        ring.wait_until_full();
        WT_UNROLL
        for (int block = 0; block < BLOCKS; block++) {
            Partials partials[2][B::FRAGMENTS];
            open_batch();
            multiply_block<false>(partials[0], partials[1], ring, warpgroup, block);
            close_batch();
            wait_for_batches<0>();
            hold(partials[0]), hold(partials[1]);
            WT_UNROLL
            for (int i = 0; i < 4 * B::FRAGMENTS; i++) {
                const int half = i / 2 % 2, row = 2 * block + half, column = i / 4, e = i % 2;
                const Sum scale = times(scale_of<A>(ring, own_row, A::fragment_line(row)),
                                        scale_of<B>(ring, own_column, column * MFMA_LINES + e));
                Sum &sum = sums.of[row][column][e];
                sum = multiply_add(partials[half][column][e], scale, sum);
            }
            hold(sums.of[2 * block]), hold(sums.of[2 * block + 1]);
        }
        ring.release();
    }
    return sums;
}
