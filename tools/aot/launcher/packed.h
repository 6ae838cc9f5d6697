// Launch records and code objects are largely zeros, so a bundle stores them as runs of 64-bit
// words.
#ifndef WT_TOOLS_AOT_LAUNCHER_PACKED_H
#define WT_TOOLS_AOT_LAUNCHER_PACKED_H

#include <stdint.h>
#include <string.h>

// A run starts with a word that counts, in its high half, the zero words to pass over, and in its
// low half the words that follow. A run of no words ends the list. `to` must hold zeros.
static inline void wt_unpack(void *to, const uint64_t *runs) {
    char *next = to;
    for (size_t count; (count = *runs & UINT32_MAX) > 0; runs += 1 + count) {
        next += (*runs >> 32) * sizeof *runs;
        memcpy(next, runs + 1, count * sizeof *runs);
        next += count * sizeof *runs;
    }
}

#endif
