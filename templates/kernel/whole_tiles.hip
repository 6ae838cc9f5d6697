#include "tile/order_banded.hip"

// Each workgroup computes one tile.
WT_INLINE void gemm(const Arguments &args) {
    const u32 tiles = args.tiles;
    if (workgroup_index() >= tiles)
        return;
    const Tile tile = find_tile(args, gather_by_die(workgroup_index(), tiles));
    store_tile(args, tile, sum_tile({args, tile, {0, dot_depth(args)}}));
}
