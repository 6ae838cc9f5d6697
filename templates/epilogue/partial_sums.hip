#include "epilogue/store.hip"

// Workgroups that share a tile each leave their sums in a slot of the workspace. A second launch
// adds the slots in order and runs the epilogue, so nothing waits and every run gives equal bits.

WT_INLINE Sum *slot_at(const Arguments &args, u32 slot, int row, int column) {
    return args.workspace + (i64)slot * (TILE_ROWS * TILE_COLUMNS) + (row * TILE_COLUMNS + column);
}

WT_INLINE void store_partial_sums(const Arguments &args, const Tile &tile, const Sums &sums,
                                  u32 slot) {
    const int own_row = lane_row(wave_index(), lane_index());
    const int own_column = lane_column(wave_index(), lane_index());
    WT_UNROLL
    for (int i = 0; i < A::FRAGMENTS; i++) {
        WT_UNROLL
        for (int vector = 0; vector < ROW_VECTORS; vector++) {
            const int row = own_row + A::fragment_line(i);
            const int column = own_column + vector_column(vector);
            if (row < tile.rows && column < tile.columns)
                store_vector<VECTOR>(slot_at(args, slot, row, column), vector_of(sums, i, vector));
        }
    }
}

// In the second launch a thread has FINISH_VECTOR sums, and a tile takes FINISH_PARTS workgroups.
WT_INLINE void add_partial_sums(const Arguments &args, const Tile &tile, int part, u32 first_slot,
                                int slots) {
    const u32 first = (part * THREADS + thread_index()) * FINISH_VECTOR;
    const int row = first / TILE_COLUMNS, column = first % TILE_COLUMNS;
    if (row >= tile.rows || column >= tile.columns)
        return;
    Vector<Sum, FINISH_VECTOR> total = {};
    WT_ROLLED
    for (int slot = 0; slot < slots; slot += SLOTS_AT_ONCE) {
        Vector<Sum, FINISH_VECTOR> parts[SLOTS_AT_ONCE] = {};
        WT_UNROLL
        for (int i = 0; i < SLOTS_AT_ONCE; i++)
            if (slot + i < slots)
                parts[i] =
                    load_vector<FINISH_VECTOR>(slot_at(args, first_slot + slot + i, row, column));
        WT_UNROLL
        for (int i = 0; i < SLOTS_AT_ONCE; i++)
            total += parts[i];
    }
    if (column + FINISH_VECTOR <= tile.columns)
        return finish<FINISH_VECTOR>(args, tile.batch, tile.row + row, tile.column + column, total);
    WT_ROLLED
    for (int e = 0; column + e < tile.columns; e++)
        finish<1>(args, tile.batch, tile.row + row, tile.column + column + e, total[e]);
}

// The span of `count` k tiles from `first` on, less what lies beyond the end of k.
WT_INLINE Span span_of(const Arguments &args, u32 first, u32 count) {
    const i64 k = smaller((i64)first * TILE_K, dot_depth(args));
    return {k, smaller((i64)count * TILE_K, dot_depth(args) - k)};
}
