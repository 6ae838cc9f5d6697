#include "target/types.hip"

// A buffer descriptor. Loads through it take 32-bit offsets, and give zeros from its size on.
using Window = Vector<i32, 4>;
constexpr u32 OUTSIDE = 1u << 31;
constexpr i32 WIDE_OPEN = OUTSIDE - 1; // LLVM would choose a power of two in a vector register

// A window of size 0 gives zeros everywhere, and touches no memory.
WT_INLINE Window window_at(const void *start, i32 size) {
    constexpr i32 raw_dwords = 0x20000;
    return {(i32)(u64)start, (i32)((u64)start >> 32), size, raw_dwords};
}

// Declared by their LLVM names, since older compilers have no builtins for them.
#define WT_BUFFER_LOAD(type, name, suffix)                                                         \
    __attribute__((device)) type name(Window, u32, u32, int) __asm("llvm.amdgcn.raw.buffer."       \
                                                                   "load." suffix)
WT_BUFFER_LOAD(u16, buffer_load_2, "i16");
WT_BUFFER_LOAD(u32, buffer_load_4, "i32");
WT_BUFFER_LOAD(Words<8>, buffer_load_8, "v2i32");
WT_BUFFER_LOAD(Words<12>, buffer_load_12, "v3i32");
WT_BUFFER_LOAD(Words<16>, buffer_load_16, "v4i32");

// Only `offset` may be OUTSIDE. `shared_offset` is the same in all lanes.
template <int BYTES>
WT_INLINE Words<BYTES> load_bytes(Window window, u32 offset, u32 shared_offset) {
    if constexpr (BYTES == 16)
        return buffer_load_16(window, offset, shared_offset, 0);
    else if constexpr (BYTES == 12)
        return buffer_load_12(window, offset, shared_offset, 0);
    else if constexpr (BYTES == 8)
        return buffer_load_8(window, offset, shared_offset, 0);
    else if constexpr (BYTES == 4)
        return buffer_load_4(window, offset, shared_offset, 0);
    else
        return buffer_load_2(window, offset, shared_offset, 0);
}
