#include "tile/fold.hip"

template <class Format>
WT_INLINE Fragment<Format> ones() {
    Fragment<Format> fragment = {};
    const Vector<decltype(Format::one()), FRAGMENT_K> all = Format::one();
    __builtin_memcpy(fragment.packs, &all, sizeof fragment.packs);
    return fragment;
}

// A zero point goes with the sum of the other operand's line, which a product with ones gives.
// Given a sum of products with an operand's staged elements, and the sum of the other factors,
// stored() gives the sum with its elements as stored, and values() then that with its values.
struct Multiplier {
    WT_INLINE void multiply(Accumulator &sum, const Fragment<FormatA> &a,
                            const Fragment<FormatB> &b, int) {
        const Partials staged = slice_product(a, b), b_staged = slice_product(ones<FormatA>(), b);
        const Partial a_sum = FormatA::stored(slice_product(a, ones<FormatB>())[0], SLICE_K);
        WT_UNROLL
        for (int e = 0; e < ACCUMULATOR_SUMS; e++) {
            const Partial products =
                FormatB::stored(FormatA::stored(staged[e], b_staged[e]), a_sum);
            const Partial b_sum = FormatB::stored(b_staged[e], SLICE_K);
            const auto a_scales = scales_for(a, e);
            const auto b_scales = scales_for(b, e);
            const Sum part = FormatA::values(a_scales, FormatB::values(b_scales, products, a_sum),
                                             FormatB::values(b_scales, b_sum, a_scales.depth));
            sum[e] = multiply_add(part, 1, sum[e]);
        }
    }

    WT_INLINE void finish() {}
};
