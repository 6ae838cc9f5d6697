#include "tile/vectors.hip"

template <int N>
WT_INLINE Results<N> store_results(const Arguments &args, i64 batch, i64 row, i64 column,
                                   const ColumnInputs<N> &by_column, const RowInputs<N> &by_row,
                                   const Dots<N> &dots) {
    Results<N> results;
    WT_UNROLL
    for (int e = 0; e < N; e++)
        epilogue(args, by_column, by_row, dots, e, results);
    store_outputs(args, batch, row, column, results);
    return results;
}

// Runs the epilogue on N neighbouring sums, and stores them.
template <int N>
WT_INLINE Results<N> finish(const Arguments &args, i64 batch, i64 row, i64 column,
                            const Dots<N> &dots) {
    return store_results<N>(args, batch, row, column, column_inputs<N>(args, batch, column),
                            row_inputs<N>(args, batch, row, column), dots);
}

template <int N>
WT_INLINE Dots<1> element_of(const Dots<N> &dots, int e) {
    Dots<1> one;
    WT_UNROLL
    for (int dot = 0; dot < DOTS; dot++)
        one.of[dot] = dots.of[dot][e];
    return one;
}
