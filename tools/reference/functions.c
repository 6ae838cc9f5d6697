#include "tools/reference/functions.h"

#include <float.h>

// Functions that never round

static ref_estimate negated(ref_estimate x) {
    return (ref_estimate){-x.value, x.error};
}

ref_estimate ref_max(ref_estimate x, ref_estimate y) {
    if (ref_is_nan(x) || ref_is_nan(y))
        return ref_exact(NAN);
    if (isinf(x.error) || isinf(y.error))
        return ref_unbounded(x.value);
    if (ref_low(x) >= ref_low(y) && ref_high(x) >= ref_high(y))
        return x;
    if (ref_low(y) >= ref_low(x) && ref_high(y) >= ref_high(x))
        return y;
    return ref_between(fmax(ref_low(x), ref_low(y)), fmax(ref_high(x), ref_high(y)));
}

static ref_estimate smaller(ref_estimate x, ref_estimate y) {
    return negated(ref_max(negated(x), negated(y)));
}

static ref_estimate absolute(wt_type type, ref_estimate x) {
    x.value = type == WT_I32 && x.value == INT32_MIN ? x.value : fabs(x.value);
    return x.error > 0 && ref_low(x) < 0 ? ref_between(0, ref_high(x)) : x;
}

ref_truth ref_holds(wt_comparison comparison, ref_estimate x, ref_estimate y) {
    if (ref_is_nan(x) || ref_is_nan(y))
        return comparison == WT_UNEQUAL ? REF_TRUE : REF_FALSE;
    if (isinf(x.error) || isinf(y.error))
        return REF_EITHER;
    // Each of these is a set of the orders below, equal and above.
    enum { BELOW = 1, EQUAL = 2, ABOVE = 4 };
    static const int accepted[WT_COMPARISON_COUNT] = {
        [WT_LESS] = BELOW,    [WT_AT_MOST] = BELOW | EQUAL,  [WT_EQUAL] = EQUAL,
        [WT_GREATER] = ABOVE, [WT_AT_LEAST] = ABOVE | EQUAL, [WT_UNEQUAL] = BELOW | ABOVE};
    int possible = (ref_low(x) < ref_high(y) ? BELOW : 0) | (ref_high(x) > ref_low(y) ? ABOVE : 0);
    if (ref_low(x) <= ref_high(y) && ref_high(x) >= ref_low(y))
        possible |= EQUAL;
    if (!(possible & accepted[comparison]))
        return REF_FALSE;
    return possible & ~accepted[comparison] ? REF_EITHER : REF_TRUE;
}

// Functions that round

static double sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

static double gelu(double x) {
    return x * erfc(-x * M_SQRT1_2) / 2;
}

// (1 + tanh(u)) / 2 is the sigmoid of 2u, which does not cancel.
static double gelu_tanh_gate(double x) {
    return sigmoid(2 * sqrt(2 / M_PI) * (x + 0.044715 * x * x * x));
}

static double gelu_tanh(double x) {
    return x * gelu_tanh_gate(x);
}

static double gelu_tanh_grad(double x) {
    double inner_slope = 2 * sqrt(2 / M_PI) * (1 + 3 * 0.044715 * x * x);
    return gelu_tanh_gate(x) * (1 + x * inner_slope * gelu_tanh_gate(-x));
}

static double silu(double x) {
    return x * sigmoid(x);
}

static double hardswish(double x) {
    return x * fmin(fmax(x + 3, 0), 6) / 6;
}

static double rsqrt(double x) {
    return 1 / sqrt(x);
}

// A function's own error at x, where its value is y, as the manual promises it.
typedef struct {
    double of_x, of_y, absolute; // times |x|, |y| and 1
} promise;

typedef struct {
    double (*evaluate)(double x);
    double limits[2]; // at -inf and +inf
    double steepest;  // bounds the derivative; 0 for a monotonic function
    promise error;
} rounding_function;

