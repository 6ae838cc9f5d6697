// VALU comparisons.
#include "tools/sim/isa/vector.h"

#define COMPARE_AS(suffix, A, B, expression)                                                       \
    VECTOR(v_cmp_##suffix, mask, A, B, none, expression);                                          \
    VECTOR_AS(v_cmpx_##suffix, v_cmp_##suffix, sim_execute_vector, mask, A, B, none, WRITES_EXEC, 0)

#define INTEGERS(relation, expression)                                                             \
    COMPARE_AS(relation##_u16, u16, u16, expression);                                              \
    COMPARE_AS(relation##_i16, i16, i16, expression);                                              \
    COMPARE_AS(relation##_u32, u32, u32, expression);                                              \
    COMPARE_AS(relation##_i32, i32, i32, expression);                                              \
    COMPARE_AS(relation##_u64, u64, u64, expression);                                              \
    COMPARE_AS(relation##_i64, i64, i64, expression)

#define FLOATS(relation, expression)                                                               \
    COMPARE_AS(relation##_f16, f16, f16, expression);                                              \
    COMPARE_AS(relation##_f32, f32, f32, expression);                                              \
    COMPARE_AS(relation##_f64, f64, f64, expression)

INTEGERS(lt, a < b);
INTEGERS(eq, a == b);
INTEGERS(le, a <= b);
INTEGERS(gt, a > b);
INTEGERS(ne, a != b);
INTEGERS(ge, a >= b);

FLOATS(lt, a < b);
FLOATS(eq, a == b);
FLOATS(le, a <= b);
FLOATS(gt, a > b);
FLOATS(lg, islessgreater(a, b));
FLOATS(ge, a >= b);
FLOATS(o, !isunordered(a, b));
FLOATS(u, isunordered(a, b));
FLOATS(nge, !(a >= b));
FLOATS(nlg, !islessgreater(a, b));
FLOATS(ngt, !(a > b));
FLOATS(nle, !(a <= b));
FLOATS(neq, a != b);
FLOATS(nlt, !(a < b));

// Signalling NaN, quiet NaN, then from minus infinity through the zeros to plus infinity.
static unsigned class_of(uint64_t bits, unsigned exponent_bits, unsigned mantissa_bits) {
    uint64_t mantissa = bits & sim_low_bits(mantissa_bits), top = sim_low_bits(exponent_bits);
    uint64_t exponent = bits >> mantissa_bits & top;
    if (exponent == top && mantissa)
        return (unsigned)(mantissa >> (mantissa_bits - 1));
    unsigned size = exponent == top ? 3 : exponent ? 2 : mantissa != 0;
    return bits >> (exponent_bits + mantissa_bits) & 1 ? 5 - size : 6 + size;
}

COMPARE_AS(class_f16, f16, u32, b >> class_of(GET_u16(first), 5, 10) & 1);
COMPARE_AS(class_f32, u32, u32, b >> class_of(a, 8, 23) & 1);
COMPARE_AS(class_f64, f64, u32, b >> class_of(GET_u64(first), 11, 52) & 1);
