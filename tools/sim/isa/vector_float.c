// VALU floating-point arithmetic. f16 is computed in double and rounded once.
#include <float.h>

#include "tools/sim/isa/vector.h"

// These prefer a number to a NaN, and take -0 to be less than +0.
static inline double smaller(double a, double b) {
    return isnan(b) || a < b || (a == b && signbit(a)) ? a : b;
}

static inline double larger(double a, double b) {
    return isnan(b) || a > b || (a == b && !signbit(a)) ? a : b;
}

static inline double median(double a, double b, double c) {
    if (isnan(a) || isnan(b) || isnan(c))
        return smaller(smaller(a, b), c);
    return larger(smaller(a, b), smaller(larger(a, b), c));
}

static inline double unless_nan(double a, double b, double c, double otherwise) {
    return isnan(a) || isnan(b) || isnan(c) ? NAN : otherwise;
}

static inline double fraction(double value, double below_one) {
    double rest = value - floor(value);
    return rest > below_one ? below_one : rest;
}

static inline double mantissa_of(double value) {
    int exponent = 0;
    return frexp(value, &exponent);
}

static inline int exponent_of(double value) {
    return isfinite(value) && value != 0 ? ilogb(value) + 1 : 0;
}

#define COMMON(T, Exponent, below_one)                                                             \
    BINARY(v_add_##T, T, (double)a + b);                                                           \
    BINARY(v_mul_##T, T, ((double)a * b));                                                         \
    BINARY(v_min_##T, T, smaller(a, b));                                                           \
    BINARY(v_max_##T, T, larger(a, b));                                                            \
    UNARY(v_floor_##T, T, floor(a));                                                               \
    UNARY(v_ceil_##T, T, ceil(a));                                                                 \
    UNARY(v_trunc_##T, T, trunc(a));                                                               \
    UNARY(v_rndne_##T, T, rint(a));                                                                \
    UNARY(v_fract_##T, T, fraction(a, below_one));                                                 \
    UNARY(v_frexp_mant_##T, T, mantissa_of(a));                                                    \
    VECTOR(v_frexp_exp_##Exponent##_##T, Exponent, T, none, none, exponent_of(a));                 \
    VECTOR(v_ldexp_##T, T, T, Exponent, none, ldexp(a, b))

COMMON(f16, i16, 1 - 0x1p-11);
COMMON(f32, i32, 1 - 0x1p-24);
COMMON(f64, i32, 1 - 0x1p-53);

#define BELOW_F64(T, opcode_flags)                                                                 \
    BINARY(v_sub_##T, T, (double)a - b);                                                           \
    BINARY(v_subrev_##T, T, (double)b - a);                                                        \
    VECTOR_WITH(v_min3_##T, T, T, T, T, opcode_flags, smaller(smaller(a, b), c));                  \
    VECTOR_WITH(v_max3_##T, T, T, T, T, opcode_flags, larger(larger(a, b), c));                    \
    VECTOR_WITH(v_med3_##T, T, T, T, T, opcode_flags, median(a, b, c))

BELOW_F64(f16, KEEPS_HALF);
BELOW_F64(f32, 0);
TERNARY(v_minimum3_f32, f32, unless_nan(a, b, c, smaller(smaller(a, b), c)));
TERNARY(v_maximum3_f32, f32, unless_nan(a, b, c, larger(larger(a, b), c)));
BINARY(v_mul_legacy_f32, f32, a == 0 || b == 0 ? 0 : a * b);

// The family of one multiply-add: accumulating, and with a literal in either place.
#define ALSO(name, function, T, opcode_flags)                                                      \
    VECTOR_AS(name, function, sim_execute_vector, T, T, T, T, opcode_flags, 0)

TERNARY(v_fma_f64, f64, fma(a, b, c));
ALSO(v_fmac_f64, v_fma_f64, f64, ACCUMULATES);
TERNARY(v_fma_f32, f32, fmaf(a, b, c));
ALSO(v_fmac_f32, v_fma_f32, f32, ACCUMULATES);
ALSO(v_fmaak_f32, v_fma_f32, f32, 0);
ALSO(v_fmamk_f32, v_fma_f32, f32, 0);
VECTOR_WITH(v_mad_f32, f32, f32, f32, f32, FLUSHES, sim_float(sim_flush(sim_float_bits(a *b))) + c);
ALSO(v_mac_f32, v_mad_f32, f32, FLUSHES | ACCUMULATES);
ALSO(v_madak_f32, v_mad_f32, f32, FLUSHES);
ALSO(v_madmk_f32, v_mad_f32, f32, FLUSHES);
VECTOR_WITH(v_fma_f16, f16, f16, f16, f16, KEEPS_HALF, ((double)a * b + c));
ALSO(v_fma_legacy_f16, v_fma_f16, f16, 0);

PACKED(v_pk_add_f16, v_add_f16, f16, none, 0);
PACKED(v_pk_mul_f16, v_mul_f16, f16, none, 0);
PACKED(v_pk_min_f16, v_min_f16, f16, none, 0);
PACKED(v_pk_max_f16, v_max_f16, f16, none, 0);
PACKED(v_pk_fma_f16, v_fma_f16, f16, f16, 0);
PACKED(v_pk_fmac_f16, v_fma_f16, f16, f16, ACCUMULATES);
PACKED(v_pk_add_f32, v_add_f32, f32, none, 0);
PACKED(v_pk_mul_f32, v_mul_f32, f32, none, 0);
PACKED(v_pk_fma_f32, v_fma_f32, f32, f32, 0);
LANES(minimum3_f16, f16, f16, f16, f16, unless_nan(a, b, c, smaller(smaller(a, b), c)))
PACKED(v_pk_minimum3_f16, minimum3_f16, f16, f16, 0);
LANES(maximum3_f16, f16, f16, f16, f16, unless_nan(a, b, c, larger(larger(a, b), c)))
PACKED(v_pk_maximum3_f16, maximum3_f16, f16, f16, 0);

// The hardware is within 1 ulp of these, except for f64, where it gives only a first guess.
#define TRANSCENDENTAL(name, T, expression)                                                        \
    LANES(name, T, T, none, none, expression)                                                      \
    VECTOR_AS(name, name, sim_execute_vector, T, T, none, none, FLUSHES, SIM_TRANSCENDENTAL)

#define ROOTS(T)                                                                                   \
    TRANSCENDENTAL(v_rcp_##T, T, 1.0 / a);                                                         \
    TRANSCENDENTAL(v_rsq_##T, T, 1.0 / sqrt(a));                                                   \
    TRANSCENDENTAL(v_sqrt_##T, T, sqrt(a))

#define FUNCTIONS(T)                                                                               \
    TRANSCENDENTAL(v_exp_##T, T, exp2(a));                                                         \
    TRANSCENDENTAL(v_log_##T, T, log2(a));                                                         \
    TRANSCENDENTAL(v_sin_##T, T, sin(2 * M_PI * remainder(a, 1)));                                 \
    TRANSCENDENTAL(v_cos_##T, T, cos(2 * M_PI * remainder(a, 1)))

ROOTS(f16);
ROOTS(f32);
ROOTS(f64);
FUNCTIONS(f16);
FUNCTIONS(f32);
TRANSCENDENTAL(v_rcp_iflag_f32, f32, 1 / a);

// Division is a Newton iteration between v_div_scale, which moves extreme operands into range,
// and v_div_fmas, which undoes that if the quotient moved too.
typedef struct {
    int step, too_far_apart, lowest_exponent, mantissa_bits;
} division_range;

static const division_range f32_range = {64, 96, FLT_MIN_EXP - 1, FLT_MANT_DIG};
static const division_range f64_range = {128, 768, DBL_MIN_EXP - 1, DBL_MANT_DIG};

static double scale_for_division(const division_range *range, double value, double denominator,
                                 double numerator, uint32_t *quotient_moves) {
    *quotient_moves = 0;
    if (numerator == 0 || denominator == 0 || !isfinite(numerator) || !isfinite(denominator))
        return NAN; // v_div_fixup decides these
    long double smallest = ldexp(1, range->lowest_exponent);
    bool tiny_reciprocal = fabsl(1.0L / denominator) < smallest;
    bool tiny_quotient = fabsl((long double)numerator / denominator) < smallest;
    int step = range->step, numerator_step = 0, denominator_step = 0;
    if (ilogb(numerator) - ilogb(denominator) >= range->too_far_apart)
        denominator_step = step;
    else if (tiny_reciprocal && tiny_quotient)
        denominator_step = -step;
    else if (tiny_reciprocal)
        numerator_step = denominator_step = -step;
    else if (tiny_quotient)
        numerator_step = step;
    else if (fabs(denominator) < smallest ||
             ilogb(numerator) < range->lowest_exponent + range->mantissa_bits)
        numerator_step = denominator_step = step;
    *quotient_moves = numerator_step != denominator_step;
    return ldexp(value, value == denominator ? denominator_step : numerator_step);
}

static long double unscale(const division_range *range, double a, double b, double quotient) {
    return ldexpl(fmal(a, b, quotient), fabs(quotient) >= 1 ? range->step : -range->step);
}

static double fix_quotient(double quotient, double denominator, double numerator) {
    if (numerator == 0 || denominator == 0 || !isfinite(numerator) || !isfinite(denominator))
        return numerator / denominator;
    double sign = signbit(numerator) == signbit(denominator) ? 1 : -1;
    if (isnan(quotient)) // the iteration overflowed
        return sign * (fabs(numerator) > fabs(denominator) ? INFINITY : 0);
    return copysign(quotient, sign);
}

#define IS_SCALED (sim_pair(work->wave, SIM_VCC) >> lane & 1)

VECTOR_WITH(v_div_scale_f32, f32, f32, f32, f32, WRITES_FLAG,
            scale_for_division(&f32_range, a, b, c, &FLAG));
VECTOR_WITH(v_div_scale_f64, f64, f64, f64, f64, WRITES_FLAG,
            scale_for_division(&f64_range, a, b, c, &FLAG));
VECTOR_WITH(v_div_fmas_f32, f32, f32, f32, f32, READS_VCC,
            IS_SCALED ? (float)unscale(&f32_range, a, b, c) : fmaf(a, b, c));
VECTOR_WITH(v_div_fmas_f64, f64, f64, f64, f64, READS_VCC,
            IS_SCALED ? (double)unscale(&f64_range, a, b, c) : fma(a, b, c));
TERNARY(v_div_fixup_f32, f32, fix_quotient(a, b, c));
TERNARY(v_div_fixup_f64, f64, fix_quotient(a, b, c));
VECTOR_WITH(v_div_fixup_f16, f16, f16, f16, f16, KEEPS_HALF, fix_quotient(a, b, c));
ALSO(v_div_fixup_legacy_f16, v_div_fixup_f16, f16, 0);

// gfx90a takes subnormal 16-bit inputs of dot products to be zero.
static double dot2(const sim_vector_work *work, sim_format format, uint32_t a, uint32_t b) {
    if (PROCESSOR == CO_GFX90A) {
        a = sim_flush_pair(a, format);
        b = sim_flush_pair(b, format);
    }
    float (*value)(uint32_t) = format == SIM_HALF ? sim_half : sim_bfloat;
    return (double)value(a) * value(b) + (double)value(a >> 16) * value(b >> 16);
}

VECTOR(v_dot2_f32_f16, f32, u32, u32, f32, dot2(work, SIM_HALF, a, b) + c);
VECTOR(v_dot2_f32_bf16, f32, u32, u32, f32, dot2(work, SIM_BFLOAT, a, b) + c);
VECTOR_AS(v_dot2c_f32_f16, v_dot2_f32_f16, sim_execute_vector, f32, u32, u32, f32, ACCUMULATES, 0);
VECTOR_AS(v_dot2c_f32_bf16, v_dot2_f32_bf16, sim_execute_vector, f32, u32, u32, f32, ACCUMULATES,
          0);

// op_sel_hi says that a source is f16, and op_sel which half holds it.
static float mixed_source(sim_wave *wave, const sim_instruction *instruction, unsigned index,
                          uint64_t lane) {
    const sim_operand *operand = &instruction->operands[1 + index];
    uint32_t bits = (uint32_t)sim_lane(wave, operand, lane);
    float value = sim_half(bits >> 16 * (instruction->modifiers[SIM_MOD_OP_SEL] >> index & 1));
    // A constant is encoded as f16 here, and stands for the same number as an f32 source.
    if (!(instruction->modifiers[SIM_MOD_OP_SEL_HI] >> index & 1) &&
        operand->kind == SIM_OPERAND_REGISTER)
        value = sim_float(bits);
    value = operand->absolute ? fabsf(value) : value;
    return operand->negate ? -value : value;
}

static void multiply_add_mixed(sim_wave *wave, const sim_instruction *instruction) {
    uint32_t *row = sim_operand_row(wave, &instruction->operands[0], 0);
    uint32_t shift = instruction->opcode->detail;
    SIM_FOR_LANES(lane, sim_exec(wave)) {
        float value =
            fmaf(mixed_source(wave, instruction, 0, lane), mixed_source(wave, instruction, 1, lane),
                 mixed_source(wave, instruction, 2, lane));
        if (sim_has(instruction, SIM_MOD_CLAMP))
            value = value > 0 ? fminf(value, 1) : 0;
        if (instruction->opcode->result == SIM_f32)
            row[lane] = sim_float_bits(value);
        else
            row[lane] = (row[lane] & ~(0xffffU << shift)) |
                        sim_encode(SIM_HALF, value, wave->mode & SIM_MODE_SATURATES) << shift;
    }
}

#define MIXED(name, D, opcode_flags, shift)                                                        \
    SIM_OPCODE(name, .execute = multiply_add_mixed, .unit = SIM_UNIT_VALU, .result_count = 1,      \
               .result = SIM_##D, .sources = {SIM_f16, SIM_f16, SIM_f16}, .flags = (opcode_flags), \
               .detail = (shift))

MIXED(v_fma_mix_f32, f32, 0, 0);
MIXED(v_fma_mixlo_f16, f16, KEEPS_HALF, 0);
MIXED(v_fma_mixhi_f16, f16, KEEPS_HALF, 16);
