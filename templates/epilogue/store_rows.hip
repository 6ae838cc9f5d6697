#include "epilogue/store.hip"

// A wave's own sums make short runs in many rows, and memory takes whole sectors. So the sums go
// through LDS, in a round for each fragment of rows, and neighbouring lanes then store along a row.
constexpr int ROUND_ROWS = TILE_ROWS / ROW_FRAGMENTS, ROW_THREADS = TILE_COLUMNS / STORED_VECTOR;
constexpr int PASS_ROWS = THREADS / ROW_THREADS;
constexpr int ROUND_PASSES = (ROUND_ROWS + PASS_ROWS - 1) / PASS_ROWS;

// A piece of padding puts neighbouring rows on different banks.
WT_INLINE Sum *parked_at(int dot, int row, int column) {
    constexpr int stride = TILE_COLUMNS + PIECE_BYTES / sizeof(Sum);
    return (Sum *)lds + ((dot * ROUND_ROWS + row) * stride + column);
}

template <int N>
struct __attribute__((packed, aligned(N > 1 ? PIECE_BYTES : sizeof(Sum)))) Parked {
    Vector<Sum, N> sums;
};

WT_INLINE void park(const Sums &sums, int fragment) {
    const int row = lane_row(wave_index(), lane_index());
    const int column = lane_column(wave_index(), lane_index());
    WT_UNROLL
    for (int i = 0; i < DOTS * ROW_VECTORS; i++)
        ((Parked<VECTOR> *)parked_at(i % DOTS, row, column + vector_column(i / DOTS)))->sums =
            vector_of(sums, fragment, i / DOTS).of[i % DOTS];
}

template <int N>
WT_INLINE Dots<N> parked(int row, int column) {
    Dots<N> dots;
    WT_UNROLL
    for (int dot = 0; dot < DOTS; dot++)
        dots.of[dot] = ((const Parked<N> *)parked_at(dot, row, column))->sums;
    return dots;
}

WT_INLINE void store_tile(const Arguments &args, const Tile &tile, const Sums &sums) {
    constexpr int N = STORED_VECTOR;
    const u32 thread = thread_index();
    const int own_row = thread / ROW_THREADS, own_column = thread % ROW_THREADS * N;
    const int whole = tile.columns & -N, cut = tile.columns - whole;
    const bool stores = own_row < PASS_ROWS && own_column < whole;
    const i64 column = tile.column + own_column;
    ColumnInputs<N> by_column = {};
    if (stores)
        by_column = column_inputs<N>(args, tile.batch, column);
    WT_ROLLED
    for (int top = 0; top < tile.rows; top += ROUND_ROWS) {
        const int rows = smaller(tile.rows - top, ROUND_ROWS), end = stores ? rows - own_row : 0;
        const i64 row = tile.row + top + own_row;
        // No load may pass a store, since the output can be the same memory as an input.
        RowInputs<N> by_row[ROUND_PASSES] = {};
        WT_UNROLL
        for (int i = 0; i < ROUND_PASSES; i++)
            if (i * PASS_ROWS < end)
                by_row[i] = row_inputs<N>(args, tile.batch, row + i * PASS_ROWS, column);
        if (top > 0)
            barrier();
        WT_UNROLL
        for (int i = 0; i < ROW_FRAGMENTS; i++)
            if (top == i * ROUND_ROWS)
                park(sums, i), pin();
        barrier();
        WT_UNROLL
        for (int i = 0; i < ROUND_PASSES; i++)
            if (i * PASS_ROWS < end)
                store_results<N>(args, tile.batch, row + i * PASS_ROWS, column, by_column,
                                 by_row[i], parked<N>(own_row + i * PASS_ROWS, own_column));
        WT_ROLLED
        for (u32 i = thread; cut > 0 && i < (u32)rows * N; i += THREADS)
            if ((int)(i % N) < cut)
                finish<1>(args, tile.batch, tile.row + top + i / N, tile.column + whole + i % N,
                          parked<1>(i / N, whole + i % N));
    }
}
