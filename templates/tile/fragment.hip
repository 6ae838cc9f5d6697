#include "tile/source.hip"

// A lane's share of one instruction's lines, over one slice of k. It feeds K_PACK instructions.
struct Fragment {
    Operand packs[K_PACK];
};
constexpr int SLICE_K = MFMA_K * K_PACK;

// B goes first, which gives each lane neighbouring columns of the output.
WT_INLINE void multiply(Accumulator &sum, const Fragment &a, const Fragment &b, int pack) {
    sum = mfma(b.packs[pack], a.packs[pack], sum);
}