static const rounding_function functions[WT_FUNCTION_COUNT] = {
    [WT_GELU] = {gelu, {0, INFINITY}, 1.13, {.of_x = 0x1p-21, .absolute = 0x1p-149}},
    [WT_GELU_TANH] = {gelu_tanh, {0, INFINITY}, 1.13, {.of_x = 0x1p-21, .absolute = 0x1p-149}},
    [WT_SILU] = {silu, {0, INFINITY}, 1.1, {.of_x = 0x1p-21, .absolute = 0x1p-149}},
    [WT_HARDSWISH] = {hardswish, {0, INFINITY}, 1.5, {.of_y = 0x1p-22, .absolute = 0x1p-149}},
    [WT_GELU_TANH_GRAD] = {gelu_tanh_grad, {0, 1}, 0.8, {.absolute = 0x1p-21}},
    [WT_SIGMOID] = {sigmoid, {0, 1}, 0, {.of_y = 0x1p-21, .absolute = 0x1p-149}},
    [WT_TANH] = {tanh, {-1, 1}, 0, {.of_y = 0x1p-21}},
    [WT_EXP] = {exp, {0, INFINITY}, 0, {.of_y = 0x1p-22, .absolute = 0x1p-149}},
    [WT_LOG] = {log, {NAN, INFINITY}, 0, {.of_y = 0x1p-22}},
    [WT_SQRT] = {sqrt, {NAN, INFINITY}, 0, {.of_y = 0x1p-23}},
    [WT_RSQRT] = {rsqrt, {NAN, 0}, 0, {.of_y = 0x1p-23}},
};

static double own_error(const promise *error, double x, double y) {
    return error->of_x * fabs(x) + error->of_y * fabs(y) + error->absolute;
}

static ref_estimate at_point(const rounding_function *function, double x) {
    if (isinf(x))
        return ref_exact(function->limits[x > 0]);
    double y = function->evaluate(x);
    if (!isfinite(y) || (x == 0 && y == 0))
        return ref_exact(y);
    return (ref_estimate){y, own_error(&function->error, x, y)};
}

static ref_estimate over_interval(const rounding_function *function, ref_estimate x) {
    if (function->steepest > 0) {
        double y = function->evaluate(x.value), carried = function->steepest * x.error;
        return (ref_estimate){
            y, carried + own_error(&function->error, fabs(x.value) + x.error, fabs(y) + carried)};
    }
    ref_estimate first = at_point(function, ref_low(x)), last = at_point(function, ref_high(x));
    if (isnan(first.value) || isnan(last.value))
        return isnan(last.value) ? last : ref_unbounded(last.value);
    return ref_between(fmin(ref_low(first), ref_low(last)), fmax(ref_high(first), ref_high(last)));
}

static ref_estimate call_rounding(wt_function function, ref_estimate x) {
    if (isinf(x.error) || isnan(x.value))
        return x;
    if (function == WT_RSQRT && fabs(x.value) <= x.error) // a zero's sign is not defined
        return ref_unbounded(INFINITY);
    if (function == WT_HARDSWISH && (ref_low(x) >= 3 || ref_high(x) <= -3))
        return ref_max(x, ref_exact(0));
    if (function == WT_EXP && ref_low(x) > log((double)FLT_MAX))
        return ref_exact(INFINITY);
    const rounding_function *row = &functions[function];
    ref_estimate y = x.error == 0 ? at_point(row, x.value) : over_interval(row, x);
    return function == WT_EXP && y.error > 0 && ref_high(y) > FLT_MAX ? ref_unbounded(y.value) : y;
}

ref_estimate ref_call(wt_type type, wt_function function, const ref_estimate *x) {
    switch (function) {
    case WT_RELU:
        return ref_max(x[0], ref_exact(0));
    case WT_ABS:
        return absolute(type, x[0]);
    case WT_MIN:
        return smaller(x[0], x[1]);
    case WT_MAX:
        return ref_max(x[0], x[1]);
    case WT_CLAMP:
        return smaller(ref_max(x[0], x[1]), x[2]);
    default:
        return call_rounding(function, x[0]);
    }
}
