#include "tools/reference/formats.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "gen/arithmetic.h"

#define FLOAT(digits, min_exponent, highest, specials)                                             \
    {digits, min_exponent, -(highest), highest, specials}
#define INTEGER(low, high) {.lowest = (low), .highest = (high)}

const ref_format ref_formats[WT_TYPE_COUNT] = {
    [WT_F64] = FLOAT(53, -1022, DBL_MAX, REF_IEEE),
    [WT_F32] = FLOAT(24, -126, FLT_MAX, REF_IEEE),
    [WT_F16] = FLOAT(11, -14, 65504, REF_IEEE),
    [WT_BF16] = FLOAT(8, -126, 0x1.FEp127, REF_IEEE),
    [WT_E4M3] = FLOAT(4, -6, 448, REF_ALL_ONES_IS_NAN),
    [WT_E5M2] = FLOAT(3, -14, 57344, REF_IEEE),
    [WT_E4M3FNUZ] = FLOAT(4, -7, 240, REF_MINUS_ZERO_IS_NAN),
    [WT_E5M2FNUZ] = FLOAT(3, -15, 57344, REF_MINUS_ZERO_IS_NAN),
    [WT_E2M3] = FLOAT(4, 0, 7.5, REF_ALL_FINITE),
    [WT_E3M2] = FLOAT(3, -2, 28, REF_ALL_FINITE),
    [WT_E2M1] = FLOAT(2, 0, 6, REF_ALL_FINITE),
    [WT_E8M0] = {1, -127, 0x1p-127, 0x1p127, REF_ALL_ONES_IS_NAN},
    [WT_NF4] = {.lowest = -1, .highest = 1},
    [WT_I32] = INTEGER(INT32_MIN, INT32_MAX),
    [WT_I8] = INTEGER(-128, 127),
    [WT_U8] = INTEGER(0, 255),
    [WT_I4] = INTEGER(-8, 7),
    [WT_U4] = INTEGER(0, 15),
    [WT_I2] = INTEGER(-2, 1),
    [WT_U2] = INTEGER(0, 3),
    [WT_U1] = INTEGER(0, 1),
};

static const float nf4_values[] = {
    -1.0F,          -0.696192801F, -0.525073051F, -0.394917488F, -0.284441382F, -0.18477343F,
    -0.0910500363F, 0.0F,          0.0795802996F, 0.160930201F,  0.246112302F,  0.337915242F,
    0.440709829F,   0.562617004F,  0.722956836F,  1.0F,
};

typedef union {
    double f64;
    float f32;
    uint64_t u64;
    uint32_t u32;
} element;

// These two stand in for ldexp and ilogb, which would take most of the time of a large check.
static double power_of_two(int exponent) {
    return (element){.u64 = (uint64_t)(exponent + 1023) << 52}.f64;
}

static int exponent_in(const ref_format *format, double value) {
    return wt_max((int)((element){.f64 = value}.u64 >> 52 & 0x7FF) - 1023, format->min_exponent);
}

double ref_spacing(wt_type type, double value) {
    const ref_format *format = &ref_formats[type];
    return power_of_two(exponent_in(format, value) - format->digits + 1);
}

static unsigned nearest_nf4(double value) {
    unsigned code = 0;
    while (code < 15 && value > ((double)nf4_values[code] + nf4_values[code + 1]) / 2)
        code++;
    return code;
}

double ref_round(wt_type type, double value) {
    const ref_format *format = &ref_formats[type];
    if (isnan(value))
        return format->specials == REF_ALL_FINITE ? 0 : value;
    if (type == WT_F64)
        return value;
    if (type == WT_NF4)
        return nf4_values[nearest_nf4(value)];
    if (!wt_types[type].is_float || wt_types[type].bits <= 8)
        value = fmin(fmax(value, format->lowest), format->highest);
    if (!wt_types[type].is_float || isinf(value))
        return rint(value);
    double spacing = ref_spacing(type, value), rounded = rint(value / spacing) * spacing;
    return fabs(rounded) > format->highest ? copysign(INFINITY, value) : rounded;
}

double ref_rounding_edge(wt_type type, double stored, double value) {
    double highest = ref_formats[type].highest;
    if (type == WT_F64)
        return stored;
    if (!wt_types[type].is_float)
        return stored + copysign(0.5, value - stored);
    if (isinf(stored))
        return copysign(highest + ref_spacing(type, highest) / 2, stored);
    return stored + copysign(ref_spacing(type, nextafter(stored, value)) / 2, value - stored);
}

