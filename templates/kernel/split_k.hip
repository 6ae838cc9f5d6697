#include "epilogue/partial_sums.hip"
#include "tile/order_banded.hip"

// SPLIT_K workgroups share each tile. Neighbours take the same part of k, to share its operands.
WT_INLINE void gemm(const Arguments &args) {
    const u32 tiles = args.tiles, share = args.share;
    if (workgroup_index() >= tiles * SPLIT_K)
        return;
    const u32 index = gather_by_die(workgroup_index(), tiles * SPLIT_K);
    const u32 part = index / tiles, number = index % tiles;
    const Tile tile = find_tile(args, number);
    const Sums sums = sum_tile({args, tile, span_of(args, part * share, share)});
    store_partial_sums(args, tile, sums, number * SPLIT_K + part);
}

#include "kernel/finish_split.hip"
