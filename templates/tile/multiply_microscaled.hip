#include "tile/fragment.hip"

constexpr int MULTIPLY_STEPS = 1, MULTIPLY_ROWS = 1;

template <class Format>
WT_INLINE u32 scale_code(const Fragment<Format> &fragment) {
    constexpr u32 one = 127;
    if constexpr (Format::SCALED)
        return fragment.scales.of[0].scale;
    else
        return one;
}

// The instruction applies the scales itself. B goes first, as in every product.
struct Multiplier {
    WT_INLINE void multiply(Accumulator &sum, const Fragment<FormatA> &a,
                            const Fragment<FormatB> &b, int) {
        sum = settled(mfma(b.packs[0], a.packs[0], sum, scale_code(b), scale_code(a)));
    }

    WT_INLINE void finish() {}
};
