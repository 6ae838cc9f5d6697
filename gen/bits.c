#include "gen/bits.h"

#include "gen/arithmetic.h"

void wt_bits_move(wt_bit_map *map, int from, int to, int count) {
    for (int i = 0; i < count; i++)
        map->image[from + i] = (uint16_t)(1 << (to + i));
}

int wt_bits_apply(const wt_bit_map *map, int index) {
    int result = 0;
    for (int bit = 0; bit < WT_MAP_BITS; bit++)
        if (index >> bit & 1)
            result ^= map->image[bit];
    return result;
}

wt_bit_map wt_bits_then(const wt_bit_map *first, const wt_bit_map *second) {
    wt_bit_map both;
    for (int bit = 0; bit < WT_MAP_BITS; bit++)
        both.image[bit] = (uint16_t)wt_bits_apply(second, first->image[bit]);
    return both;
}

int wt_bits_sources(const wt_bit_map *map) {
    int sources = 0;
    for (int bit = 0; bit < WT_MAP_BITS; bit++)
        sources |= (map->image[bit] != 0) << bit;
    return sources;
}

int wt_bits_targets(const wt_bit_map *map) {
    int targets = 0;
    for (int bit = 0; bit < WT_MAP_BITS; bit++)
        targets |= map->image[bit];
    return targets;
}

// Clears the run of bits that starts by sending `from` to `to`, and returns its length.
static int take_run(wt_bit_map *map, int from, int to) {
    int count = 0;
    for (; from + count < WT_MAP_BITS && map->image[from + count] >> (to + count) & 1; count++)
        map->image[from + count] ^= (uint16_t)(1 << (to + count));
    return count;
}

void wt_bits_print(FILE *out, const wt_bit_map *map, const char *index, const char *between) {
    if (wt_bits_sources(map) == 0)
        fputs("0", out);
    wt_bit_map rest = *map;
    const char *before = "";
    for (int from = 0; from < WT_MAP_BITS; from++) {
        for (; rest.image[from]; before = between) {
            int to = wt_log2(wt_lowest_bit(rest.image[from]));
            fprintf(out, "%s(%s", before, index);
            if (from > 0)
                fprintf(out, " >> %d", from);
            fprintf(out, " & %d)", (1 << take_run(&rest, from, to)) - 1);
            if (to > 0)
                fprintf(out, " * %d", 1 << to);
        }
    }
}
