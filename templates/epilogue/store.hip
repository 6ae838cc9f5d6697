#include "target/global.hip"
#include "tile/vectors.hip"

template <int N>
WT_INLINE void store_results(const Arguments &args, i64 batch, i64 row, i64 column,
                             const ColumnInputs<N> &by_column, const RowInputs<N> &by_row,
                             Vector<Sum, N> sums) {
    Vector<Output, N> results;
    WT_UNROLL
    for (int e = 0; e < N; e++)
        results[e] = epilogue(args, by_column, by_row, e, sums[e]);
    store_vector<N>(output_at(args, batch, row, column), results);
}

// Runs the epilogue on N neighbouring sums, and stores them.
template <int N>
WT_INLINE void finish(const Arguments &args, i64 batch, i64 row, i64 column, Vector<Sum, N> sums) {
    store_results<N>(args, batch, row, column, column_inputs<N>(args, batch, column),
                     row_inputs<N>(args, batch, row, column), sums);
}
