#include "epilogue/store.hip"

// For a tile that no edge cuts, on a CU that has no other work to hide its loads. They run
// VECTORS_AHEAD of the stores, which is safe in place too: an element is loaded before it is
// stored.
WT_INLINE void store_inner_tile(const Arguments &args, const Tile &tile, const Sums &sums) {
    const i64 row = tile.row + lane_row(wave_index(), lane_index());
    const i64 column = tile.column + lane_column(wave_index(), lane_index());
    ColumnInputs<VECTOR> by_column[ROW_VECTORS];
    RowInputs<VECTOR> by_row[ROW_VECTORS][ROW_FRAGMENTS];
    Tallies tallies;
    WT_UNROLL
    for (int vector = -VECTORS_AHEAD; vector < ROW_VECTORS; vector++) {
        if (const int ahead = vector + VECTORS_AHEAD; ahead < ROW_VECTORS) {
            by_column[ahead] =
                column_inputs<VECTOR>(args, tile.batch, column + vector_column(ahead));
            WT_UNROLL
            for (int i = 0; i < ROW_FRAGMENTS; i++)
                by_row[ahead][i] = row_inputs<VECTOR>(args, tile.batch, row + A::fragment_line(i),
                                                      column + vector_column(ahead));
        }
        if (vector < 0)
            continue;
        WT_UNROLL
        for (int i = 0; i < ROW_FRAGMENTS; i++)
            tallies.add(i, store_results<VECTOR>(args, tile.batch, row + A::fragment_line(i),
                                                 column + vector_column(vector), by_column[vector],
                                                 by_row[vector][i], vector_of(sums, i, vector)));
        tallies.end_vector(args, tile, column + vector_column(vector));
    }
    tallies.end_tile(args, tile);
}
