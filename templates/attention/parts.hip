#include "attention/rows.hip"

// Workgroups that share a tile's keys each leave their rows in a slot of the workspace. A second
// launch merges the slots in order, so nothing waits and every run gives equal bits.
struct alignas(PIECE_BYTES) PartialRow {
    f32 values[V::COLUMNS];
    Total total;
};

WT_INLINE PartialRow &partial_row(const Arguments &args, const Work &work, int part, int row) {
    return ((PartialRow *)args.workspace)[(u64)(work.first_slot + part) * TILE_ROWS + row];
}

// Returns false if the row is whole already.
WT_INLINE bool leave_part(const Arguments &args, const Work &work, int row, const Row &from) {
    if (work.parts == 1)
        return false;
    PartialRow &to = partial_row(args, work, work.part, row);
    from.visit_values(
        [&](int column, auto vector) { store_vector<VECTOR>(to.values + column, vector); });
    if (lane_index() < MFMA_LINES)
        to.total = from.total;
    return true;
}

// The workgroups that shared the keys now share the rows: a wave has a row, and a lane a few
// columns.
WT_INLINE void merge_parts(const Arguments &args) {
    constexpr int width = 256 / WAVE_SIZE, at_once = 8, waves = THREADS / WAVE_SIZE;
    static_assert(V::COLUMNS <= width * WAVE_SIZE, "a wave holds a row");
    const Work work = find_work(args);
    const int rows = rows_of(work, work.sequence.queries.stored), column = lane_index() * width;
    if (work.parts <= 1 || column >= V::COLUMNS)
        return;
    WT_ROLLED
    for (int row = work.part * waves + wave_index(); row < rows; row += work.parts * waves) {
        const Query query = query_of(work, row);
        const bool in_use = row < rows_of(work, work.sequence.queries.used);
        const f32 log2_rate = score_rate(args, query) * LOG2_E;
        Total total = Total::none();
        Vector<f32, width> values = 0;
        WT_ROLLED
        for (int first = 0; first < work.parts; first += at_once) {
            Total totals[at_once];
            Vector<f32, width> vectors[at_once];
            WT_UNROLL
            for (int i = 0; i < at_once; i++) {
                const PartialRow &part =
                    partial_row(args, work, smaller(first + i, work.parts - 1), row);
                totals[i] = part.total;
                vectors[i] = load_vector<width>(part.values + column);
            }
            pin();
            WT_UNROLL
            for (int i = 0; i < at_once; i++) {
                // A part in which the row saw no key may still have met NaN, in other rows' keys.
                const bool counts = first + i < work.parts && totals[i].sum != 0;
                values *= total.raise_top(totals[i].top, log2_rate);
                const f32 weight = fast_exp2((totals[i].top - total.top) * log2_rate);
                total.sum += counts ? totals[i].sum * weight : 0;
                values += counts ? vectors[i] * weight : Vector<f32, width>(0);
            }
        }
        const Conclusion conclusion(args, query, total, in_use);
        conclusion.store(args, query, column, values);
        if (column == 0)
            store_row_outputs(args, query, conclusion.logsumexp);
    }
}
