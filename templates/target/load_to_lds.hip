#include "target/window.hip"

__attribute__((device)) void buffer_load_lds(Window, __attribute__((address_space(3))) void *, int,
                                             u32, u32, int,
                                             int) __asm("llvm.amdgcn.raw.buffer.load.lds");

// The lanes' pieces land one after another, starting at `to`.
WT_INLINE void load_pieces_to_lds(char *to, Window window, u32 offset) {
    buffer_load_lds(window, (__attribute__((address_space(3))) void *)to, PIECE_BYTES, offset, 0, 0,
                    0);
}
