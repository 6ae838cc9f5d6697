#include "tile/work.hip"

// In each of its rows, a lane holds vectors of VECTOR neighbouring columns.
constexpr int ROW_VECTORS = COLUMN_FRAGMENTS * ACCUMULATOR_SUMS / VECTOR;

// The second dot has the second half of the fragments of one side.
WT_INLINE constexpr int row_fragment(int dot, int i) {
    return dot * (A::FRAGMENTS - ROW_FRAGMENTS) + i;
}

WT_INLINE constexpr int column_fragment(int dot, int sum) {
    return dot * (B::FRAGMENTS - COLUMN_FRAGMENTS) + sum / ACCUMULATOR_SUMS;
}

WT_INLINE Dots<VECTOR> vector_of(const Sums &sums, int i, int vector) {
    Dots<VECTOR> dots;
    WT_UNROLL
    for (int e = 0; e < DOTS * VECTOR; e++) {
        const int dot = e / VECTOR, sum = vector * VECTOR + e % VECTOR;
        dots.of[dot][e % VECTOR] =
            sums.of[row_fragment(dot, i)][column_fragment(dot, sum)][sum % ACCUMULATOR_SUMS];
    }
    return dots;
}
