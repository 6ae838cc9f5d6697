#include "epilogue/store.hip"

// Workgroups that share a tile each leave their sums in a slot of the workspace. A second launch
// adds the slots in order and runs the epilogue, so nothing waits and every run gives equal bits.

WT_INLINE Sum *slot_at(const Arguments &args, u32 slot, int dot, int row, int column) {
    return (Sum *)args.workspace + (i64)slot * (DOTS * TILE_ROWS * TILE_COLUMNS) +
           ((dot * TILE_ROWS + row) * TILE_COLUMNS + column);
}

// Calls visit(fragment, vector, row, column) for each of a lane's vectors that starts in the tile.
template <class Visit>
WT_INLINE void visit_vectors(const Tile &tile, Visit visit) {
    const int own_row = lane_row(wave_index(), lane_index());
    const int own_column = lane_column(wave_index(), lane_index());
    WT_UNROLL
    for (int i = 0; i < ROW_FRAGMENTS; i++) {
        WT_UNROLL
        for (int vector = 0; vector < ROW_VECTORS; vector++) {
            const int row = own_row + A::fragment_line(i);
            const int column = own_column + vector_column(vector);
            if (row < tile.rows && column < tile.columns)
                visit(i, vector, row, column);
        }
    }
}

WT_INLINE void store_partial_sums(const Arguments &args, const Tile &tile, const Sums &sums,
                                  u32 slot) {
    visit_vectors(tile, [&](int i, int vector, int row, int column) {
        WT_UNROLL
        for (int dot = 0; dot < DOTS; dot++)
            store_vector<VECTOR>(slot_at(args, slot, dot, row, column),
                                 vector_of(sums, i, vector).of[dot]);
    });
}

// The span of `count` k tiles from `first` on, less what lies beyond the end of k.
WT_INLINE Span span_of(const Arguments &args, u32 first, u32 count) {
    const i64 k = smaller((i64)first * TILE_K, dot_depth(args));
    return {k, smaller((i64)count * TILE_K, dot_depth(args) - k)};
}
