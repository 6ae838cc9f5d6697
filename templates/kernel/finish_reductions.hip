#include "epilogue/reduction.hip"

// A wave makes R::WAVE_OUTPUTS neighbouring elements of the output. Its lanes share their parts.
template <class R>
WT_INLINE void finish_reduction(const Arguments &args) {
    constexpr int across = R::WAVE_OUTPUTS, deep = WAVE_SIZE / across, at_once = 8;
    const auto partials = R::partials(args);
    const i64 outputs = partials.template count<true>(), parts = partials.template count<false>();
    const int lane = lane_index();
    const u64 output = wave_in_grid() * across + lane % across;
    if (output >= (u64)outputs)
        return;
    typename R::Value total = R::none();
    WT_ROLLED
    for (i64 first = lane / across; first < parts; first += at_once * deep) {
        WT_UNROLL
        for (int i = 0; i < at_once; i++) {
            const i64 part = first + i * deep;
            const auto value = partials.start[smaller(part, parts - 1) * outputs + output];
            total = R::combine(total, part < parts ? value : R::none());
        }
    }
    total = combine_lanes<R, across, WAVE_SIZE>(total);

    const u64 columns = R::KEEPS_COLUMNS ? partials.extents.column : 1;
    const u64 rows = R::KEEPS_ROWS ? partials.extents.row : 1;
    if (lane < across)
        R::store(args, R::KEEPS_BATCH ? output / columns / rows : 0, output / columns % rows,
                 output % columns, total, parts == 0);
}
