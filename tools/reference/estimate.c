#include "tools/reference/estimate.h"

#include <float.h>
#include <math.h>

#include "tools/reference/formats.h"

ref_estimate ref_between(double low, double high) {
    if (low == high)
        return ref_exact(low);
    if (!isfinite(low) || !isfinite(high))
        return ref_unbounded(low);
    double middle = low / 2 + high / 2, error = fmax(high - middle, middle - low);
    bool covers = middle - error <= low && middle + error >= high;
    return (ref_estimate){middle, covers ? error : nextafter(error, INFINITY)};
}

// Only an integer changes type, and an integer is exact, so its conversion has one right result.
ref_estimate ref_convert(wt_type from, wt_type to, ref_estimate x) {
    if (from != to)
        x.value = ref_round(to, x.value);
    return x;
}

double ref_quantum(double value) {
    union {
        double number;
        uint64_t bits;
    } whole = {fabs(value)}, rest = {.bits = whole.bits & (whole.bits - 1)};
    if (value == 0)
        return INFINITY;
    return whole.number - rest.number * (whole.bits << 12 != 0);
}

// The spacing of a float type at 1, and its least normal number.
static double epsilon(wt_type type) {
    return type == WT_F64 ? DBL_EPSILON : FLT_EPSILON;
}

static double least_normal(wt_type type) {
    return type == WT_F64 ? DBL_MIN : FLT_MIN;
}

// The kernel may add in any order. No partial sum exceeds the sum of the terms of one sign, and
// each step may lose a whole unit in the last place of that, since matrix units do not all round to
// nearest.
ref_estimate ref_sum(wt_type type, ref_terms terms) {
    double largest = terms.magnitude;
    if (!terms.regrouped)
        largest = terms.magnitude / 2 + (fabs(terms.sum) + terms.carried) / 2;
    double steps = (double)terms.steps, per_step = epsilon(type) + DBL_EPSILON;
    double error =
        terms.carried + largest * expm1(steps * per_step) + 2 * steps * least_normal(type);
    if (!(largest + error <= ref_formats[type].highest))
        return ref_unbounded(terms.sum);
    bool never_rounds = terms.carried == 0 && terms.quantum >= least_normal(type) &&
                        terms.magnitude * epsilon(type) < 2 * terms.quantum;
    return (ref_estimate){terms.sum, never_rounds ? 0 : error};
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
        return ref_exact(copysign(INFINITY, value));
    error += (fabs(value) + error) * (epsilon(type) / 2 + DBL_EPSILON);
    error += least_normal(type) * epsilon(type);
    return fabs(value) + error <= highest ? (ref_estimate){value, error} : ref_unbounded(value);
}

static bool has_doubtful_sign(ref_estimate x) {
    return x.error > 0 && fabs(x.value) <= x.error;
}

ref_estimate ref_arithmetic(wt_type type, wt_node_kind kind, ref_estimate x, ref_estimate y) {
    if (kind == WT_NODE_SUBTRACT) {
        kind = WT_NODE_ADD;
        y.value = -y.value;
    }
    if (type == WT_I32 && x.error == 0 && y.error == 0) {
        int64_t left = (int64_t)x.value, right = (int64_t)y.value;
        return ref_exact(ref_wrap(kind == WT_NODE_ADD ? left + right : left * right));
    }
    double result = operate(kind, x.value, y.value);
    bool from_exact = x.error == 0 && y.error == 0;
    if (ref_is_nan(x) || ref_is_nan(y) || (isnan(result) && from_exact))
        return ref_exact(NAN);
    if (isinf(x.error) || isinf(y.error))
        return ref_unbounded(result);
    if (kind == WT_NODE_DIVIDE && fabs(y.value) <= y.error) // even a zero's sign is not defined
        return ref_unbounded(result);
    if (isinf(x.value) || isinf(y.value))
        return kind == WT_NODE_MULTIPLY && (has_doubtful_sign(x) || has_doubtful_sign(y))
                   ? ref_unbounded(result)
                   : ref_exact(result);
    if (from_exact && is_true_result(kind, x.value, y.value, result) &&
        ref_round(type, result) == result)
        return ref_exact(result);
    return rounded(type, result, carried_error(kind, x, y, result));
}
