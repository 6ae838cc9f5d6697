#include "epilogue/reduction.hip"

// The first step of an output that needs no product. Lanes lie along the columns, and each takes
// SIDE_STEPS elements: along the columns if those are reduced, or else down the rows if those are.
template <class R>
WT_INLINE void start_reduction(const Arguments &args) {
    constexpr int down = R::KEEPS_COLUMNS && !R::KEEPS_ROWS ? SIDE_STEPS : 1;
    constexpr int across = R::KEEPS_COLUMNS ? 1 : SIDE_STEPS;
    const Position size = R::sizes(args);
    const u64 waves_down = (size.row + down - 1) / down;
    const u64 waves_across = (size.column + across * WAVE_SIZE - 1) / (across * WAVE_SIZE);
    const u64 wave = wave_in_grid();
    if (wave >= size.batch * waves_down * waves_across)
        return;
    const Position own = {(i64)(wave / waves_across / waves_down),
                          (i64)(wave / waves_across % waves_down), (i64)(wave % waves_across)};
    const i64 first_column = own.column * across * WAVE_SIZE + lane_index();

    // Elements outside are loaded from the edge and left out, so that all loads can be under way.
    typename R::Value total = R::none();
    WT_UNROLL
    for (int step = 0; step < down * across; step++) {
        const i64 row = own.row * down + step % down;
        const i64 column = first_column + step % across * WAVE_SIZE;
        const auto value =
            R::value(args, own.batch, smaller(row, size.row - 1), smaller(column, size.column - 1));
        total = R::combine(total, row < size.row && column < size.column ? value : R::none());
    }
    total = combine_lanes<R, 1, R::KEEPS_COLUMNS ? 1 : WAVE_SIZE>(total);
    if (R::KEEPS_COLUMNS ? first_column < size.column : lane_index() == 0)
        *R::partials(args).at({own.batch, own.row, R::KEEPS_COLUMNS ? first_column : own.column}) =
            total;
}
