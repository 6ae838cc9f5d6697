#include "tile/scales.hip"
#include "tile/stream.hip"

// Each lane loads the scales that it needs, beside its fragments.
template <class Op>
struct ScaleStream<Op, true> {
    const Place own = first_scales<Op>(0, lane_index());
    PendingScales<Op> pending[SLICES][Op::FRAGMENTS][Op::FRAGMENT_SCALES];

    WT_INLINE void load(const Work &work, int slice, int fragment, i64 k, i64 end) {
        const int own_k = Op::GROUP_K < SLICE_K ? own.k : 0;
        WT_UNROLL
        for (int e = 0; e < Op::FRAGMENT_SCALES; e++)
            pending[slice][fragment][e].load(work, own.line + scales_line<Op>(fragment, e),
                                             k + own_k, end);
    }

    WT_INLINE typename Op::FragmentScales get(const Work &work, int slice, int fragment) const {
        typename Op::FragmentScales scales;
        WT_UNROLL
        for (int e = 0; e < Op::FRAGMENT_SCALES; e++)
            scales.of[e] = pending[slice][fragment][e].get(work);
        return scales;
    }
};
