#include "epilogue/store.hip"

// Stores one vector of each of a lane's rows. The inputs of several rows are loaded first, since
// no load may pass a store: the output can be the same memory.
WT_INLINE void store_columns(const Arguments &args, const Tile &tile, const Sums &sums, int own_row,
                             i64 column, int vector, Tallies &tallies) {
    const ColumnInputs<VECTOR> by_column = column_inputs<VECTOR>(args, tile.batch, column);
    const i64 first_row = tile.row + own_row;
    WT_UNROLL
    for (int first = 0; first < ROW_FRAGMENTS; first += ROWS_AT_ONCE) {
        RowInputs<VECTOR> by_row[ROWS_AT_ONCE] = {};
        WT_UNROLL
        for (int i = first; i < first + ROWS_AT_ONCE; i++)
            if (A::fragment_line(i) < tile.rows - own_row)
                by_row[i - first] =
                    row_inputs<VECTOR>(args, tile.batch, first_row + A::fragment_line(i), column);
        WT_UNROLL
        for (int i = first; i < first + ROWS_AT_ONCE; i++)
            if (A::fragment_line(i) < tile.rows - own_row)
                tallies.add(i, store_results<VECTOR>(
                                   args, tile.batch, first_row + A::fragment_line(i), column,
                                   by_column, by_row[i - first], vector_of(sums, i, vector)));
    }
    tallies.end_vector(args, tile, column);
}

WT_INLINE void store_tile(const Arguments &args, const Tile &tile, const Sums &sums) {
    const int own_row = lane_row(wave_index(), lane_index());
    const int own_column = lane_column(wave_index(), lane_index());
    const int whole = tile.columns & -VECTOR, cut = tile.columns - whole;
    Tallies tallies;
    WT_UNROLL
    for (int vector = 0; vector < ROW_VECTORS; vector++) {
        const int column = own_column + vector_column(vector);
        if (column < whole) {
            store_columns(args, tile, sums, own_row, tile.column + column, vector, tallies);
        } else if (column < tile.columns && own_row < tile.rows) {
            WT_UNROLL
            for (int i = 0; i < ROW_FRAGMENTS; i++) {
                const Dots<VECTOR> dots = vector_of(sums, i, vector);
                WT_UNROLL
                for (int dot = 0; dot < DOTS; dot++)
                    *(Vector<Sum, VECTOR> *)cut_row<Sum>(dot, own_row + A::fragment_line(i)) =
                        dots.of[dot];
            }
        }
    }
    // The vectors that the edge cuts have gone to LDS, so that one short loop serves them all.
    if (cut > 0) {
        barrier();
        WT_ROLLED
        for (u32 i = thread_index(); i < (u32)tile.rows * VECTOR; i += THREADS) {
            const int row = i / VECTOR, e = i % VECTOR;
            Dots<1> dots;
            WT_UNROLL
            for (int dot = 0; dot < DOTS; dot++)
                dots.of[dot] = cut_row<Sum>(dot, row)[e];
            if (e < cut)
                tallies.keep_cut(
                    row, e,
                    finish<1>(args, tile.batch, tile.row + row, tile.column + whole + e, dots));
        }
        tallies.add_cut(args, tile, whole);
    }
    tallies.end_tile(args, tile);
}
