#include "target/types.hip"

template <class T>
WT_INLINE T abs(T x) {
    if constexpr (__is_same(T, i32))
        return x < 0 ? -(u32)x : x; // the least one wraps to itself
    else
        return __builtin_elementwise_abs(x);
}
