// Seeded inputs, which suit each tensor's type and its part in the expression. Each element depends
// only on the seed, the problem's shape, its tensor and its place.
#include <math.h>
#include <stdlib.h>

#include "gen/arithmetic.h"
#include "tools/reference/attention_inputs.h"
#include "tools/reference/formats.h"
#include "tools/reference/problem.h"

typedef struct {
    bool is_factor;  // it multiplies or divides something
    bool is_inside;  // it is a scale or a zero point of an operand of dot
    bool is_operand; // of dot
    bool is_positive;
    int exponent; // a factor is multiplied by this power of two
} role;

// Values

// No product is 0, so a lost or repeated one changes its sum. A long sum gets smaller terms, so
// that the change also survives a store to 16 bits.
static double small_integer(wt_type type, int64_t depth, uint64_t bits) {
    if (type == WT_U1)
        return (double)(bits & 1);
    int magnitude = 1 + (int)(bits & (depth > 256 || wt_types[type].bits == 2 ? 1 : 3));
    return wt_types[type].is_signed ? magnitude * (1 - 2 * (int)(bits >> 63)) : magnitude;
}

static double random_value(wt_type type, const role *part, uint64_t bits) {
    if (wt_types[type].is_float && wt_types[type].bits >= 8)
        return (double)(int64_t)bits * 0x1p-63;
    if (type == WT_I32)
        return part->is_inside ? (int8_t)bits : (int16_t)bits;
    return ref_decode(type, bits % (1U << wt_types[type].bits));
}

// A single factor is never 1, so that losing it shows.
static double power_of_two(bool is_single, uint64_t bits) {
    int exponent = is_single ? (int)(bits & 2) - 1 : (int)(bits % 3) - 1;
    return ldexp(bits >> 63 ? -1 : 1, exponent);
}

static double draw(const ref_problem *problem, int parameter, const role *part, ref_input_kind kind,
                   uint64_t bits) {
    const wt_parameter *tensor = &problem->spec->parameters[parameter];
    wt_type type = tensor->type;
    bool is_single = tensor->rank == 0, is_float = wt_types[type].is_float;
    bool is_factor = part->is_factor && !part->is_operand && is_float && type != WT_NF4;
    double value = 0;
    if (type == WT_E8M0 || (is_factor && kind == REF_SMALL_INTEGERS))
        value = power_of_two(is_single, bits);
    else if (kind == REF_SMALL_INTEGERS)
        value = small_integer(type, problem->sizes[WT_K], bits);
    else if (is_factor && (is_single || part->is_inside)) // far from 0, so that nothing vanishes
        value = copysign(0.5 + ldexp((double)(bits << 1), -64), (double)(int64_t)bits);
    else
        value = random_value(type, part, bits);
    // A negative scale of a whole tensor would leave nothing after relu, or in a u8.
    if (part->is_positive || !wt_types[type].is_signed || (is_factor && is_single))
        value = fabs(value);
    return part->exponent ? ldexp(value, part->exponent) : value;
}

// Roles

static bool wants_positive_arguments(const wt_node *node) {
    return node->kind == WT_NODE_CALL &&
           (node->function == WT_LOG || node->function == WT_SQRT || node->function == WT_RSQRT);
}

static bool is_product(const wt_node *node) {
    return node->kind == WT_NODE_MULTIPLY || node->kind == WT_NODE_DIVIDE;
}

static void find_attention_roles(const wt_spec *spec, role *roles) {
    const wt_attention *with = &spec->attention;
    roles[with->q].is_operand = roles[with->k].is_operand = roles[with->v].is_operand = true;
    const int scales[] = {with->q_scale, with->k_scale, with->v_scale, with->scale};
    for (int i = 0; i < WT_COUNT_OF(scales); i++)
        if (scales[i] >= 0 && spec->nodes[scales[i]].kind == WT_NODE_PARAMETER)
            roles[spec->nodes[scales[i]].parameter].is_factor = true;
}

static void find_roles(const wt_spec *spec, role *roles) {
    bool positive[WT_MAX_NODES] = {false};
    for (int i = spec->node_count - 1; i >= 0; i--) {
        const wt_node *node = &spec->nodes[i];
        bool keeps_signs = is_product(node) || node->kind == WT_NODE_ADD;
        for (int j = 0; j < node->operand_count; j++) {
            const wt_node *operand = &spec->nodes[node->operands[j]];
            positive[node->operands[j]] |=
                wants_positive_arguments(node) || (positive[i] && keeps_signs);
            if (operand->kind == WT_NODE_PARAMETER)
                roles[operand->parameter].is_factor |= is_product(node);
        }
        if (node->kind == WT_NODE_PARAMETER) {
            roles[node->parameter].is_positive = positive[i];
            roles[node->parameter].is_inside = node->inside_dot;
        }
    }
    if (wt_spec_is_attention(spec))
        find_attention_roles(spec, roles);
    for (int i = 0; i < spec->dot_count; i++)
        for (int side = 0; side < 2; side++)
            roles[spec->dots[i].operands[side].tensor].is_operand = true;
}

