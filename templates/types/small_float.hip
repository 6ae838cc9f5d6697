#include "target/types.hip"

// A float of 4 or 6 bits, which has no infinity and no NaN. Its subnormals become f32's.
template <int EXPONENT, int MANTISSA>
WT_INLINE f32 small_float_to_f32(u32 code) {
    constexpr u32 size_bits = EXPONENT + MANTISSA, bias = (1 << (EXPONENT - 1)) - 1;
    const u32 bits = code >> size_bits << 31 | (code & ((1 << size_bits) - 1)) << (23 - MANTISSA);
    return bits_as<f32>(bits) * bits_as<f32>((254 - bias) << 23);
}
