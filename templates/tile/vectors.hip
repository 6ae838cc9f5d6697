#include "tile/work.hip"

// In each of its rows, a lane holds vectors of VECTOR neighbouring columns.
using SumVector = Vector<Sum, VECTOR>;
constexpr int ACCUMULATOR_SUMS = sizeof(Accumulator) / sizeof(Sum);
constexpr int ROW_VECTORS = B::FRAGMENTS * ACCUMULATOR_SUMS / VECTOR;

WT_INLINE SumVector vector_of(const Sums &sums, int fragment, int vector) {
    SumVector values;
    WT_UNROLL
    for (int e = 0; e < VECTOR; e++) {
        const int i = vector * VECTOR + e;
        values[e] = sums.of[fragment][i / ACCUMULATOR_SUMS][i % ACCUMULATOR_SUMS];
    }
    return values;
}
