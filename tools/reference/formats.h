// The range, precision and encoding of each element type.
#ifndef WT_TOOLS_REFERENCE_FORMATS_H
#define WT_TOOLS_REFERENCE_FORMATS_H

#include "tools/reference/reference.h"

// Which codes of a float are not numbers.
typedef enum {
    REF_ALL_FINITE,
    REF_IEEE,              // the largest exponent holds the infinities and NaNs
    REF_ALL_ONES_IS_NAN,   // with either sign
    REF_MINUS_ZERO_IS_NAN, // "fnuz"
} ref_special_codes;

typedef struct {
    int digits;       // of a float's significand, with the leading one
    int min_exponent; // of its normal numbers
    double lowest, highest;
    ref_special_codes specials;
} ref_format;

extern const ref_format ref_formats[WT_TYPE_COUNT];

// A float type's unit in the last place at a finite value.
double ref_spacing(wt_type type, double value);

// Of the values that a store turns into `stored`, the one nearest to `value`.
double ref_rounding_edge(wt_type type, double stored, double value);

// What i32 arithmetic leaves of a whole number.
static inline double ref_wrap(int64_t value) {
    return (int32_t)(uint32_t)value;
}

#endif
