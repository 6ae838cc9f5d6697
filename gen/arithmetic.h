// Small integer helpers for tile sizes.
#ifndef WT_GEN_ARITHMETIC_H
#define WT_GEN_ARITHMETIC_H

#include <stdbool.h>

#define WT_COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

static inline int wt_min(int x, int y) {
    return x < y ? x : y;
}

static inline int wt_max(int x, int y) {
    return x > y ? x : y;
}

static inline int wt_divide_up(int x, int y) {
    return (x + y - 1) / y;
}

static inline int wt_round_up(int x, int multiple) {
    return wt_divide_up(x, multiple) * multiple;
}

// The largest power of two that divides x.
static inline int wt_lowest_bit(int x) {
    return x & -x;
}

static inline bool wt_is_power_of_two(int x) {
    return x > 0 && wt_lowest_bit(x) == x;
}

// Rounds down.
static inline int wt_log2(int x) {
    return 31 - __builtin_clz((unsigned)x);
}

// Unlike fmax and fmin, these need no libm.
static inline double wt_larger(double x, double y) {
    return x > y ? x : y;
}

static inline double wt_smaller(double x, double y) {
    return x < y ? x : y;
}

#endif
