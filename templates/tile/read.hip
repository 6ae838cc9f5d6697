#include "tile/read_fragment.hip"

template <class Op>
struct Reader {
    const Stager<Op> &stager;
    const Place own = Op::reader(wave_index(), lane_index());

    WT_INLINE StagedFragment<typename Op::Format> read(int buffer, int fragment, int slice) const {
        auto staged = read_fragment<Op>(own, {Op::fragment_line(fragment), slice * SLICE_K},
                                        [&](Place at) { return stager.buffer_of(buffer, at); });
        staged.scales = stager.scales.read(fragment, slice);
        return staged;
    }
};
