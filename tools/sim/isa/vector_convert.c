// VALU conversions.
#include "tools/sim/isa/vector.h"

#define CONVERT(name, D, A, expression) VECTOR(name, D, A, none, none, expression)

// Rounds toward zero and saturates. NaN gives 0.
static inline int64_t to_integer(double value, double lowest, double highest) {
    return isnan(value) ? 0 : (int64_t)(value < lowest ? lowest : MIN(value, highest));
}

CONVERT(v_cvt_f32_i32, f32, i32, a);
CONVERT(v_cvt_f32_u32, f32, u32, a);
CONVERT(v_cvt_f64_i32, f64, i32, a);
CONVERT(v_cvt_f64_u32, f64, u32, a);
CONVERT(v_cvt_f16_i16, f16, i16, a);
CONVERT(v_cvt_f16_u16, f16, u16, a);
CONVERT(v_cvt_i32_f32, i32, f32, to_integer(a, INT32_MIN, INT32_MAX));
CONVERT(v_cvt_u32_f32, u32, f32, to_integer(a, 0, UINT32_MAX));
CONVERT(v_cvt_i32_f64, i32, f64, to_integer(a, INT32_MIN, INT32_MAX));
CONVERT(v_cvt_u32_f64, u32, f64, to_integer(a, 0, UINT32_MAX));
CONVERT(v_cvt_i16_f16, i16, f16, to_integer(a, INT16_MIN, INT16_MAX));
CONVERT(v_cvt_u16_f16, u16, f16, to_integer(a, 0, UINT16_MAX));
CONVERT(v_cvt_flr_i32_f32, i32, f32, to_integer(floorf(a), INT32_MIN, INT32_MAX));
CONVERT(v_cvt_rpi_i32_f32, i32, f32, to_integer(floor(a + 0.5), INT32_MIN, INT32_MAX));
CONVERT(v_cvt_f32_f16, f32, f16, a);
CONVERT(v_cvt_f16_f32, f16, f32, a);
CONVERT(v_cvt_f32_f64, f32, f64, a);
CONVERT(v_cvt_f64_f32, f64, f32, a);
CONVERT(v_cvt_f32_bf16, f32, u16, sim_bfloat(a));
CONVERT(v_cvt_f32_ubyte0, f32, u32, (a & 0xff));
CONVERT(v_cvt_f32_ubyte1, f32, u32, a >> 8 & 0xff);
CONVERT(v_cvt_f32_ubyte2, f32, u32, a >> 16 & 0xff);
CONVERT(v_cvt_f32_ubyte3, f32, u32, a >> 24);
CONVERT(v_cvt_off_f32_i4, f32, u32, (float)sim_sign_extend(a, 4) / 16);

static inline uint32_t insert(uint32_t into, uint32_t value, unsigned width, unsigned index) {
    uint32_t mask = (uint32_t)sim_low_bits(width) << width * index;
    return (into & ~mask) | (value << width * index & mask);
}

static inline uint32_t encode_pair(sim_format format, double low, double high, bool saturate) {
    return sim_encode(format, low, saturate) | sim_encode(format, high, saturate)
                                                   << sim_format_bits(format);
}

VECTOR(v_pack_b32_f16, u32, f16, f16, none, GET_u16(first) | GET_u16(second) << 16);
VECTOR(v_cvt_pkrtz_f16_f32, u32, f32, f32, none,
       sim_half_toward_zero(a) | sim_half_toward_zero(b) << 16);
VECTOR(v_cvt_pk_f16_f32, u32, f32, f32, none, encode_pair(SIM_HALF, a, b, SATURATING_MODE));
VECTOR(v_cvt_pk_bf16_f32, u32, f32, f32, none, encode_pair(SIM_BFLOAT, a, b, false));
VECTOR(v_cvt_pk_u8_f32, u32, f32, u32, u32, insert(c, to_integer(rintf(a), 0, 255), 8, b & 3));

// The 8-bit floats are FNUZ on gfx942 and OCP on gfx950.
#define FORMAT_fp8 (PROCESSOR == CO_GFX950 ? SIM_E4M3 : SIM_E4M3_FNUZ)
#define FORMAT_bf8 (PROCESSOR == CO_GFX950 ? SIM_E5M2 : SIM_E5M2_FNUZ)
#define FORMAT_fp4 SIM_E2M1

static inline double element(sim_format format, uint32_t bits, unsigned index) {
    unsigned width = sim_format_bits(format);
    return sim_format_values(format)[bits >> width * index & sim_low_bits(width)];
}

