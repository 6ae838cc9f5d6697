#include "gen/functions.h"

const wt_function_info wt_functions[WT_FUNCTION_COUNT] = {
    [WT_RELU] = {.name = "relu", .arity = 1, .exact = true},
    [WT_GELU] = {.name = "gelu", .arity = 1},
    [WT_GELU_TANH] = {.name = "gelu_tanh", .arity = 1},
    [WT_SILU] = {.name = "silu", .arity = 1},
};
