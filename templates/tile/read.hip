#include "tile/fragment.hip"
#include "tile/lds.hip"

template <class Op>
struct Reader {
    const Stager<Op> &stager;
    const Place own = Op::reader(wave_index(), lane_index());

    WT_INLINE StagedFragment<typename Op::Format> read(int buffer, int fragment, int slice) const {
        constexpr int words = Op::READ_BYTES / 4, elements = 8 * Op::READ_BYTES / Op::STAGED_BITS;
        StagedFragment<typename Op::Format> staged;
        WT_UNROLL
        for (int read = 0; read < FRAGMENT_K / elements; read++) {
            const Place on = {Op::fragment_line(fragment),
                              slice * SLICE_K + fragment_k<Op>(read * elements)};
            const int holder = stager.buffer_of(buffer, {own.line + on.line, own.k + on.k});
            const Vector<u32, words> some =
                read_words<Op>(typename Op::Read{}, lds_at<Op>(holder, own, on));
            WT_UNROLL
            for (int word = 0; word < words; word++)
                staged.words[read * words + word] = some[word];
        }
        staged.scales = stager.scales.read(fragment, slice);
        return staged;
    }
};
