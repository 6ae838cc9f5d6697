// The elementwise functions of the language.
#ifndef WT_GEN_FUNCTIONS_H
#define WT_GEN_FUNCTIONS_H

#include <stdbool.h>

typedef enum {
    WT_RELU,
    WT_GELU,
    WT_GELU_TANH,
    WT_SILU,
    WT_SIGMOID,
    WT_TANH,
    WT_HARDSWISH,
    WT_EXP,
    WT_LOG,
    WT_SQRT,
    WT_RSQRT,
    WT_ABS,
    WT_MIN,
    WT_MAX,
    WT_CLAMP,
    WT_RELU_GRAD,
    WT_GELU_TANH_GRAD,
    WT_FUNCTION_COUNT,
} wt_function;

// A function NAME is the HIP function NAME in templates/epilogue/NAME.hip.
typedef struct {
    const char *name;
    int arity;
    int steps;  // about how many instructions it takes
    bool exact; // it only picks or negates a value, so it keeps integers in i32 and is offered in
                // f64
} wt_function_info;

extern const wt_function_info wt_functions[WT_FUNCTION_COUNT];

#endif
