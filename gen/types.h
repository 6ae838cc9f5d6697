// The element types of the language.
#ifndef WT_GEN_TYPES_H
#define WT_GEN_TYPES_H

#include <stdbool.h>

typedef enum { WT_F64, WT_F32, WT_F16, WT_BF16, WT_I32, WT_I8, WT_U8, WT_TYPE_COUNT } wt_type;

typedef struct {
    const char *name; // in a spec, and in emitted code
    int bits;
    bool is_float;
    bool is_signed;
    bool by_value;       // may be a scalar passed by value
    bool in_dot;         // may be an operand of dot
    wt_type accumulator; // what a dot of two of these is summed in
} wt_type_info;

extern const wt_type_info wt_types[WT_TYPE_COUNT];

static inline int wt_type_bytes(wt_type type) {
    return wt_types[type].bits / 8;
}

#endif