static uint64_t sign_bit_of(wt_type type) {
    return 1ULL << (wt_types[type].bits - 1);
}

// A sign, an exponent and a fraction, in 16 bits or fewer.
static double decode_float(wt_type type, unsigned code) {
    const ref_format *format = &ref_formats[type];
    int sign_bit = (int)sign_bit_of(type), fraction_bits = format->digits - 1;
    int size = (int)code & (sign_bit - 1), sign = code & sign_bit ? -1 : 1;
    int field = size >> fraction_bits, fraction = size - (field << fraction_bits);
    if (format->specials == REF_IEEE && field == (sign_bit - 1) >> fraction_bits)
        return fraction ? NAN : sign * (double)INFINITY;
    if ((format->specials == REF_ALL_ONES_IS_NAN && size == sign_bit - 1) ||
        (format->specials == REF_MINUS_ZERO_IS_NAN && (int)code == sign_bit))
        return NAN;
    int exponent = format->min_exponent + wt_max(field - 1, 0) - fraction_bits;
    return sign * power_of_two(exponent) * (fraction + ((field > 0) << fraction_bits));
}

static unsigned encode_float(wt_type type, double rounded) {
    const ref_format *format = &ref_formats[type];
    int sign_bit = (int)sign_bit_of(type), fraction_bits = format->digits - 1;
    bool has_one_zero = format->specials == REF_MINUS_ZERO_IS_NAN;
    int sign = signbit(rounded) && !(has_one_zero && rounded == 0) ? sign_bit : 0;
    if (isnan(rounded))
        return has_one_zero ? sign_bit : sign_bit - 1;
    if (isinf(rounded))
        return sign | (sign_bit - 1) >> fraction_bits << fraction_bits;
    // A normal number's leading one carries into the exponent field.
    int field = exponent_in(format, rounded) - format->min_exponent;
    return sign | ((field << fraction_bits) + (int)(fabs(rounded) / ref_spacing(type, rounded)));
}

double ref_decode(wt_type type, uint64_t code) {
    const wt_type_info *info = &wt_types[type];
    switch (type) {
    case WT_F64:
        return (element){.u64 = code}.f64;
    case WT_F32:
        return (element){.u32 = (uint32_t)code}.f32;
    case WT_E8M0:
        return code == 0xFF ? NAN : power_of_two((int)code - 127);
    case WT_NF4:
        return nf4_values[code];
    default:
        if (info->is_float)
            return decode_float(type, (unsigned)code);
        return (double)code - (info->is_signed ? 2 * (double)(code & sign_bit_of(type)) : 0);
    }
}

uint64_t ref_encode(wt_type type, double value) {
    value = ref_round(type, value);
    switch (type) {
    case WT_F64:
        return (element){.f64 = value}.u64;
    case WT_F32:
        return (element){.f32 = (float)value}.u32;
    case WT_E8M0:
        return isnan(value) ? 0xFF : ilogb(value) + 127;
    case WT_NF4:
        return nearest_nf4(value);
    default:
        return wt_types[type].is_float ? encode_float(type, value)
                                       : (uint64_t)(int64_t)value & (2 * sign_bit_of(type) - 1);
    }
}

// The copies have constant sizes so that each is one instruction.
static uint64_t load_code(int bits, const unsigned char *bytes, size_t index) {
    uint64_t code = 0;
    size_t first = index * bits / 8, shift = index * bits % 8;
    if (bits == 64)
        memcpy(&code, bytes + first, 8);
    else if (bits == 32)
        memcpy(&code, bytes + first, 4);
    else if (shift + bits > 8)
        memcpy(&code, bytes + first, 2);
    else
        code = bytes[first];
    return code >> shift & UINT64_MAX >> (64 - bits);
}

void ref_store_code(wt_type type, void *elements, size_t index, uint64_t code) {
    int bits = wt_types[type].bits;
    unsigned char *bytes = (unsigned char *)elements + index * bits / 8;
    size_t shift = index * bits % 8;
    uint64_t kept = ~(UINT64_MAX >> (64 - bits) << shift);
    for (size_t bit = 0; bit < shift + bits; bit += 8, bytes++)
        *bytes = (unsigned char)((*bytes & kept >> bit) | code << shift >> bit);
}

double ref_load(wt_type type, const void *elements, size_t index) {
    return ref_decode(type, load_code(wt_types[type].bits, elements, index));
}

void ref_store(wt_type type, void *elements, size_t index, double value) {
    ref_store_code(type, elements, index, ref_encode(type, value));
}
