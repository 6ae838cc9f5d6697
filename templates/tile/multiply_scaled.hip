#include "tile/fold.hip"

WT_INLINE void multiply(Accumulator &sum, const Fragment<FormatA> &a, const Fragment<FormatB> &b,
                        int) {
    const Partials partials = slice_product(a, b);
    WT_UNROLL
    for (int e = 0; e < ACCUMULATOR_SUMS; e++) {
        const Sum scale = times(scales_for(a, e).scale, scales_for(b, e).scale);
        sum[e] = multiply_add(partials[e], scale, sum[e]);
    }
}
