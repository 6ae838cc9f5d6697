#include "types/pairs.hip"

WT_INLINE u32 dequantised_bf16(Two<f32> two) {
    u32 word;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(two[1]), "f"(two[0]));
    return word;
}
