#include "epilogue/store.hip"

// Stores one vector of each of a lane's rows. The inputs of several rows are loaded first, since
// no load may pass a store: the output can be the same memory.
WT_INLINE void store_columns(const Arguments &args, const Tile &tile, const Sums &sums, int own_row,
                             i64 column, int vector) {
    const ColumnInputs<VECTOR> by_column = column_inputs<VECTOR>(args, tile.batch, column);
    const i64 first_row = tile.row + own_row;
    WT_UNROLL
    for (int first = 0; first < A::FRAGMENTS; first += ROWS_AT_ONCE) {
        RowInputs<VECTOR> by_row[ROWS_AT_ONCE] = {};
        WT_UNROLL
        for (int i = first; i < first + ROWS_AT_ONCE; i++)
            if (A::fragment_line(i) < tile.rows - own_row)
                by_row[i - first] =
                    row_inputs<VECTOR>(args, tile.batch, first_row + A::fragment_line(i), column);
        WT_UNROLL
        for (int i = first; i < first + ROWS_AT_ONCE; i++)
            if (A::fragment_line(i) < tile.rows - own_row)
                store_results<VECTOR>(args, tile.batch, first_row + A::fragment_line(i), column,
                                      by_column, by_row[i - first], vector_of(sums, i, vector));
    }
}

WT_INLINE void store_tile(const Arguments &args, const Tile &tile, const Sums &sums) {
    const int own_row = lane_row(wave_index(), lane_index());
    const int own_column = lane_column(wave_index(), lane_index());
    const int whole = tile.columns & -VECTOR, cut = tile.columns - whole;
    WT_UNROLL
    for (int vector = 0; vector < ROW_VECTORS; vector++) {
        const int column = own_column + vector_column(vector);
        if (column < whole) {
            store_columns(args, tile, sums, own_row, tile.column + column, vector);
        } else if (column < tile.columns && own_row < tile.rows) {
            WT_UNROLL
            for (int i = 0; i < A::FRAGMENTS; i++)
                ((SumVector *)lds)[own_row + A::fragment_line(i)] = vector_of(sums, i, vector);
        }
    }
    // The vectors that the edge cuts have gone to LDS, so that one short loop serves them all.
    if (cut > 0) {
        barrier();
        WT_ROLLED
        for (u32 i = thread_index(); i < (u32)tile.rows * VECTOR; i += THREADS)
            if (i % VECTOR < (u32)cut)
                finish<1>(args, tile.batch, tile.row + i / VECTOR, tile.column + whole + i % VECTOR,
                          ((Sum *)lds)[i]);
    }
}
