#include "tile/fragment.hip"
#include "tile/source.hip"

// A line outside the tensor loads the scales of the last one inside, so there is no branch.
template <class Op>
WT_INLINE i64 nearest_line(const Tile &tile, int line) {
    return Op::FOR_ROWS ? tile.row + smaller(line, tile.rows - 1)
                        : tile.column + smaller(line, tile.columns - 1);
}

// The scales of one line in one group of k, on their way from memory.
template <class Op>
struct PendingScales {
    typename Op::ScaleInputs inputs;
    int depth; // of the group, as far as it lies before the end

    WT_INLINE void load(const Work &work, int line, i64 k, i64 end) {
        inputs = Op::scale_inputs(work.args, work.tile.batch, nearest_line<Op>(work.tile, line),
                                  work.span.k + smaller(k, work.span.depth - 1));
        depth = k < end ? smaller<i64>(end - k, Op::GROUP_K) : 0;
    }

    WT_INLINE typename Op::Scales get(const Work &work) const {
        const typename Op::Scales scales = Op::scales(work.args, inputs, depth), none = {};
        return depth > 0 ? scales : none;
    }
};

// A lane needs the scales of the line that it holds or, if there are several to a fragment, those
// of its sums' columns. This is where its first ones are, and how many lines on the others are.
template <class Op>
WT_INLINE Place first_scales(int wave, int lane) {
    return Op::FRAGMENT_SCALES > 1 ? Place{lane_column(wave, lane), 0} : Op::holder(wave, lane);
}

template <class Op>
WT_INLINE int scales_line(int fragment, int e) {
    const int sum = fragment * Op::FRAGMENT_SCALES + e;
    const int line = Op::FRAGMENT_SCALES > 1 ? vector_column(sum / VECTOR) + sum % VECTOR
                                             : Op::fragment_line(fragment);
    return line & -Op::GROUP_LINES;
}
