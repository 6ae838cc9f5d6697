#include "tile/fragment.hip"
#include "tile/lds.hip"

template <class Op>
struct Reader {
    const Place own = Op::reader(wave_index(), lane_index());

    WT_INLINE Fragment read(int buffer, int fragment, int slice) const {
        constexpr int words = Op::READ_BYTES / 4, reads = sizeof(Fragment) / Op::READ_BYTES;
        Vector<u32, sizeof(Fragment) / 4> all;
        WT_UNROLL
        for (int read = 0; read < reads; read++) {
            const int k = slice * SLICE_K + read * Op::READ_BYTES / ELEMENT_BYTES;
            char *from = lds_at<Op>(buffer, own, {Op::fragment_line(fragment), k});
            const Vector<u32, words> some = read_words<words>(typename Op::Read{}, from);
            WT_UNROLL
            for (int word = 0; word < words; word++)
                all[read * words + word] = some[word];
        }
        return bits_as<Fragment>(all);
    }
};
