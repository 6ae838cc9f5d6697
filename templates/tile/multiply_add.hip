#include "target/types.hip"

// In the wider of the types. Integers wrap.
template <class X, class Y, class Z>
WT_INLINE auto multiply_add(X x, Y y, Z z) {
    using T = decltype(x * y + z);
    if constexpr (__is_same(T, i32))
        return (i32)((u32)x * y + z);
    else
        return __builtin_elementwise_fma((T)x, (T)y, (T)z);
}

template <class X, class Y>
WT_INLINE auto times(X x, Y y) {
    if constexpr (__is_same(decltype(x * y), i32))
        return multiply_add(x, y, 0);
    else
        return x * y;
}
