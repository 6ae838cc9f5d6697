// Tries every elementwise function on many arguments, and holds each result to its error bound.
#ifndef WT_TESTS_KERNELS_BOUNDS_H
#define WT_TESTS_KERNELS_BOUNDS_H

#include <stdint.h>

#include "gen/functions.h"

enum { COUNT = 1 << 15 };

// Result i of each function has the arguments swept[i], swept[i + 1] and swept[i + 2].
extern float swept[COUNT + 2], results[WT_FUNCTION_COUNT][COUNT];

// In each round it draws the arguments, and `run` must set the results. It prints the share of each
// bound that was used.
void sweep_bounds(const char *where, int rounds, uint32_t (*draw)(void), void (*run)(void *),
                  void *function);

#endif
