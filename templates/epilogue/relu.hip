#include "target/types.hip"

template <class T>
WT_INLINE T relu(T x) {
    return x < 0 ? 0 : x; // NaN passes
}
