#include "tools/reference/formats.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "gen/arithmetic.h"

const ref_format ref_formats[WT_TYPE_COUNT] = {
    [WT_F64] = {.digits = 53, .min_exponent = -1022, .lowest = -DBL_MAX, .highest = DBL_MAX},
    [WT_F32] = {.digits = 24, .min_exponent = -126, .lowest = -FLT_MAX, .highest = FLT_MAX},
    [WT_F16] = {.digits = 11, .min_exponent = -14, .lowest = -65504, .highest = 65504},
    [WT_BF16] = {.digits = 8, .min_exponent = -126, .lowest = -0x1.FEp127, .highest = 0x1.FEp127},
    [WT_I32] = {.lowest = INT32_MIN, .highest = INT32_MAX},
    [WT_I8] = {.lowest = INT8_MIN, .highest = INT8_MAX},
    [WT_U8] = {.highest = UINT8_MAX},
};

typedef union {
    double f64;
    float f32;
    uint64_t u64;
    int32_t i32;
    uint16_t u16;
} element;

// These two stand in for ldexp and ilogb, which would take most of the time of a large check.
static double power_of_two(int exponent) {
    return (element){.u64 = (uint64_t)(exponent + 1023) << 52}.f64;
}

static int exponent_in(const ref_format *format, double value) {
    return wt_max((int)((element){.f64 = value}.u64 >> 52 & 0x7FF) - 1023, format->min_exponent);
}

static double spacing_at(const ref_format *format, double value) {
    return power_of_two(exponent_in(format, value) - format->digits + 1);
}

double ref_round(wt_type type, double value) {
    const ref_format *format = &ref_formats[type];
    if (!wt_types[type].is_float)
        return isnan(value) ? 0 : fmin(fmax(rint(value), format->lowest), format->highest);
    if (type == WT_F64 || !isfinite(value))
        return value;
    double spacing = spacing_at(format, value), rounded = rint(value / spacing) * spacing;
    return fabs(rounded) > format->highest ? copysign(INFINITY, value) : rounded;
}

double ref_rounding_edge(wt_type type, double stored, double value) {
    const ref_format *format = &ref_formats[type];
    if (type == WT_F64)
        return stored;
    if (!wt_types[type].is_float)
        return stored + copysign(0.5, value - stored);
    if (isinf(stored))
        return copysign(format->highest + spacing_at(format, format->highest) / 2, stored);
    return stored + copysign(spacing_at(format, nextafter(stored, value)) / 2, value - stored);
}

static double decode_16(const ref_format *format, unsigned bits) {
    int fraction_bits = format->digits - 1, field = (int)(bits & 0x7FFF) >> fraction_bits;
    int fraction = (int)bits & ((1 << fraction_bits) - 1), sign = 1 - 2 * (int)(bits >> 15);
    if (field == 0x7FFF >> fraction_bits)
        return fraction ? NAN : sign * (double)INFINITY;
    int exponent = format->min_exponent + wt_max(field - 1, 0) - fraction_bits;
    return sign * power_of_two(exponent) * (fraction + ((field > 0) << fraction_bits));
}

static uint16_t encode_16(const ref_format *format, double rounded) {
    int fraction_bits = format->digits - 1, sign = signbit(rounded) ? 0x8000 : 0;
    if (!isfinite(rounded))
        return isnan(rounded) ? 0x7FFF : sign | 0x7FFF >> fraction_bits << fraction_bits;
    // A normal number's leading one carries into the exponent field.
    int field = exponent_in(format, rounded) - format->min_exponent;
    return sign | ((field << fraction_bits) + (int)(fabs(rounded) / spacing_at(format, rounded)));
}

double ref_load(wt_type type, const void *elements, size_t index) {
    const unsigned char *bytes = elements;
    element loaded;
    switch (type) {
    case WT_F64:
        memcpy(&loaded, bytes + 8 * index, 8);
        return loaded.f64;
    case WT_F32:
    case WT_I32:
        memcpy(&loaded, bytes + 4 * index, 4);
        return type == WT_F32 ? (double)loaded.f32 : (double)loaded.i32;
    case WT_F16:
    case WT_BF16:
        memcpy(&loaded, bytes + 2 * index, 2);
        return decode_16(&ref_formats[type], loaded.u16);
    default:
        return type == WT_I8 ? (int8_t)bytes[index] : bytes[index];
    }
}

void ref_store(wt_type type, void *elements, size_t index, double value) {
    unsigned char *bytes = elements;
    value = ref_round(type, value);
    switch (type) {
    case WT_F64:
        memcpy(bytes + 8 * index, &value, 8);
        break;
    case WT_F32:
        memcpy(bytes + 4 * index, &(float){(float)value}, 4);
        break;
    case WT_I32:
        memcpy(bytes + 4 * index, &(int32_t){(int32_t)value}, 4);
        break;
    case WT_F16:
    case WT_BF16:
        memcpy(bytes + 2 * index, &(uint16_t){encode_16(&ref_formats[type], value)}, 2);
        break;
    default:
        bytes[index] = (unsigned char)(int)value;
    }
}
