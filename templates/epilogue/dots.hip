#include "target/global.hip"

// N neighbouring sums of each dot.
template <int N>
struct Dots {
    Vector<Sum, N> of[DOTS];
};
