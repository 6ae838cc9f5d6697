// The elementwise functions of the language.
#ifndef WT_GEN_FUNCTIONS_H
#define WT_GEN_FUNCTIONS_H

#include <stdbool.h>

typedef enum { WT_RELU, WT_GELU, WT_GELU_TANH, WT_SILU, WT_FUNCTION_COUNT } wt_function;

// A function NAME is the HIP function NAME in templates/epilogue/NAME.hip.
typedef struct {
    const char *name;
    int arity;
    bool exact; // it never rounds, so it keeps integers in i32 and is offered in f64
} wt_function_info;

extern const wt_function_info wt_functions[WT_FUNCTION_COUNT];

#endif
