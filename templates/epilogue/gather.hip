#include "target/types.hip"

// For an input whose neighbouring columns lie `stride` apart.
template <int N, class T>
WT_INLINE Vector<T, N> gather_vector(const T *from, i64 stride) {
    Vector<T, N> values;
    WT_UNROLL
    for (int e = 0; e < N; e++)
        values[e] = from[e * stride];
    return values;
}
