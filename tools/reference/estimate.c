#include "tools/reference/estimate.h"

#include <float.h>
#include <math.h>

#include "tools/reference/formats.h"

static ref_estimate exact(double value) {
    return (ref_estimate){value, 0};
}

static ref_estimate unbounded(double value) {
    return (ref_estimate){value, INFINITY};
}

// The spacing of a float type at 1, and its least normal number.
static double epsilon(wt_type type) {
    return type == WT_F64 ? DBL_EPSILON : FLT_EPSILON;
}

static double least_normal(wt_type type) {
    return type == WT_F64 ? DBL_MIN : FLT_MIN;
}

// The kernel may add in any order. No partial sum exceeds the sum of the terms of one sign, and
// each of the additions may lose a whole unit in the last place of that, since matrix units do not
// all round to nearest. Rounding every product costs at most as much as two more additions.
ref_estimate ref_sum(wt_type type, ref_products products) {
    if (type == WT_I32)
        return exact(ref_wrap((int64_t)products.sum));
    if (!products.finite)
        return exact(products.sum);
    double largest = products.magnitude / 2 + fabs(products.sum) / 2;
    double steps = (double)products.count + 2, per_step = epsilon(type) + DBL_EPSILON;
    double error = largest * expm1(steps * per_step) + 2 * steps * least_normal(type);
    if (!(largest + error <= ref_formats[type].highest))
        return unbounded(products.sum);
    bool never_rounds = products.quantum >= least_normal(type) &&
                        products.magnitude * epsilon(type) < 2 * products.quantum;
    return (ref_estimate){products.sum, never_rounds ? 0 : error};
}

static double operate(wt_node_kind kind, double x, double y) {
    return kind == WT_NODE_ADD ? x + y : kind == WT_NODE_MULTIPLY ? x * y : x / y;
}

// Whether float64 gave the true result. The residues below are exact unless they underflow.
static bool is_true_result(wt_node_kind kind, double x, double y, double result) {
    if (kind == WT_NODE_ADD)
        return result - x == y && result - y == x;
    if (fabs(x) < 0x1p-900 || fabs(result) < 0x1p-900)
        return x == 0 || y == 0;
    return (kind == WT_NODE_MULTIPLY ? fma(x, y, -result) : fma(result, y, -x)) == 0;
}

static double carried_error(wt_node_kind kind, ref_estimate x, ref_estimate y, double result) {
    if (kind == WT_NODE_ADD)
        return x.error + y.error;
    if (kind == WT_NODE_MULTIPLY)
        return fabs(x.value) * y.error + fabs(y.value) * x.error + x.error * y.error;
    return (x.error + fabs(result) * y.error) / (fabs(y.value) - y.error);
}

// The value stays unrounded, so the bound also holds if the compiler fuses a product into a sum.
static ref_estimate rounded(wt_type type, double value, double error) {
    double highest = ref_formats[type].highest;
    if (fabs(value) - error > 2 * highest) // no fused sum could bring it back
        return exact(copysign(INFINITY, value));
    error += (fabs(value) + error) * (epsilon(type) / 2 + DBL_EPSILON);
    error += least_normal(type) * epsilon(type);
    return fabs(value) + error <= highest ? (ref_estimate){value, error} : unbounded(value);
}

static bool has_doubtful_sign(ref_estimate x) {
    return x.error > 0 && fabs(x.value) <= x.error;
}

ref_estimate ref_arithmetic(wt_type type, wt_node_kind kind, ref_estimate x, ref_estimate y) {
    if (kind == WT_NODE_SUBTRACT) {
        kind = WT_NODE_ADD;
        y.value = -y.value;
    }
    if (type == WT_I32) {
        int64_t left = (int64_t)x.value, right = (int64_t)y.value;
        return exact(ref_wrap(kind == WT_NODE_ADD ? left + right : left * right));
    }
    double result = operate(kind, x.value, y.value);
    bool from_exact = x.error == 0 && y.error == 0;
    if (isinf(x.error) || isinf(y.error))
        return unbounded(result);
    if (isnan(x.value) || isnan(y.value) || (isnan(result) && from_exact))
        return exact(NAN);
    if (kind == WT_NODE_DIVIDE && fabs(y.value) <= y.error) // even a zero's sign is not defined
        return unbounded(result);
    if (isinf(x.value) || isinf(y.value))
        return kind == WT_NODE_MULTIPLY && (has_doubtful_sign(x) || has_doubtful_sign(y))
                   ? unbounded(result)
                   : exact(result);
    if (from_exact && is_true_result(kind, x.value, y.value, result) &&
        ref_round(type, result) == result)
        return exact(result);
    return rounded(type, result, carried_error(kind, x, y, result));
}

static double gelu(double x) {
    return x * erfc(-x * M_SQRT1_2) / 2;
}

static double gelu_tanh(double x) {
    return x * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))) / 2;
}

static double silu(double x) {
    return x / (1 + exp(-x));
}

// Each tends to 0 on the left and to x on the right.
static const struct {
    double (*evaluate)(double x);
    double steepest; // bounds the derivative
} activations[WT_FUNCTION_COUNT] = {
    [WT_GELU] = {.evaluate = gelu, .steepest = 1.13},
    [WT_GELU_TANH] = {.evaluate = gelu_tanh, .steepest = 1.13},
    [WT_SILU] = {.evaluate = silu, .steepest = 1.1},
};

ref_estimate ref_call(wt_function function, ref_estimate x) {
    if (isinf(x.error) || isnan(x.value) || x.value == INFINITY)
        return x;
    if (function == WT_RELU || x.value == -INFINITY)
        return x.value + x.error <= 0 ? exact(0) : (ref_estimate){fmax(x.value, 0), x.error};
    double own_error = 0x1p-21 * (fabs(x.value) + x.error) + 0x1p-126; // as the manual promises
    return (ref_estimate){activations[function].evaluate(x.value),
                          activations[function].steepest * x.error + own_error};
}
