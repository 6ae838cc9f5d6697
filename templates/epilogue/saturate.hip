#include "target/types.hip"

// Rounds to nearest even and clamps. NaN gives 0.
template <i32 LOW, i32 HIGH, class T>
WT_INLINE i32 saturate(T x) {
    if constexpr (!__is_same(T, i32))
        x = __builtin_elementwise_roundeven(x);
    return x >= (T)HIGH ? HIGH : x > (T)LOW ? (i32)x : x == x ? LOW : 0;
}
