#include "target/types.hip"

// Each byte of `choice` picks a byte: 0 to 3 from `low`, 4 to 7 from `high`.
WT_INLINE u32 pick_bytes(u32 low, u32 high, u32 choice) {
    return __builtin_amdgcn_perm(high, low, choice);
}