// Elements 2 * pair and the next, times `scale`, in the format `to`.
static inline uint32_t widen_to_16(sim_format from, sim_format to, uint32_t bits, unsigned pair,
                                   double scale) {
    return encode_pair(to, element(from, bits, 2 * pair) * scale,
                       element(from, bits, 2 * pair + 1) * scale, false);
}

static inline uint64_t widen_to_f32(sim_format from, uint32_t bits, unsigned pair, double scale) {
    return sim_float_bits((float)(element(from, bits, 2 * pair) * scale)) |
           (uint64_t)sim_float_bits((float)(element(from, bits, 2 * pair + 1) * scale)) << 32;
}

#define EIGHT_BIT(F)                                                                               \
    CONVERT(v_cvt_f32_##F, f32, u32, element(FORMAT_##F, a, 0));                                   \
    CONVERT(v_cvt_pk_f32_##F, u64, u32, widen_to_f32(FORMAT_##F, a, 0, 1));                        \
    VECTOR_WITH(v_cvt_pk_##F##_f32, u16, f32, f32, none, KEEPS_HALF,                               \
                encode_pair(FORMAT_##F, a, b, SATURATING_MODE))

EIGHT_BIT(fp8);
EIGHT_BIT(bf8);

// gfx950's scaled conversions use only the exponent of their f32 scale. Widening multiplies by it
// and narrowing divides. op_sel picks the part of the register that holds the narrow values.
static inline double scale_of(uint32_t bits) {
    return sim_scale(bits >> 23 & 0xff);
}

#define WIDEN_SCALED(F, pair)                                                                      \
    VECTOR_WITH(v_cvt_scalef32_pk_f32_##F, u64, u32, u32, none, USES_OP_SEL,                       \
                widen_to_f32(FORMAT_##F, a, pair, scale_of(b)));                                   \
    VECTOR_WITH(v_cvt_scalef32_pk_f16_##F, u32, u32, u32, none, USES_OP_SEL,                       \
                widen_to_16(FORMAT_##F, SIM_HALF, a, pair, scale_of(b)));                          \
    VECTOR_WITH(v_cvt_scalef32_pk_bf16_##F, u32, u32, u32, none, USES_OP_SEL,                      \
                widen_to_16(FORMAT_##F, SIM_BFLOAT, a, pair, scale_of(b)))

WIDEN_SCALED(fp8, MODIFIER(OP_SEL) & 1);
WIDEN_SCALED(bf8, MODIFIER(OP_SEL) & 1);
WIDEN_SCALED(fp4, MODIFIER(OP_SEL) & 3);

#define NARROW_PAIR(F, low, high, scale)                                                           \
    encode_pair(FORMAT_##F, (low) / scale_of(scale), (high) / scale_of(scale), SATURATING_MODE)

#define EIGHT_BIT_SCALED(F)                                                                        \
    VECTOR_WITH(v_cvt_scalef32_f32_##F, f32, u32, u32, none, USES_OP_SEL,                          \
                element(FORMAT_##F, a, MODIFIER(OP_SEL) & 3) * scale_of(b));                       \
    VECTOR_WITH(v_cvt_scalef32_pk_##F##_f32, u16, f32, f32, u32, KEEPS_HALF,                       \
                NARROW_PAIR(F, a, b, c));                                                          \
    VECTOR_WITH(v_cvt_scalef32_pk_##F##_f16, u16, u32, u32, none, KEEPS_HALF,                      \
                NARROW_PAIR(F, sim_half(a), sim_half(a >> 16), b));                                \
    VECTOR_WITH(v_cvt_scalef32_pk_##F##_bf16, u16, u32, u32, none, KEEPS_HALF,                     \
                NARROW_PAIR(F, sim_bfloat(a), sim_bfloat(a >> 16), b))

EIGHT_BIT_SCALED(fp8);
EIGHT_BIT_SCALED(bf8);

#define RESULT_BEFORE                                                                              \
    work->wave->vector[work->instruction->operands[0].registers.first - SIM_VGPR0][lane]

VECTOR_WITH(v_cvt_scalef32_pk_fp4_f32, u32, f32, f32, u32, USES_OP_SEL | READS_RESULTS,
            insert(RESULT_BEFORE, NARROW_PAIR(fp4, a, b, c), 8, MODIFIER(OP_SEL) >> 2 & 3));
