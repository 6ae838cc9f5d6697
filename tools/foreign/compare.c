#include "tools/foreign/compare.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define DEFINE_LOAD(name, type)                                                                    \
    static double load_##name(const void *element) {                                               \
        type value;                                                                                \
        memcpy(&value, element, sizeof value);                                                     \
        return value;                                                                              \
    }

DEFINE_LOAD(f64, double)
DEFINE_LOAD(f32, float)
DEFINE_LOAD(i32, int32_t)
DEFINE_LOAD(u32, uint32_t)
DEFINE_LOAD(u16, uint16_t)
DEFINE_LOAD(i8, int8_t)
DEFINE_LOAD(u8, uint8_t)

static double load_bf16(const void *element) {
    uint32_t widened = (uint32_t)load_u16(element) << 16;
    return load_f32(&widened);
}

static double load_f16(const void *element) {
    int code = (int)load_u16(element), exponent = code >> 10 & 31, fraction = code & 1023;
    double magnitude = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31)
        magnitude = fraction ? NAN : INFINITY;
    return code >> 15 ? -magnitude : magnitude;
}

const foreign_type foreign_types[] = {
    {.name = "f64", .bytes = 8, .load = load_f64},
    {.name = "f32", .bytes = 4, .load = load_f32},
    {.name = "f16", .bytes = 2, .load = load_f16},
    {.name = "bf16", .bytes = 2, .load = load_bf16},
    {.name = "i32", .bytes = 4, .load = load_i32},
    {.name = "u32", .bytes = 4, .load = load_u32},
    {.name = "i8", .bytes = 1, .load = load_i8},
    {.name = "u8", .bytes = 1, .load = load_u8},
    {.name = NULL},
};

static bool passes(double got, double expected, foreign_tolerance tolerance) {
    if (isnan(expected))
        return isnan(got);
    if (isinf(expected) || !isfinite(got))
        return got == expected;
    return fabs(got - expected) <= tolerance.absolute + tolerance.relative * fabs(expected);
}

foreign_verdict foreign_compare(const void *got, const void *expected, size_t bytes,
                                foreign_tolerance tolerance) {
    const foreign_type *type = tolerance.type;
    foreign_verdict verdict = {.elements = bytes / type->bytes};
    for (size_t i = 0; i < verdict.elements; i++) {
        double value = type->load((const char *)got + i * type->bytes);
        double wanted = type->load((const char *)expected + i * type->bytes);
        if (isfinite(value - wanted))
            verdict.largest_error = fmax(verdict.largest_error, fabs(value - wanted));
        if (!passes(value, wanted, tolerance) && verdict.wrong++ == 0) {
            verdict.first_wrong.index = i;
            verdict.first_wrong.got = value;
            verdict.first_wrong.expected = wanted;
        }
    }
    return verdict;
}
