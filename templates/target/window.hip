#include "target/types.hip"

// A buffer descriptor. Loads through it take 32-bit offsets, and give zeros from OUTSIDE on.
using Window = Vector<i32, 4>;
constexpr u32 OUTSIDE = 1u << 31;

// A window that is not open gives zeros everywhere, and touches no memory.
WT_INLINE Window window_at(const void *start, bool open) {
    constexpr i32 raw_dwords = 0x20000;
    constexpr i32 size = OUTSIDE - 1; // LLVM would choose a power of two in a vector register
    return {(i32)(u64)start, (i32)((u64)start >> 32), open ? size : 0, raw_dwords};
}

// Declared by its LLVM name, since older compilers have no builtin for it.
__attribute__((device)) Vector<i32, 4> buffer_load(Window, u32, u32,
                                                   int) __asm("llvm.amdgcn.raw.buffer.load.v4i32");

// Only `offset` may be OUTSIDE. `shared_offset` is the same in all lanes.
WT_INLINE Piece load_piece(Window window, u32 offset, u32 shared_offset = 0) {
    return bits_as<Piece>(buffer_load(window, offset, shared_offset, 0));
}
