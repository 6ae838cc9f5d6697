// Floating-point formats narrower than f32.
#ifndef WT_SIM_FLOATS_H
#define WT_SIM_FLOATS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// The first five are numbered as the f8f6f4 MFMAs number them.
typedef enum {
    SIM_E4M3,
    SIM_E5M2,
    SIM_E2M3,
    SIM_E3M2,
    SIM_E2M1,
    SIM_E4M3_FNUZ,
    SIM_E5M2_FNUZ,
    SIM_HALF,
    SIM_BFLOAT,
} sim_format;

unsigned sim_format_bits(sim_format format);

// The value of each code of a format of at most 8 bits.
const float *sim_format_values(sim_format format);

// Rounds to nearest even. A finite value that is too large becomes the largest one if `saturate`
// is set or the format has nothing else, and otherwise infinity or NaN.
uint32_t sim_encode(sim_format format, double value, bool saturate);

uint32_t sim_half_toward_zero(float value);

static inline float sim_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t sim_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double sim_double(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t sim_double_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

// These two read the low 16 bits. They have no branches, so that loops over lanes vectorise.
static inline float sim_half(uint32_t bits) {
    uint32_t magnitude = sim_float_bits(sim_float((bits & 0x7fff) << 13) * 0x1p112F);
    uint32_t not_finite = -(uint32_t)((bits & 0x7c00) == 0x7c00) & 0x7f800000;
    return sim_float(magnitude | not_finite | (bits & 0x8000) << 16);
}

static inline float sim_bfloat(uint32_t bits) {
    return sim_float(bits << 16);
}

// Turns a subnormal f32 into a zero of its sign.
static inline uint32_t sim_flush(uint32_t bits) {
    return bits & 0x7f800000 ? bits : bits & 0x80000000;
}

// Does the same to both 16-bit floats of a register.
static inline uint32_t sim_flush_pair(uint32_t bits, sim_format format) {
    uint32_t exponent = format == SIM_HALF ? 0x7c00 : 0x7f80;
    return bits & ((bits & exponent ? 0xffffU : 0x8000U) |
                   (bits & exponent << 16 ? 0xffff0000 : 0x80000000));
}

// The power of two that an E8M0 scale stands for.
double sim_scale(uint32_t code);

#endif
