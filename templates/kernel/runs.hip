// Sums a tile over a span of k. The last k tile leads, so that only the pipeline's start deals with
// an edge. Operands that do not fit a window take the same tiles in the same order, one to a run.
WT_INLINE Sums sum_tile(const Work &work) {
    const i64 depth = work.span.depth;
    const bool by_window = Source<A>(work).fits_window() && Source<B>(work).fits_window();
    const int tiles = (u64)(depth + TILE_K - 1) / TILE_K, per_run = by_window ? tiles : 1;
    Sums sums = {};
    WT_ROLLED
    for (int done = 0; done < tiles; done += per_run) {
        const i64 lead_k = (i64)((done == 0 ? tiles : done) - 1) * TILE_K;
        const Run run = {lead_k, (int)smaller<i64>(depth - lead_k, TILE_K), per_run, by_window};
        pipeline(sums, {work, run}, {work, run});
    }
    WT_UNROLL
    for (int i = 0; i < A::FRAGMENTS * B::FRAGMENTS; i++)
        keep_whole(sums.of[i / B::FRAGMENTS][i % B::FRAGMENTS]);
    return sums;
}
