#include "tile/ring_gemm.hip"

// Starts to multiply a block by all columns, over the k tile in the ring's present buffer.
template <bool ADDS, class Row>
WT_INLINE void multiply_block(Row &upper, Row &lower, const Ring &ring, int warpgroup, int block) {
    const int line = (block * WARPGROUPS + warpgroup) * WARPGROUP_ROWS;
    WT_UNROLL
    for (int k = 0; k < TILE_K; k += MFMA_K)
        wgmma(upper, lower, descriptor<A>(ring.buffer(), line, k),
              descriptor<B>(ring.buffer(), 0, k), ADDS || k > 0);
}
