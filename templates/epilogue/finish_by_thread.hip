#include "epilogue/partial_sums.hip"

// In the second launch a thread has FINISH_VECTOR sums, so a tile is spread over several
// workgroups.
WT_INLINE void add_partial_sums(const Arguments &args, const Tile &tile, int part, u32 first_slot,
                                int slots) {
    const u32 first = (part * THREADS + thread_index()) * FINISH_VECTOR;
    const int row = first / TILE_COLUMNS, column = first % TILE_COLUMNS;
    if (row >= tile.rows || column >= tile.columns)
        return;
    Dots<FINISH_VECTOR> total = {};
    WT_ROLLED
    for (int slot = 0; slot < slots; slot += SLOTS_AT_ONCE) {
        Vector<Sum, FINISH_VECTOR> parts[SLOTS_AT_ONCE * DOTS] = {};
        WT_UNROLL
        for (int i = 0; i < SLOTS_AT_ONCE * DOTS; i++)
            if (slot + i / DOTS < slots)
                parts[i] = load_vector<FINISH_VECTOR>(
                    slot_at(args, first_slot + slot + i / DOTS, i % DOTS, row, column));
        WT_UNROLL
        for (int i = 0; i < SLOTS_AT_ONCE * DOTS; i++)
            total.of[i % DOTS] += parts[i];
    }
    if (column + FINISH_VECTOR <= tile.columns) {
        finish(args, tile.batch, tile.row + row, tile.column + column, total);
        return;
    }
    WT_ROLLED
    for (int e = 0; column + e < tile.columns; e++)
        finish(args, tile.batch, tile.row + row, tile.column + column + e, element_of(total, e));
}
