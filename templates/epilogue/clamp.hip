#include "epilogue/max.hip"
#include "epilogue/min.hip"

template <class T>
WT_INLINE T clamp(T x, T low, T high) {
    return min(max(x, low), high);
}
