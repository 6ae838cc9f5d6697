#include "target/types.hip"

// A fragment is a lane's share of one instruction's lines, over one slice of k. It feeds K_PACK
// instructions.
constexpr int SLICE_K = MFMA_K * K_PACK, FRAGMENT_K = SLICE_K * MFMA_LINES / WAVE_SIZE;

// How far an element of a fragment lies from the first. They come in runs of neighbours.
template <class Op>
WT_INLINE constexpr int fragment_k(int element) {
    return element / Op::RUN_K * (Op::RUN_K * WAVE_SIZE / MFMA_LINES) + element % Op::RUN_K;
}

// A fragment as LDS holds it.
template <class Format>
struct StagedFragment {
    Words<FRAGMENT_K * Format::STAGED_BITS / 8> words;
    typename Format::FragmentScales scales;
};

// And as the matrix unit takes it.
template <class Format>
struct Fragment {
    typename Format::Operand packs[K_PACK];
    typename Format::FragmentScales scales;
};

template <class Format>
WT_INLINE Fragment<Format> widen(const StagedFragment<Format> &staged) {
    Fragment<Format> fragment = {{}, staged.scales};
    if constexpr (Format::WIDENED) {
        u32 pairs[(FRAGMENT_K + 1) / 2];
        WT_UNROLL
        for (int i = 0; i < FRAGMENT_K / 2; i++)
            pairs[i] = Format::widen(staged.words[i / 2], i % 2, staged.scales);
        __builtin_memcpy(fragment.packs, pairs, sizeof fragment.packs);
    } else {
        __builtin_memcpy(fragment.packs, &staged.words, sizeof fragment.packs);
    }
    return fragment;
}
