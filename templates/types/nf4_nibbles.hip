#include "target/wave.hip"
#include "types/nf4.hip"
#include "types/pairs.hip"

// Widens the two nf4 in one byte of a word. Each thread holds one code's value, and the others
// fetch it from there, so all lanes must call this together.
struct Nf4Nibbles {
    static WT_INLINE Two<f32> to_f32(u32 word, int byte) {
        const f32 held = NF4[threadIdx.x % 16];
        return {__shfl_sync(ALL_LANES, held, word >> 8 * byte),
                __shfl_sync(ALL_LANES, held, word >> (8 * byte + 4))};
    }
};
