#include "target/types.hip"

// Global memory serves a vector at any element's address.
template <class T, int N>
struct __attribute__((packed, aligned(sizeof(T)))) Unaligned {
    Vector<T, N> values;
};

template <int N, class T>
WT_INLINE Vector<T, N> load_vector(const T *from) {
    return ((const Unaligned<T, N> *)from)->values;
}

template <int N, class T>
WT_INLINE void store_vector(T *to, Vector<T, N> values) {
    ((Unaligned<T, N> *)to)->values = values;
}
