#include "target/types.hip"

// Each byte of `choice` picks a byte: 0 to 3 from `low`, 4 to 7 from `high`, and 12 is 0.
WT_INLINE u32 pick_bytes(u32 low, u32 high, u32 choice) {
    const u32 pairs = choice | choice >> 4, nibbles = (pairs & 0xff) | (pairs >> 8 & 0xff00);
    return __byte_perm(low, high, nibbles) & ~((choice >> 3 & 0x01010101) * 0xff);
}

// (x & mask) ^ flip. The compiler would take two instructions, since one holds only one constant.
WT_INLINE u32 mask_and_flip(u32 x, u32 mask, u32 flip) {
    asm("lop3.b32 %0, %0, %1, %2, 0x6a;" : "+r"(x) : "r"(mask), "r"(flip));
    return x;
}

// The same byte of two words. Each fills one half of the result.
WT_INLINE u32 byte_of_each(u32 low, u32 high, int byte) {
    return __byte_perm(low, high, 0x4400 + byte * 0x1111);
}
