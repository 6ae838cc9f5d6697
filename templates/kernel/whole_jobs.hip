#include "epilogue/store_inner_tile.hip"
#include "tile/order_banded.hip"

// A job is a whole tile.
WT_INLINE Work work_of(const Arguments &args, u32 job) {
    return {args, find_tile(args, job), {0, dot_depth(args)}};
}

WT_INLINE void store_job(const Work &work, u32 job, const Sums &sums) {
    if (work.tile.rows == TILE_ROWS && work.tile.columns == TILE_COLUMNS)
        return store_inner_tile(work.args, work.tile, sums);
    if (work.tile.columns % VECTOR != 0) // a slower wave may still be reading the last cut vectors
        barrier();
    store_tile(work.args, work.tile, sums);
}
