#include "tile/fragment.hip"

constexpr int MULTIPLY_STEPS = K_PACK, MULTIPLY_ROWS = 1;

// B goes first, which gives each lane neighbouring columns of the output.
struct Multiplier {
    WT_INLINE void multiply(Accumulator &sum, const Fragment<FormatA> &a,
                            const Fragment<FormatB> &b, int step) {
        sum = mfma(b.packs[step], a.packs[step], sum);
    }

    WT_INLINE void finish() {}
};
