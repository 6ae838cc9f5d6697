#include "types/pairs.hip"

// The 8-bit floats are FNUZ on gfx942, and OCP on gfx950.
template <bool E5M2>
WT_INLINE Two<f32> native_fp8_to_f32(u32 bytes, int half) {
    if constexpr (E5M2)
        return half ? __builtin_amdgcn_cvt_pk_f32_bf8(bytes, true)
                    : __builtin_amdgcn_cvt_pk_f32_bf8(bytes, false);
    return half ? __builtin_amdgcn_cvt_pk_f32_fp8(bytes, true)
                : __builtin_amdgcn_cvt_pk_f32_fp8(bytes, false);
}

// Replaces one half of the bytes. It rounds to nearest even, and saturates at `largest`.
template <bool E5M2>
WT_INLINE u32 native_fp8_from_f32(u32 bytes, int half, Two<f32> two, f32 largest) {
    const f32 x = two[0] == two[0] ? __builtin_amdgcn_fmed3f(two[0], -largest, largest) : two[0];
    const f32 y = two[1] == two[1] ? __builtin_amdgcn_fmed3f(two[1], -largest, largest) : two[1];
    if constexpr (E5M2)
        return half ? __builtin_amdgcn_cvt_pk_bf8_f32(x, y, bytes, true)
                    : __builtin_amdgcn_cvt_pk_bf8_f32(x, y, bytes, false);
    return half ? __builtin_amdgcn_cvt_pk_fp8_f32(x, y, bytes, true)
                : __builtin_amdgcn_cvt_pk_fp8_f32(x, y, bytes, false);
}

// For values that f16 holds.
WT_INLINE Two<f16> cut_to_f16(Two<f32> two) {
    return bits_as<Two<f16>>(__builtin_amdgcn_cvt_pkrtz(two[0], two[1]));
}
