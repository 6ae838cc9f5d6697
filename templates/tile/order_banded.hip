#include "tile/order.hip"

WT_INLINE Tile find_tile(const Arguments &args, u32 index) {
    const u32 down = args.tiles_down, across = args.tiles_across;
    const u32 batch = BATCHED ? index / (down * across) : 0;
    return tile_in_bands(args, batch, index - batch * down * across, down, across);
}
