#include "epilogue/partial_sums.hip"
#include "tile/order_banded.hip"

// A tile is SPLIT_K jobs. Neighbours take the same part of k, to share its operands.
WT_INLINE Work work_of(const Arguments &args, u32 job) {
    const u32 tiles = args.tiles, share = args.share;
    return {args, find_tile(args, job % tiles), span_of(args, job / tiles * share, share)};
}

WT_INLINE void store_job(const Work &work, u32 job, const Sums &sums) {
    const u32 tiles = work.args.tiles;
    store_partial_sums(work.args, work.tile, sums, job % tiles * SPLIT_K + job / tiles);
}

#include "kernel/finish_split.hip"
