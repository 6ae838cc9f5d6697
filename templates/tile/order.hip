#include "tile/work.hip"

// Workgroups are dealt to the dies in turn, and each die has its own L2. This renumbers them so
// that a die gets a run of neighbours.
WT_INLINE u32 gather_by_die(u32 index, u32 count) {
    const u32 die = index % DIES;
    return die * (count / DIES) + smaller(die, count % DIES) + index / DIES;
}

WT_INLINE Tile tile_at(const Arguments &args, u32 batch, u32 down, u32 across) {
    const i64 row = (i64)down * TILE_ROWS, column = (i64)across * TILE_COLUMNS;
    return {batch, row, column, (int)smaller<i64>(output_rows(args) - row, TILE_ROWS),
            (int)smaller<i64>(output_columns(args) - column, TILE_COLUMNS)};
}

// Counts down a band of tile rows before it steps across, so that a run of tiles is nearly square
// and shares most of its operands.
WT_INLINE Tile tile_in_bands(const Arguments &args, u32 batch, u32 index, u32 down, u32 across) {
    if (down == 1) // two divisions would show in a kernel that takes microseconds
        return tile_at(args, batch, 0, index);
    const u32 band = index / across / BAND * BAND;
    const u32 height = smaller<u32>(down - band, BAND), in_band = index - band * across;
    return tile_at(args, batch, band + in_band % height, in_band / height);
}
