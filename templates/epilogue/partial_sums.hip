#include "epilogue/store.hip"

// Workgroups that share a tile each leave their sums in a slot of the workspace. A second launch
// adds the slots in order and runs the epilogue, so nothing waits and every run gives equal bits.

// A lane stores FINISH_VECTOR sums at a time. A row is ordered so that a wave's store has no gaps.
WT_INLINE u32 slot_column(u32 column) {
    constexpr u32 lanes = WAVE_SIZE / MFMA_LINES, run = lanes * VECTOR;
    return column / run * run +
           (column % VECTOR / FINISH_VECTOR * lanes + column % run / VECTOR) * FINISH_VECTOR;
}

WT_INLINE Sum *slot_at(const Arguments &args, u32 slot, int dot, int row, int column) {
    return (Sum *)args.workspace + (i64)slot * (DOTS * TILE_ROWS * TILE_COLUMNS) +
           ((dot * TILE_ROWS + row) * TILE_COLUMNS + slot_column(column));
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
        const Dots<VECTOR> dots = vector_of(sums, i, vector);
        WT_UNROLL
        for (int first = 0; first < DOTS * VECTOR; first += FINISH_VECTOR) {
            const int dot = first / VECTOR, at = first % VECTOR;
            Vector<Sum, FINISH_VECTOR> piece;
            WT_UNROLL
            for (int e = 0; e < FINISH_VECTOR; e++)
                piece[e] = dots.of[dot][at + e];
            store_vector<FINISH_VECTOR>(slot_at(args, slot, dot, row, column + at), piece);
        }
    });
}

// The span of `count` k tiles from `first` on, less what lies beyond the end of k.
WT_INLINE Span span_of(const Arguments &args, u32 first, u32 count) {
    const i64 k = smaller((i64)first * TILE_K, dot_depth(args));
    return {k, smaller((i64)count * TILE_K, dot_depth(args) - k)};
}
