#include "target/types.hip"

// Loads through a window take 32-bit offsets, and give zeros from its size on.
struct Window {
    const char *start;
    u32 size;
};

constexpr u32 OUTSIDE = 1u << 31;
constexpr i32 WIDE_OPEN = OUTSIDE - 1;

// A window of size 0 gives zeros everywhere, and touches no memory.
WT_INLINE Window window_at(const void *start, i32 size) {
    return {(const char *)start, (u32)size};
}

// Under a predicate, since a branch would keep loads from being under way together.
#define WT_LOAD_IF(inside, from, type, registers, ...)                                             \
    asm volatile("{.reg .pred p; setp.ne.u32 p, %" inside ", 0;"                                   \
                 "@p ld.global.nc.L2::128B." type " " registers ", [%" from "];}"                  \
                 : __VA_ARGS__                                                                     \
                 : "r"((u32)(offset < window.size)), "l"(window.start + offset + shared_offset))

// Only `offset` may be OUTSIDE. The address is a multiple of the highest power of two in BYTES.
template <int BYTES>
WT_INLINE Words<BYTES> load_bytes(Window window, u32 offset, u32 shared_offset) {
    Words<BYTES> to = {};
    if constexpr (BYTES == 16) {
        WT_LOAD_IF("4", "5", "v4.u32", "{%0, %1, %2, %3}", "+r"(to[0]), "+r"(to[1]), "+r"(to[2]),
                   "+r"(to[3]));
    } else if constexpr (BYTES == 12) {
        WT_UNROLL
        for (int i = 0; i < 3; i++)
            to[i] = load_bytes<4>(window, offset, shared_offset + 4 * i)[0];
    } else if constexpr (BYTES == 8) {
        WT_LOAD_IF("2", "3", "v2.u32", "{%0, %1}", "+r"(to[0]), "+r"(to[1]));
    } else if constexpr (BYTES == 4) {
        WT_LOAD_IF("1", "2", "u32", "%0", "+r"(to[0]));
    } else {
        WT_LOAD_IF("1", "2", "u16", "%0", "+r"(to[0]));
    }
    return to;
}
