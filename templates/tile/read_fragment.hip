#include "tile/fragment.hip"
#include "tile/lds.hip"

// Reads the fragment that starts `first` beyond the lane's own place. buffer_of(place) says which
// buffer has an element.
template <class Op, class BufferOf>
WT_INLINE StagedFragment<typename Op::Format> read_fragment(Place own, Place first,
                                                            BufferOf buffer_of) {
    constexpr int words = Op::READ_BYTES / 4, elements = 8 * Op::READ_BYTES / Op::STAGED_BITS;
    StagedFragment<typename Op::Format> staged;
    WT_UNROLL
    for (int read = 0; read < FRAGMENT_K / elements; read++) {
        const Place on = {first.line, first.k + fragment_k<Op>(read * elements)};
        char *from = lds_at<Op>(buffer_of(Place{own.line + on.line, own.k + on.k}), own, on);
        const Vector<u32, words> some = read_words<Op>(typename Op::Read{}, from);
        WT_UNROLL
        for (int word = 0; word < words; word++)
            staged.words[read * words + word] = some[word];
    }
    return staged;
}
