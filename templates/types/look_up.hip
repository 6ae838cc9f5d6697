#include "target/permute.hip"

// Each byte of `codes`, which is below 16, picks a byte of the table.
WT_INLINE u32 look_up(u32 codes, Piece table) {
    const u32 low = codes & 0x07070707, halves = 0x03020100 | (codes & 0x08080808) >> 1;
    return pick_bytes(pick_bytes(table[0], table[1], low), pick_bytes(table[2], table[3], low),
                      halves);
}
