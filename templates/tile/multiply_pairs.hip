#include "tile/fragment.hip"

constexpr int MULTIPLY_STEPS = K_PACK, MULTIPLY_ROWS = 2;

// The instruction takes this fragment of rows and the next.
struct Multiplier {
    WT_INLINE void multiply(Accumulator &sum, const Fragment<FormatA> &a,
                            const Fragment<FormatB> &b, int step) {
        mfma_pair(b.packs[step], a.packs[step], (&a)[1].packs[step], sum, (&sum)[B::FRAGMENTS]);
    }

    WT_INLINE void finish() {}
};
