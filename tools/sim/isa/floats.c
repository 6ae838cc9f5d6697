#include "tools/sim/isa/floats.h"

#include <math.h>
#include <pthread.h>

// Codes are given without the sign, but for the NaN of the FNUZ formats. 0 means there is none.
static const struct {
    int exponent_bits, mantissa_bits, bias;
    uint32_t largest, infinity, nan;
} formats[] = {
    [SIM_E4M3] = {4, 3, 7, 0x7e, 0, 0x7f},
    [SIM_E5M2] = {5, 2, 15, 0x7b, 0x7c, 0x7f},
    [SIM_E2M3] = {2, 3, 1, 0x1f, 0, 0},
    [SIM_E3M2] = {3, 2, 3, 0x1f, 0, 0},
    [SIM_E2M1] = {2, 1, 1, 0x7, 0, 0},
    [SIM_E4M3_FNUZ] = {4, 3, 8, 0x7f, 0, 0x80},
    [SIM_E5M2_FNUZ] = {5, 2, 16, 0x7f, 0, 0x80},
    [SIM_HALF] = {5, 10, 15, 0x7bff, 0x7c00, 0x7e00},
    [SIM_BFLOAT] = {8, 7, 127, 0x7f7f, 0x7f80, 0x7fc0},
};

unsigned sim_format_bits(sim_format format) {
    return (unsigned)(1 + formats[format].exponent_bits + formats[format].mantissa_bits);
}

static float decode(sim_format format, uint32_t code) {
    uint32_t sign = 1U << (sim_format_bits(format) - 1), magnitude = code & (sign - 1);
    int mantissa_bits = formats[format].mantissa_bits;
    int exponent = (int)(magnitude >> mantissa_bits);
    uint32_t one = 1U << mantissa_bits, mantissa = magnitude & (one - 1);
    float value = ldexpf((float)(exponent ? one + mantissa : mantissa),
                         (exponent ? exponent : 1) - formats[format].bias - mantissa_bits);
    if (magnitude > formats[format].largest || (code == sign && formats[format].nan == sign))
        value = magnitude && magnitude == formats[format].infinity ? INFINITY : NAN;
    return code & sign ? -value : value;
}

static float values[SIM_HALF][256];

static void fill_values(void) {
    for (sim_format format = 0; format < SIM_HALF; format++)
        for (uint32_t code = 0; code < 256; code++)
            values[format][code] = decode(format, code);
}

const float *sim_format_values(sim_format format) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_values);
    return values[format];
}

// The code of a magnitude, as if the exponent had no upper limit.
static uint64_t round_magnitude(sim_format format, double magnitude) {
    int mantissa_bits = formats[format].mantissa_bits, lowest = 1 - formats[format].bias;
    int exponent = (int)(sim_double_bits(magnitude) >> 52) - 1023;
    if (exponent < lowest)
        exponent = lowest;
    if (exponent > 512)
        return UINT64_MAX;
    double steps = magnitude * sim_double((uint64_t)(1023 + mantissa_bits - exponent) << 52);
    return ((uint64_t)(exponent - lowest) << mantissa_bits) + (uint64_t)llrint(steps);
}

uint32_t sim_encode(sim_format format, double value, bool saturate) {
    uint32_t sign_bit = 1U << (sim_format_bits(format) - 1), sign = signbit(value) ? sign_bit : 0;
    uint32_t largest = formats[format].largest, nan = formats[format].nan;
    if (isnan(value) && nan)
        return sign | nan;
    uint64_t code = round_magnitude(format, fabs(value));
    if (code <= largest)
        return code == 0 && nan == sign_bit ? 0 : sign | (uint32_t)code;
    if (!nan || (saturate && !isinf(value)))
        return sign | largest;
    return sign | (formats[format].infinity ? formats[format].infinity : nan);
}

uint32_t sim_half_toward_zero(float value) {
    uint32_t nearest = sim_encode(SIM_HALF, value, true);
    return nearest - (fabsf(sim_half(nearest)) > fabsf(value));
}

double sim_scale(uint32_t code) {
    return code == 0xff ? NAN : sim_double((uint64_t)(1023 - 127 + code) << 52);
}
