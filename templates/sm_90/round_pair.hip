#include "types/pairs.hip"

// Rounds two numbers to nearest, into the halves of a word.
template <class T>
WT_INLINE u32 round_pair(f32 first, f32 second) {
    u32 word;
    if constexpr (__is_same(T, bf16))
        asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(second), "f"(first));
    else
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(second), "f"(first));
    return word;
}
