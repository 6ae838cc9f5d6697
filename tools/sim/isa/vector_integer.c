// VALU instructions on integers and bits.
#include "tools/sim/isa/vector.h"

UNARY(v_mov_b32, u32, a);
UNARY(v_mov_b64, u64, a);
VECTOR_AS(v_accvgpr_read_b32, v_mov_b32, sim_execute_vector, u32, u32, none, none, 0, 0);
VECTOR_AS(v_accvgpr_write_b32, v_mov_b32, sim_execute_vector, u32, u32, none, none, 0, 0);
VECTOR_AS(v_accvgpr_mov_b32, v_mov_b32, sim_execute_vector, u32, u32, none, none, 0, 0);
VECTOR(v_cndmask_b32, u32, u32, u32, mask, c ? b : a);

#define LOWEST_u16 0
#define LOWEST_i16 INT16_MIN
#define LOWEST_u32 0
#define LOWEST_i32 INT32_MIN
#define HIGHEST_u16 UINT16_MAX
#define HIGHEST_i16 INT16_MAX
#define HIGHEST_u32 UINT32_MAX
#define HIGHEST_i32 INT32_MAX

// The expression is exact in 64 bits. It wraps, or with `clamp` stays within the result's type.
#define SATURATING(name, D, A, B, C, opcode_flags, expression)                                     \
    VECTOR_WITH(name, D, A, B, C, SATURATES | (opcode_flags),                                      \
                MODIFIER(CLAMP) ? sim_clamp(expression, LOWEST_##D, HIGHEST_##D) : (expression))

static inline int64_t with_carry(uint32_t *flag, int64_t value) {
    *flag = (uint64_t)value > UINT32_MAX;
    return value;
}

#define CARRYING(name, C, expression)                                                              \
    SATURATING(name, u32, u32, u32, C, WRITES_FLAG, with_carry(&FLAG, expression))

static inline int64_t i24(uint32_t value) {
    return sim_sign_extend(value, 24);
}

static inline int64_t u24(uint32_t value) {
    return value & 0xffffff;
}

SATURATING(v_add_u32, u32, u32, u32, none, 0, (int64_t)a + b);
SATURATING(v_sub_u32, u32, u32, u32, none, 0, (int64_t)a - b);
SATURATING(v_subrev_u32, u32, u32, u32, none, 0, (int64_t)b - a);
SATURATING(v_add_i32, i32, i32, i32, none, 0, (int64_t)a + b);
SATURATING(v_sub_i32, i32, i32, i32, none, 0, (int64_t)a - b);
CARRYING(v_add_co_u32, none, (int64_t)a + b);
CARRYING(v_sub_co_u32, none, (int64_t)a - b);
CARRYING(v_subrev_co_u32, none, (int64_t)b - a);
CARRYING(v_addc_co_u32, mask, (int64_t)a + b + c);
CARRYING(v_subb_co_u32, mask, (int64_t)a - b - c);
CARRYING(v_subbrev_co_u32, mask, (int64_t)b - a - c);
TERNARY(v_add3_u32, u32, a + b + c);
TERNARY(v_xad_u32, u32, (a ^ b) + c);
TERNARY(v_lshl_add_u32, u32, (a << (b & 31)) + c);
TERNARY(v_add_lshl_u32, u32, (a + b) << (c & 31));
VECTOR(v_lshl_add_u64, u64, u64, u32, u64, (a << (b & 7)) + c);
TERNARY(v_sad_u32, u32, MAX(a, b) - MIN(a, b) + c);

BINARY(v_mul_lo_u32, u32, (a * b));
BINARY(v_mul_hi_u32, u32, ((uint64_t)a * b) >> 32);
BINARY(v_mul_hi_i32, i32, ((int64_t)a * b) >> 32);
SATURATING(v_mul_u32_u24, u32, u32, u32, none, 0, u24(a) * u24(b));
SATURATING(v_mul_i32_i24, i32, u32, u32, none, 0, i24(a) * i24(b));
BINARY(v_mul_hi_u32_u24, u32, u24(a) * u24(b) >> 32);
BINARY(v_mul_hi_i32_i24, u32, i24(a) * i24(b) >> 32);
SATURATING(v_mad_u32_u24, u32, u32, u32, u32, 0, u24(a) * u24(b) + c);
SATURATING(v_mad_i32_i24, i32, u32, u32, i32, 0, i24(a) * i24(b) + c);
SATURATING(v_mad_u32_u16, u32, u16, u16, u32, 0, ((int64_t)a * b + c));
SATURATING(v_mad_i32_i16, i32, i16, i16, i32, 0, ((int64_t)a * b + c));
VECTOR_WITH(v_mad_u64_u32, u64, u32, u32, u64, WRITES_FLAG,
            (FLAG = __builtin_add_overflow((uint64_t)a * b, c, &c), c));
VECTOR_WITH(v_mad_i64_i32, i64, i32, i32, i64, WRITES_FLAG,
            (FLAG = __builtin_add_overflow((int64_t)a * b, c, &c) != (c < 0), c));

#define EXTREMES(T, opcode_flags)                                                                  \
    BINARY(v_min_##T, T, MIN(a, b));                                                               \
    BINARY(v_max_##T, T, MAX(a, b));                                                               \
    VECTOR_WITH(v_min3_##T, T, T, T, T, opcode_flags, MIN(MIN(a, b), c));                          \
    VECTOR_WITH(v_max3_##T, T, T, T, T, opcode_flags, MAX(MAX(a, b), c));                          \
    VECTOR_WITH(v_med3_##T, T, T, T, T, opcode_flags, sim_clamp(c, MIN(a, b), MAX(a, b)))

EXTREMES(u32, 0);
EXTREMES(i32, 0);
EXTREMES(u16, KEEPS_HALF);
EXTREMES(i16, KEEPS_HALF);

// Bit 4a + 2b + c of the table is the result for those three bits.
static inline uint32_t truth_table(uint32_t table, uint32_t a, uint32_t b, uint32_t c) {
    uint32_t result = 0;
    for (unsigned row = 0; row < 8; row++)
        if (table >> row & 1)
            result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    return result;
}

static inline uint32_t permute_bytes(uint64_t bytes, uint32_t selectors) {
    uint32_t result = 0;
    for (unsigned shift = 0; shift < 32; shift += 8) {
        uint32_t selector = selectors >> shift & 0xff;
        uint64_t byte = selector < 8    ? bytes >> 8 * selector
                        : selector < 12 ? -(bytes >> (16 * (selector - 8) + 15) & 1)
                                        : -(uint64_t)(selector > 12);
        result |= (uint32_t)(byte & 0xff) << shift;
    }
    return result;
}

UNARY(v_not_b32, u32, ~a);
BINARY(v_and_b32, u32, (a & b));
BINARY(v_or_b32, u32, a | b);
BINARY(v_xor_b32, u32, a ^ b);
BINARY(v_xnor_b32, u32, ~(a ^ b));
TERNARY(v_or3_b32, u32, a | b | c);
TERNARY(v_and_or_b32, u32, (a & b) | c);
TERNARY(v_lshl_or_b32, u32, a << (b & 31) | c);
TERNARY(v_bfi_b32, u32, (a & b) | (~a & c));
TERNARY(v_bitop3_b32, u32, truth_table(MODIFIER(BITOP3), a, b, c));
VECTOR_WITH(v_bitop3_b16, u16, u16, u16, u16, KEEPS_HALF, truth_table(MODIFIER(BITOP3), a, b, c));
BINARY(v_lshlrev_b32, u32, b << (a & 31));
BINARY(v_lshrrev_b32, u32, b >> (a & 31));
BINARY(v_ashrrev_i32, i32, b >> (a & 31));
VECTOR(v_lshlrev_b64, u64, u32, u64, none, b << (a & 63));
VECTOR(v_lshrrev_b64, u64, u32, u64, none, b >> (a & 63));
VECTOR(v_ashrrev_i64, i64, u32, i64, none, b >> (a & 63));
TERNARY(v_bfe_u32, u32, a >> (b & 31) & sim_low_bits(c & 31));
TERNARY(v_bfe_i32, i32, sim_sign_extend(a >> (b & 31), c & 31));
BINARY(v_bfm_b32, u32, sim_low_bits(a & 31) << (b & 31));
TERNARY(v_alignbit_b32, u32, ((uint64_t)a << 32 | b) >> (c & 31));
TERNARY(v_alignbyte_b32, u32, ((uint64_t)a << 32 | b) >> 8 * (c & 3));
TERNARY(v_perm_b32, u32, permute_bytes((uint64_t)a << 32 | b, c));
UNARY(v_bfrev_b32, u32, sim_reverse_bits(a));
UNARY(v_ffbl_b32, u32, sim_lowest_bit(a));
UNARY(v_ffbh_u32, u32, sim_leading_zeros(a, 32));
UNARY(v_ffbh_i32, i32, sim_leading_zeros(a < 0 ? ~a : a, 32));
BINARY(v_bcnt_u32_b32, u32, __builtin_popcount(a) + b);
BINARY(v_mbcnt_lo_u32_b32, u32, __builtin_popcountll(sim_low_bits(lane) & a) + b);
BINARY(v_mbcnt_hi_u32_b32, u32, __builtin_popcountll(sim_low_bits(lane) >> 32 & a) + b);
UNARY(v_prng_b32, u32, a << 1 ^ (a >> 31 ? 197 : 0));

SATURATING(v_add_u16, u16, u16, u16, none, 0, (int64_t)a + b);
SATURATING(v_sub_u16, u16, u16, u16, none, 0, (int64_t)a - b);
SATURATING(v_subrev_u16, u16, u16, u16, none, 0, (int64_t)b - a);
SATURATING(v_add_i16, i16, i16, i16, none, KEEPS_HALF, a + b);
SATURATING(v_sub_i16, i16, i16, i16, none, KEEPS_HALF, a - b);
SATURATING(v_mad_u16, u16, u16, u16, u16, KEEPS_HALF, ((int64_t)a * b + c));
SATURATING(v_mad_i16, i16, i16, i16, i16, KEEPS_HALF, ((int64_t)a * b + c));
VECTOR_AS(v_mad_legacy_u16, v_mad_u16, sim_execute_vector, u16, u16, u16, u16, SATURATES, 0);
VECTOR_AS(v_mad_legacy_i16, v_mad_i16, sim_execute_vector, i16, i16, i16, i16, SATURATES, 0);
BINARY(v_mul_lo_u16, u16, (a * b));
BINARY(v_lshlrev_b16, u16, b << (a & 15));
BINARY(v_lshrrev_b16, u16, b >> (a & 15));
BINARY(v_ashrrev_i16, i16, b >> (a & 15));

PACKED(v_pk_add_u16, v_add_u16, u16, none, SATURATES);
PACKED(v_pk_sub_u16, v_sub_u16, u16, none, SATURATES);
PACKED(v_pk_add_i16, v_add_i16, i16, none, SATURATES);
PACKED(v_pk_sub_i16, v_sub_i16, i16, none, SATURATES);
PACKED(v_pk_mad_u16, v_mad_u16, u16, u16, SATURATES);
PACKED(v_pk_mad_i16, v_mad_i16, i16, i16, SATURATES);
PACKED(v_pk_mul_lo_u16, v_mul_lo_u16, u16, none, 0);
PACKED(v_pk_min_u16, v_min_u16, u16, none, 0);
PACKED(v_pk_max_u16, v_max_u16, u16, none, 0);
PACKED(v_pk_min_i16, v_min_i16, i16, none, 0);
PACKED(v_pk_max_i16, v_max_i16, i16, none, 0);
PACKED(v_pk_lshlrev_b16, v_lshlrev_b16, u16, none, 0);
PACKED(v_pk_lshrrev_b16, v_lshrrev_b16, u16, none, 0);
PACKED(v_pk_ashrrev_i16, v_ashrrev_i16, i16, none, 0);

static inline int64_t dot(uint32_t a, uint32_t b, unsigned width, bool is_signed) {
    int64_t sum = 0;
    for (unsigned shift = 0; shift < 32; shift += width)
        sum += is_signed ? sim_sign_extend(a >> shift, width) * sim_sign_extend(b >> shift, width)
                         : (int64_t)((a >> shift & sim_low_bits(width)) *
                                     (b >> shift & sim_low_bits(width)));
    return sum;
}

#define DOT(count, width)                                                                          \
    SATURATING(v_dot##count##_u32_u##width, u32, u32, u32, u32, 0, dot(a, b, width, false) + c);   \
    SATURATING(v_dot##count##_i32_i##width, i32, u32, u32, i32, 0, dot(a, b, width, true) + c);    \
    VECTOR_AS(v_dot##count##c_i32_i##width, v_dot##count##_i32_i##width, sim_execute_vector, i32,  \
              u32, u32, i32, ACCUMULATES, 0)

DOT(2, 16);
DOT(4, 8);
DOT(8, 4);

static inline uint32_t pack(int64_t low, int64_t high, unsigned width, int64_t lowest) {
    int64_t mask = (int64_t)sim_low_bits(width);
    return (uint32_t)((sim_clamp(low, lowest, lowest + mask) & mask) |
                      (sim_clamp(high, lowest, lowest + mask) & mask) << width);
}

BINARY(v_cvt_pk_u16_u32, u32, pack(a, b, 16, 0));
BINARY(v_cvt_pk_i16_i32, i32, pack(a, b, 16, INT16_MIN));
UNARY(v_sat_pk_u8_i16, u32, pack((int16_t)a, (int16_t)(a >> 16), 8, 0));
VECTOR_WITH(v_ashr_pk_i8_i32, u16, i32, i32, u32, KEEPS_HALF,
            pack(a >> (c & 31), b >> (c & 31), 8, INT8_MIN));
VECTOR_WITH(v_ashr_pk_u8_i32, u16, i32, i32, u32, KEEPS_HALF,
            pack(a >> (c & 31), b >> (c & 31), 8, 0));
