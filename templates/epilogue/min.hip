#include "target/types.hip"

template <class T>
WT_INLINE T min(T x, T y) {
    return x < y || x != x ? x : y; // either's NaN passes
}
