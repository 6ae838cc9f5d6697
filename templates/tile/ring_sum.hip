#include "tile/ring_product.hip"

// The matrix unit keeps the sums. One k tile is queued behind another, so it never waits.
WT_INLINE Sums sum_tile(const Work &work, Ring &ring) {
    Sums sums = {};
    Ring before = ring;
    const int tiles = k_tiles_of(work), warpgroup = warpgroup_index();
    WT_ROLLED
    for (int tile = 0; tile < tiles; tile++) {
        ring.wait_until_full();
        open_batch();
        WT_UNROLL
        for (int block = 0; block < BLOCKS; block++)
            multiply_block<true>(sums.of[2 * block], sums.of[2 * block + 1], ring, warpgroup,
                                 block);
        close_batch();
        wait_for_batches<1>();
        if (tile > 0)
            before.release();
        before = ring;
        ring.advance();
    }
    wait_for_batches<0>();
    if (tiles > 0)
        before.release();
    WT_UNROLL
    for (auto &row : sums.of)
        hold(row);
    return sums;
}
