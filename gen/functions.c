#include "gen/functions.h"

// clang-format off
const wt_function_info wt_functions[WT_FUNCTION_COUNT] = {
    [WT_RELU]           = {.name = "relu",           .arity = 1, .steps = 2, .exact = true},
    [WT_GELU]           = {.name = "gelu",           .arity = 1, .steps = 14},
    [WT_GELU_TANH]      = {.name = "gelu_tanh",      .arity = 1, .steps = 14},
    [WT_SILU]           = {.name = "silu",           .arity = 1, .steps = 14},
    [WT_SIGMOID]        = {.name = "sigmoid",        .arity = 1, .steps = 18},
    [WT_TANH]           = {.name = "tanh",           .arity = 1, .steps = 20},
    [WT_HARDSWISH]      = {.name = "hardswish",      .arity = 1, .steps = 5},
    [WT_EXP]            = {.name = "exp",            .arity = 1, .steps = 10},
    [WT_LOG]            = {.name = "log",            .arity = 1, .steps = 10},
    [WT_SQRT]           = {.name = "sqrt",           .arity = 1, .steps = 8},
    [WT_RSQRT]          = {.name = "rsqrt",          .arity = 1, .steps = 8},
    [WT_ABS]            = {.name = "abs",            .arity = 1, .steps = 1, .exact = true},
    [WT_MIN]            = {.name = "min",            .arity = 2, .steps = 3, .exact = true},
    [WT_MAX]            = {.name = "max",            .arity = 2, .steps = 3, .exact = true},
    [WT_CLAMP]          = {.name = "clamp",          .arity = 3, .steps = 6, .exact = true},
    [WT_RELU_GRAD]      = {.name = "relu_grad",      .arity = 1, .steps = 4},
    [WT_GELU_TANH_GRAD] = {.name = "gelu_tanh_grad", .arity = 1, .steps = 20},
};
// clang-format on