// A tensor that is a factor of a node, and whose type has room to shrink; or -1.
static int find_scale(const wt_spec *spec, const role *roles, int root) {
    bool is_factor[WT_MAX_NODES] = {false};
    is_factor[root] = true;
    for (int i = root; i >= 0; i--) {
        const wt_node *node = &spec->nodes[i];
        if (!is_factor[i])
            continue;
        if (node->kind == WT_NODE_MULTIPLY || node->kind == WT_NODE_DOT)
            is_factor[node->operands[0]] = is_factor[node->operands[1]] = true;
        if (node->kind != WT_NODE_PARAMETER)
            continue;
        const wt_parameter *tensor = &spec->parameters[node->parameter];
        if (tensor->role == WT_INPUT && !roles[node->parameter].is_operand &&
            wt_types[tensor->type].is_float && wt_types[tensor->type].bits >= 16)
            return node->parameter;
    }
    return -1;
}

// The root of the mean square of a dot's elements, were its scales 1.
static double typical_dot(const ref_problem *problem, const wt_dot *dot, const role *roles,
                          ref_input_kind kind) {
    enum { DRAWS = 256 };
    double mean = 1, square = 1, depth = (double)problem->sizes[WT_K];
    for (int side = 0; side < 2; side++) {
        int tensor = dot->operands[side].tensor;
        wt_type type = problem->spec->parameters[tensor].type;
        double sum = 0, squares = 0;
        for (int i = 0; i < DRAWS; i++) {
            double value =
                ref_round(type, draw(problem, tensor, &roles[tensor], kind, ref_scramble(i)));
            sum += value;
            squares += value * value;
        }
        mean *= wt_types[type].is_signed ? 0 : sum / DRAWS;
        square *= squares / DRAWS;
    }
    return sqrt(depth * square + depth * depth * mean * mean);
}

static bool grows_with_operands(const wt_node *node) {
    static const bool grows[WT_FUNCTION_COUNT] = {
        [WT_RELU] = true,      [WT_GELU] = true, [WT_GELU_TANH] = true, [WT_SILU] = true,
        [WT_HARDSWISH] = true, [WT_ABS] = true,  [WT_MAX] = true};
    return node->kind == WT_NODE_CALL ? grows[node->function] : node->kind != WT_NODE_COMPARE;
}

// Shrinks the nearest scale of each dot until their product is about 4, as a model's scales do.
// Narrow outputs then do not saturate, and functions are not flat.
static void shrink_scales(const ref_problem *problem, role *roles, ref_input_kind kind) {
    const wt_spec *spec = problem->spec;
    for (const wt_dot *dot = spec->dots; dot < spec->dots + spec->dot_count; dot++) {
        bool is_multiple[WT_MAX_NODES] = {false};
        is_multiple[dot->node] = true;
        int scale = find_scale(spec, roles, dot->node);
        for (int i = dot->node + 1; scale < 0 && i < spec->node_count; i++) {
            const wt_node *node = &spec->nodes[i];
            bool scales = node->kind == WT_NODE_MULTIPLY;
            for (int j = 0; grows_with_operands(node) && j < node->operand_count; j++)
                is_multiple[i] |= is_multiple[node->operands[j]];
            for (int j = 0; scales && scale < 0 && j < 2; j++)
                if (is_multiple[node->operands[j]])
                    scale = find_scale(spec, roles, node->operands[1 - j]);
        }
        if (scale < 0)
            continue;
        int wanted = 2 - ilogb(fmax(typical_dot(problem, dot, roles, kind), 4));
        roles[scale].exponent =
            wt_max(wanted, ref_formats[spec->parameters[scale].type].min_exponent + 3);
    }
}

// Filling

static void fill(ref_problem *problem, int parameter, const role *part, ref_input_kind kind,
                 uint64_t seed) {
    const wt_parameter *tensor = &problem->spec->parameters[parameter];
    bool poisoned = wt_types[tensor->type].is_float && !ref_is_read(problem, parameter);
    uint64_t start = ref_scramble(ref_scramble(seed) + parameter);
    size_t count = ref_element_count(problem, parameter);
    size_t length = tensor->rank ? ref_extent(tensor, problem->sizes, tensor->rank - 1) : 1;
    char *row = problem->tensors[parameter];
    for (size_t first = 0; first < count; first += length) {
        for (size_t i = 0; i < length; i++) {
            double value = draw(problem, parameter, part, kind, ref_scramble(start + first + i));
            ref_store(tensor->type, row, i, poisoned ? NAN : value);
        }
        row += ref_row_bytes(tensor, problem->sizes);
    }
}

bool ref_fill_inputs(ref_problem *problem, ref_input_kind kind, uint64_t seed,
                     wt_diagnostic *diagnostic) {
    role roles[WT_MAX_PARAMETERS] = {0};
    find_roles(problem->spec, roles);
    shrink_scales(problem, roles, kind);
    for (int i = 0; i < problem->spec->parameter_count; i++) {
        const wt_parameter *input = &problem->spec->parameters[i];
        if (input->role != WT_INPUT)
            continue;
        if (!ref_allocate(problem, i, diagnostic))
            return false;
        fill(problem, i, &roles[i], kind, seed);
    }
    return !wt_spec_is_attention(problem->spec) ||
           ref_shape_attention_inputs(problem, kind, seed, diagnostic);
}
