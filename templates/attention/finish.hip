#include "attention/rows.hip"

// Stores a lane's rows once the workgroup's keys are in, or leaves them for the second launch.
WT_INLINE void finish_rows(const Arguments &args, const Work &work, Row (&rows)[ROW_FRAGMENTS]) {
    WT_UNROLL
    for (int i = 0; i < ROW_FRAGMENTS; i++) {
        Row &own = rows[i];
        own.keep_values_whole();
        own.total.sum = combine_lanes<Adding<f32>, MFMA_LINES, WAVE_SIZE, true>(own.total.sum);
        const int row = lane_row(i);
        if (row >= rows_of(work, work.sequence.queries.stored) || leave_part(args, work, row, own))
            continue;
        const Query query = query_of(work, row);
        const Conclusion conclusion(args, query, own.total,
                                    row < rows_of(work, work.sequence.queries.used));
        own.visit_values(
            [&](int column, auto vector) { conclusion.store(args, query, column, vector); });
        if (lane_index() < MFMA_LINES)
            store_row_outputs(args, query, conclusion.logsumexp);
    }
}
