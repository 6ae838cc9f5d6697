#include "target/types.hip"

// Narrows towards zero and marks an inexact result in the last bit. Rounding that to 16 bits is
// then the same as rounding x once.
WT_INLINE f32 round_to_odd(f64 x) {
    const f32 nearest = (f32)x;
    const u32 towards_zero = bits_as<u32>(nearest) - (__builtin_fabs(nearest) > __builtin_fabs(x));
    return bits_as<f32>(towards_zero | (nearest != x));
}
