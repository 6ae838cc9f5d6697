// Maps that move the bits of an index to other places. They are linear over F2, and every layout
// inside a tile is one.
#ifndef WT_GEN_BITS_H
#define WT_GEN_BITS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { WT_MAP_BITS = 18 };

// image[i] is what bit i turns into.
typedef struct {
    uint16_t image[WT_MAP_BITS];
} wt_bit_map;

// Sends `count` neighbouring bits to neighbouring places.
void wt_bits_move(wt_bit_map *map, int from, int to, int count);

int wt_bits_apply(const wt_bit_map *map, int index);

// The map that applies `first`, then `second`.
wt_bit_map wt_bits_then(const wt_bit_map *first, const wt_bit_map *second);

// The bits that the map reads, and those that it can set.
int wt_bits_sources(const wt_bit_map *map);
int wt_bits_targets(const wt_bit_map *map);

// Prints a C expression of `index`: a term such as "(lane >> 4 & 3) * 8" for each run of bits,
// with `between` between them. The zero map is "0".
void wt_bits_print(FILE *out, const wt_bit_map *map, const char *index, const char *between);

#endif
