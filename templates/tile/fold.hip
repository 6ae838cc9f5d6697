#include "tile/fragment.hip"
#include "tile/multiply_add.hip"
#include "tile/work.hip"

// Each slice lies in one group of k. It is summed apart, and folded into the total with its scales.
constexpr int MULTIPLY_STEPS = 1, MULTIPLY_ROWS = 1;

// B goes first, which gives each lane neighbouring columns of the output.
WT_INLINE Partials slice_product(const Fragment<FormatA> &a, const Fragment<FormatB> &b) {
    Partials partials = {};
    WT_UNROLL
    for (int pack = 0; pack < K_PACK; pack++)
        partials = mfma(b.packs[pack], a.packs[pack], partials);
    return partials;
}

struct Unscaled {
    static constexpr i32 scale = 1, depth = 0;
};

// The scales that go with a lane's sum e.
template <class Format>
WT_INLINE auto scales_for(const Fragment<Format> &fragment, int e) {
    if constexpr (Format::FOLDED)
        return fragment.scales.of[e % Format::FRAGMENT_SCALES];
    else
        return Unscaled{};
}
