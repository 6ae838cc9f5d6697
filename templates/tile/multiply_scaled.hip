#include "tile/fold.hip"

// A product is folded in two products later, when it is ready, and while another is being made.
struct Multiplier {
    struct Product {
        Accumulator *sum;
        Partials partials;
        Sum scales[ACCUMULATOR_SUMS];

        WT_INLINE void fold() const {
            WT_UNROLL
            for (int e = 0; e < ACCUMULATOR_SUMS; e++)
                (*sum)[e] = settled(multiply_add(partials[e], scales[e], (*sum)[e]));
        }
    };
    Product older, newer;
    int waiting = 0;

    WT_INLINE void multiply(Accumulator &sum, const Fragment<FormatA> &a,
                            const Fragment<FormatB> &b, int) {
        Product product = {&sum, slice_product(a, b)};
        pin();
        if (waiting++ >= 2)
            older.fold();
        WT_UNROLL
        for (int e = 0; e < ACCUMULATOR_SUMS; e++)
            product.scales[e] = times(scales_for(a, e).scale, scales_for(b, e).scale);
        older = newer;
        newer = product;
        pin();
    }

    WT_INLINE void finish() {
        if (waiting >= 2)
            older.fold();
        newer.fold();
    }
};
