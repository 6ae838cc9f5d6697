#include "tools/reference/operand.h"

#include "tools/reference/estimate.h"
#include "tools/reference/formats.h"
#include "tools/reference/problem.h"

enum { LEAST_GROUP = 16 }; // every group along k is a multiple of it

typedef struct {
    ref_estimate scale, zero;
} constants;

typedef struct {
    double value, size, error, quantum;
} element;

static wt_type own_type(const ref_operand *operand) {
    return operand->problem->spec->parameters[operand->form->tensor].type;
}

void ref_operand_start(ref_operand *operand, const ref_problem *problem, const wt_target *target,
                       const wt_dot *dot, int side) {
    const wt_dot_operand *form = &dot->operands[side];
    operand->problem = problem;
    operand->form = form;
    operand->dot_type = problem->spec->nodes[dot->node].type;
    wt_type other = problem->spec->parameters[dot->operands[1 - side].tensor].type;
    operand->multiplied_as = wt_types[other].bits == 16 ? other : own_type(operand);
    operand->flushes = target->flushes_16_bit_inputs && wt_types[operand->multiplied_as].bits == 16;
    bool is_fp8 = operand->multiplied_as == WT_E4M3 || operand->multiplied_as == WT_E5M2;
    operand->short_fraction = is_fp8 ? target->fp8_sum_fraction : 0;

    int nodes[2] = {0}, count = 0;
    if (form->scale >= 0)
        nodes[count++] = form->scale;
    if (form->zero >= 0)
        nodes[count++] = form->zero;
    ref_epilogue_init(&operand->constants, problem, nodes, count);
    operand->folded = count > 0 && operand->multiplied_as == own_type(operand);
    for (int line = 0; line < REF_BLOCK; line++)
        operand->lines[line] = (ref_line){.quantum = INFINITY, .stored_quantum = INFINITY};
}

static constants constants_at(ref_operand *operand, const int64_t position[WT_INDEX_COUNT]) {
    const wt_dot_operand *form = operand->form;
    const ref_estimate *values = operand->constants.values;
    ref_epilogue_run(&operand->constants, position, NULL);
    return (constants){form->scale < 0 ? ref_exact(1) : values[form->scale],
                       form->zero < 0 ? ref_exact(0) : values[form->zero]};
}

static ref_estimate dequantise(const ref_operand *operand, wt_type type, double x, constants with) {
    ref_estimate value = ref_exact(x);
    if (!operand->form->zero_after_scale)
        value = ref_arithmetic(type, WT_NODE_SUBTRACT, value, with.zero);
    value = ref_arithmetic(type, WT_NODE_MULTIPLY, value, with.scale);
    if (operand->form->zero_after_scale)
        value = ref_arithmetic(type, WT_NODE_SUBTRACT, value, with.zero);
    return value;
}

static element whole(double value) {
    return (element){value, fabs(value), 0, ref_quantum(value)};
}

// The kernel dequantises in f32 or exactly, and rounds that within one unit in the last place.
static element widened(const ref_operand *operand, double x, constants with) {
    wt_type type = operand->multiplied_as;
    ref_estimate weight = dequantise(operand, WT_F32, x, with);
    element result = whole(weight.value);
    result.error = weight.error;
    if (!isfinite(weight.value) || isinf(weight.error))
        return result;
    double largest = result.size + weight.error;
    if (largest > ref_formats[type].highest)
        result.error = INFINITY;
    else if (weight.error > 0 || ref_round(type, weight.value) != weight.value)
        result.error += ref_spacing(type, largest);
    if (operand->flushes && result.size - result.error < ldexp(1, ref_formats[type].min_exponent))
        result.error = fmax(result.error, result.size);
    result.size += result.error;
    return result;
}

// The kernel sums the products of x, and then scales that sum and subtracts the zero point's.
static element folded(const ref_operand *operand, double x, constants with) {
    if (operand->dot_type == WT_I32)
        return whole(dequantise(operand, WT_I32, x, with).value);
    double scale = with.scale.value, zero = with.zero.value;
    if (isinf(scale) || isinf(zero) || isinf(with.scale.error))
        return (element){.error = INFINITY};
    bool after = operand->form->zero_after_scale;
    double zero_scale = after ? 1 : scale;
    element result = {.value = after ? x * scale - zero : (x - zero) * scale};
    if (with.scale.error > 0)
        result.error = with.scale.error * (fabs(x) + (after ? 0 : fabs(zero)));
    result.size = fabs(x * scale) + fabs(zero * zero_scale) + result.error;
    result.quantum =
        fmin(ref_quantum(x) * ref_quantum(scale), ref_quantum(zero) * ref_quantum(zero_scale));
    return result;
}

static void read_line(ref_operand *operand, int line, int64_t position[WT_INDEX_COUNT], int depth) {
    double stored[REF_BLOCK];
    ref_input_along(operand->problem, operand->form->tensor, position, WT_K, depth, stored);
    wt_type type = own_type(operand);
    bool is_widened = operand->multiplied_as != type;
    double least = operand->flushes && !is_widened ? ldexp(1, ref_formats[type].min_exponent) : 0;
    ref_line facts = operand->lines[line];
    constants with = {0};
    for (int k = 0; k < depth; k++, position[WT_K]++) {
        if (k % LEAST_GROUP == 0)
            with = constants_at(operand, position);
        double x = fabs(stored[k]) < least ? 0 : stored[k];
        element next = is_widened        ? widened(operand, x, with)
                       : operand->folded ? folded(operand, x, with)
                                         : whole(x);
        operand->values[k][line] = next.value;
        operand->sizes[k][line] = next.size;
        operand->errors[k][line] = next.error;
        operand->has_errors |= next.error > 0;
        facts.quantum = next.quantum < facts.quantum ? next.quantum : facts.quantum;
        if (operand->short_fraction) {
            facts.stored_quantum = fmin(facts.stored_quantum, ref_quantum(x));
            facts.stored_largest = fmax(facts.stored_largest, fabs(x));
        }
        facts.has_nan |= isnan(x) || isnan(with.scale.value) || isnan(with.zero.value);
        facts.has_infinity |= !isfinite(next.value);
        facts.unbounded |= next.error == INFINITY;
        facts.may_vanish |= next.error > 0 && next.error >= fabs(next.value);
    }
    operand->lines[line] = facts;
}

void ref_operand_read(ref_operand *operand, int64_t batch, const ref_lines *lines, int64_t first,
                      int depth) {
    operand->has_errors = false;
    for (int line = 0; line < lines->count; line++) {
        int64_t position[WT_INDEX_COUNT] = {[WT_BATCH] = batch, [WT_K] = first};
        position[lines->index] = lines->positions[line];
        read_line(operand, line, position, depth);
    }
    for (int line = lines->count; line % REF_LINE_MULTIPLE; line++)
        for (int k = 0; k < depth; k++)
            operand->values[k][line] = operand->sizes[k][line] = operand->errors[k][line] = 0;
}
