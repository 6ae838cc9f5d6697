#include "epilogue/partial_sums.hip"
#include "epilogue/store_tile.hip"

// Reductions need each sum in the lane that made it, so in the second launch a workgroup has a
// tile.
WT_INLINE void add_partial_sums(const Arguments &args, const Tile &tile, int part, u32 first_slot,
                                int slots) {
    if (part > 0)
        return;
    Sums sums = {};
    WT_ROLLED
    for (u32 slot = first_slot; slot < first_slot + slots; slot++) {
        visit_vectors(tile, [&](int i, int vector, int row, int column) {
            WT_UNROLL
            for (int first = 0; first < DOTS * VECTOR; first += FINISH_VECTOR) {
                const int dot = first / VECTOR, on = first % VECTOR;
                const auto parts =
                    load_vector<FINISH_VECTOR>(slot_at(args, slot, dot, row, column + on));
                WT_UNROLL
                for (int e = 0; e < FINISH_VECTOR; e++) {
                    const int sum = vector * VECTOR + on + e;
                    Accumulator &total = sums.of[row_fragment(dot, i)][column_fragment(dot, sum)];
                    const int at = sum % ACCUMULATOR_SUMS;
                    total[at] = Adding<Sum>::combine(total[at], parts[e]);
                }
            }
        });
    }
    store_tile(args, tile, sums);
}
