#include "target/types.hip"

// For an output whose neighbouring columns lie `stride` apart.
template <int N, class T>
WT_INLINE void scatter_vector(T *to, i64 stride, Vector<T, N> values) {
    WT_UNROLL
    for (int e = 0; e < N; e++)
        to[e * stride] = values[e];
}
