#include "target/types.hip"

// Rounds to nearest even.
WT_INLINE bf16 to_bf16(f32 x) {
    return x;
}
