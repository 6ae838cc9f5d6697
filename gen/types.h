// The element types of the language.
#ifndef WT_GEN_TYPES_H
#define WT_GEN_TYPES_H

#include <stdbool.h>

typedef enum {
    WT_F64,
    WT_F32,
    WT_F16,
    WT_BF16,
    WT_I32,
    WT_I8,
    WT_U8,
    WT_E4M3,
    WT_E5M2,
    WT_E4M3FNUZ,
    WT_E5M2FNUZ,
    WT_I4,
    WT_U4,
    WT_I2,
    WT_U2,
    WT_U1,
    WT_E2M3,
    WT_E3M2,
    WT_E2M1,
    WT_E8M0,
    WT_NF4,
    WT_TYPE_COUNT,
} wt_type;

typedef struct {
    const char *name; // in a spec, and in emitted code
    int bits;         // under 8, a row is a little-endian stream of bits that starts on a byte
    bool is_float;
    bool is_signed;
    bool by_value;       // may be a scalar passed by value
    bool in_dot;         // may be an operand of dot
    bool as_output;      // may be stored
    wt_type accumulator; // what products of these are summed in
    // Of a float of 8 bits or fewer that has a sign.
    int mantissa, bias;
    int largest; // where stores saturate
    bool fnuz;   // it has no infinity and no -0, whose code is its one NaN
} wt_type_info;

extern const wt_type_info wt_types[WT_TYPE_COUNT];

// The unit of a tensor's strides and alignment: an element, or a byte for a packed type.
static inline int wt_type_bytes(wt_type type) {
    return (wt_types[type].bits + 7) / 8;
}

// Whether dot multiplies these two, in either order.
bool wt_types_pair(wt_type x, wt_type y);

#endif
