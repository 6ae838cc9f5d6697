#include "tile/order.hip"

// Thin tiles at the edges come last. They are then the ones that get shared, which is cheap
// because they have few partial sums.
WT_INLINE Tile find_tile(const Arguments &args, u32 index) {
    const u32 down = args.tiles_down, across = args.tiles_across;
    const u32 batch = BATCHED ? index / (down * across) : 0;
    const u32 thick_down = (output_rows(args) + TILE_ROWS * 3 / 4) / (u64)TILE_ROWS;
    const u32 thick_across = (output_columns(args) + TILE_COLUMNS * 3 / 4) / (u64)TILE_COLUMNS;
    index -= batch * down * across;
    if (index < thick_down * thick_across)
        return tile_in_bands(args, batch, index, thick_down, thick_across);
    if (index < thick_down * across)
        return tile_at(args, batch, index - thick_down * thick_across, thick_across);
    return tile_at(args, batch, thick_down, index - thick_down * across);
}
