// The range and precision of each element type.
#ifndef WT_TOOLS_REFERENCE_FORMATS_H
#define WT_TOOLS_REFERENCE_FORMATS_H

#include "tools/reference/reference.h"

typedef struct {
    int digits;       // of a float's significand, with the leading one
    int min_exponent; // of its normal numbers
    double lowest, highest;
} ref_format;

extern const ref_format ref_formats[WT_TYPE_COUNT];

// Of the values that a store turns into `stored`, the one nearest to `value`.
double ref_rounding_edge(wt_type type, double stored, double value);

// What i32 arithmetic leaves of a whole number.
static inline double ref_wrap(int64_t value) {
    return (int32_t)(uint32_t)value;
}

#endif
