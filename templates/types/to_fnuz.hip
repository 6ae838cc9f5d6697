#include "target/types.hip"

// Four OCP e4m3 codes as e4m3fnuz codes of half the value. Only -0 and NaN change.
WT_INLINE u32 to_fnuz(u32 codes) {
    const u32 sizes = codes & 0x7f7f7f7f;
    const u32 is_nan = (sizes + 0x01010101) >> 7 & 0x01010101;
    const u32 signs = codes & (sizes + 0x7f7f7f7f) & 0x80808080;
    return (sizes + is_nan) | signs;
}
