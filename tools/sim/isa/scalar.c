// Scalar arithmetic.
#include <sys/param.h>

#include "tools/sim/isa/opcode.h"

#define SCC wave->scalar[SIM_SCC]

typedef struct {
    uint64_t d, a, b;
} scalar_operands;

// This and finish() are kept out of line, or their copies would dominate the build.
__attribute__((noinline)) static scalar_operands start(const sim_wave *wave,
                                                       const sim_instruction *instruction) {
    const sim_operand *sources = &instruction->operands[instruction->result_count];
    return (scalar_operands){sim_scalar(wave, &instruction->operands[0]),
                             sim_scalar(wave, &sources[0]), sim_scalar(wave, &sources[1])};
}

// The expression sees the sources `a` and `b`, and `d`, which the result held before.
#define SCALAR(name, results, A, B, opcode_flags, expression)                                      \
    static void name(sim_wave *wave, const sim_instruction *instruction) {                         \
        const scalar_operands operands = start(wave, instruction);                                 \
        __attribute__((unused)) uint64_t d = operands.d;                                           \
        __attribute__((unused)) sim_##A a = (sim_##A)operands.a;                                   \
        __attribute__((unused)) sim_##B b = (sim_##B)operands.b;                                   \
        finish(wave, instruction, (uint64_t)(expression));                                         \
    }                                                                                              \
    SIM_OPCODE(name, .execute = (name), .unit = SIM_UNIT_SALU, .result_count = (results),          \
               .sources = {SIM_##A, SIM_##B}, .flags = (opcode_flags))

// Most scalar instructions that write SCC set it to whether their result is not zero.
enum { TESTS_RESULT = 1 << 30 };

#define PLAIN(name, A, B, expression) SCALAR(name, 1, A, B, 0, expression)
#define TESTED(name, A, B, expression) SCALAR(name, 1, A, B, WRITES_SCC | TESTS_RESULT, expression)
#define COMPARE(name, A, B, expression) SCALAR(name, 0, A, B, WRITES_SCC, SCC = (expression))

__attribute__((noinline)) static void finish(sim_wave *wave, const sim_instruction *instruction,
                                             uint64_t value) {
    const sim_operand *result = &instruction->operands[0];
    if (instruction->result_count)
        sim_set_scalar(wave, result, value);
    if (instruction->opcode->flags & TESTS_RESULT)
        SCC = (result->registers.count > 1 ? value : (uint32_t)value) != 0;
}

static uint64_t with_carry(sim_wave *wave, uint64_t value) {
    SCC = value > UINT32_MAX;
    return value;
}

static int64_t with_overflow(sim_wave *wave, int64_t value) {
    SCC = value != (int32_t)value;
    return value;
}

static uint64_t choose(sim_wave *wave, bool first, uint64_t a, uint64_t b) {
    SCC = first;
    return first ? a : b;
}

// Returns what EXEC held before.
static uint64_t swap_exec(sim_wave *wave, uint64_t exec) {
    uint64_t before = sim_exec(wave);
    sim_set_pair(wave, SIM_EXEC, exec);
    SCC = exec != 0;
    return before;
}

// `field` has the offset in its low bits and the width in bits 16 to 22.
static uint64_t extract(uint64_t value, uint32_t field, uint32_t bits, bool is_signed) {
    uint32_t offset = field & (bits - 1), width = MIN(field >> 16 & 0x7f, bits - offset);
    return is_signed ? (uint64_t)sim_sign_extend(value >> offset, width)
                     : value >> offset & sim_low_bits(width);
}

PLAIN(s_mov_b32, u32, none, a);
PLAIN(s_mov_b64, u64, none, a);
PLAIN(s_movk_i32, u32, none, (int16_t)a);
SCALAR(s_cmov_b32, 1, u32, none, READS_SCC | READS_RESULTS, SCC ? a : d);
SCALAR(s_cmov_b64, 1, u64, none, READS_SCC | READS_RESULTS, SCC ? a : d);
SCALAR(s_cmovk_i32, 1, u32, none, READS_SCC | READS_RESULTS, SCC ? (uint64_t)(int16_t)a : d);
SCALAR(s_cselect_b32, 1, u32, u32, READS_SCC, SCC ? a : b);
SCALAR(s_cselect_b64, 1, u64, u64, READS_SCC, SCC ? a : b);

SCALAR(s_add_u32, 1, u32, u32, WRITES_SCC, with_carry(wave, (uint64_t)a + b));
SCALAR(s_sub_u32, 1, u32, u32, WRITES_SCC, with_carry(wave, (uint64_t)a - b));
SCALAR(s_addc_u32, 1, u32, u32, READS_SCC | WRITES_SCC, with_carry(wave, (uint64_t)a + b + SCC));
SCALAR(s_subb_u32, 1, u32, u32, READS_SCC | WRITES_SCC, with_carry(wave, (uint64_t)a - b - SCC));
SCALAR(s_add_i32, 1, i32, i32, WRITES_SCC, with_overflow(wave, (int64_t)a + b));
SCALAR(s_sub_i32, 1, i32, i32, WRITES_SCC, with_overflow(wave, (int64_t)a - b));
SCALAR(s_addk_i32, 1, u32, none, WRITES_SCC | READS_RESULTS,
       with_overflow(wave, (int64_t)(int32_t)d + (int16_t)a));
SCALAR(s_mulk_i32, 1, u32, none, READS_RESULTS, (d * (uint64_t)(int16_t)a));
SCALAR(s_lshl1_add_u32, 1, u32, u32, WRITES_SCC, with_carry(wave, ((uint64_t)a << 1) + b));
SCALAR(s_lshl2_add_u32, 1, u32, u32, WRITES_SCC, with_carry(wave, ((uint64_t)a << 2) + b));
SCALAR(s_lshl3_add_u32, 1, u32, u32, WRITES_SCC, with_carry(wave, ((uint64_t)a << 3) + b));
SCALAR(s_lshl4_add_u32, 1, u32, u32, WRITES_SCC, with_carry(wave, ((uint64_t)a << 4) + b));
SCALAR(s_min_i32, 1, i32, i32, WRITES_SCC, choose(wave, a < b, a, b));
SCALAR(s_min_u32, 1, u32, u32, WRITES_SCC, choose(wave, a < b, a, b));
SCALAR(s_max_i32, 1, i32, i32, WRITES_SCC, choose(wave, a > b, a, b));
SCALAR(s_max_u32, 1, u32, u32, WRITES_SCC, choose(wave, a > b, a, b));
PLAIN(s_mul_i32, u32, u32, (a * b));
PLAIN(s_mul_hi_u32, u32, u32, ((uint64_t)a * b) >> 32);
PLAIN(s_mul_hi_i32, i32, i32, ((int64_t)a * b) >> 32);
TESTED(s_abs_i32, i32, none, a < 0 ? -(int64_t)a : a);
TESTED(s_absdiff_i32, u32, u32, (int32_t)(a - b) < 0 ? b - a : a - b);

#define LOGIC(operation, expression)                                                               \
    TESTED(s_##operation##_b32, u32, u32, expression);                                             \
    TESTED(s_##operation##_b64, u64, u64, expression);                                             \
    SCALAR(s_##operation##_saveexec_b64, 1, u64, u64, READS_EXEC | WRITES_EXEC | WRITES_SCC,       \
           (b = sim_exec(wave), swap_exec(wave, expression)))

LOGIC(and, (a & b));
LOGIC(or, a | b);
LOGIC(xor, a ^ b);
LOGIC(andn2, (a & ~b));
LOGIC(orn2, a | ~b);
LOGIC(nand, ~(a &b));
LOGIC(nor, ~(a | b));
LOGIC(xnor, ~(a ^ b));
SCALAR(s_andn1_saveexec_b64, 1, u64, none, READS_EXEC | WRITES_EXEC | WRITES_SCC,
       swap_exec(wave, ~a &sim_exec(wave)));
SCALAR(s_orn1_saveexec_b64, 1, u64, none, READS_EXEC | WRITES_EXEC | WRITES_SCC,
       swap_exec(wave, ~a | sim_exec(wave)));
SCALAR(s_andn1_wrexec_b64, 1, u64, none, READS_EXEC | WRITES_EXEC | WRITES_SCC,
       (swap_exec(wave, sim_exec(wave) & ~a), sim_exec(wave)));
SCALAR(s_andn2_wrexec_b64, 1, u64, none, READS_EXEC | WRITES_EXEC | WRITES_SCC,
       (swap_exec(wave, ~sim_exec(wave) & a), sim_exec(wave)));
TESTED(s_not_b32, u32, none, ~a);
TESTED(s_not_b64, u64, none, ~a);

TESTED(s_lshl_b32, u32, u32, a << (b & 31));
TESTED(s_lshl_b64, u64, u32, a << (b & 63));
TESTED(s_lshr_b32, u32, u32, a >> (b & 31));
TESTED(s_lshr_b64, u64, u32, a >> (b & 63));
TESTED(s_ashr_i32, i32, u32, a >> (b & 31));
TESTED(s_ashr_i64, i64, u32, a >> (b & 63));
TESTED(s_bfe_u32, u32, u32, extract(a, b, 32, false));
TESTED(s_bfe_i32, u32, u32, extract(a, b, 32, true));
TESTED(s_bfe_u64, u64, u32, extract(a, b, 64, false));
TESTED(s_bfe_i64, i64, u32, extract(a, b, 64, true));
PLAIN(s_bfm_b32, u32, u32, sim_low_bits(a & 31) << (b & 31));
PLAIN(s_bfm_b64, u32, u32, sim_low_bits(a & 63) << (b & 63));
PLAIN(s_brev_b32, u32, none, sim_reverse_bits(a));
PLAIN(s_brev_b64, u64, none, (uint64_t)sim_reverse_bits(a) << 32 | sim_reverse_bits(a >> 32));
TESTED(s_bcnt0_i32_b32, u32, none, __builtin_popcount(~a));
TESTED(s_bcnt0_i32_b64, u64, none, __builtin_popcountll(~a));
TESTED(s_bcnt1_i32_b32, u32, none, __builtin_popcount(a));
TESTED(s_bcnt1_i32_b64, u64, none, __builtin_popcountll(a));
PLAIN(s_ff0_i32_b32, u32, none, sim_lowest_bit(~a));
PLAIN(s_ff0_i32_b64, u64, none, sim_lowest_bit(~a));
PLAIN(s_ff1_i32_b32, u32, none, sim_lowest_bit(a));
PLAIN(s_ff1_i32_b64, u64, none, sim_lowest_bit(a));
PLAIN(s_flbit_i32_b32, u32, none, sim_leading_zeros(a, 32));
PLAIN(s_flbit_i32_b64, u64, none, sim_leading_zeros(a, 64));
PLAIN(s_flbit_i32, i32, none, sim_leading_zeros(a < 0 ? ~a : a, 32));
PLAIN(s_flbit_i32_i64, i64, none, sim_leading_zeros(a < 0 ? ~a : a, 64));
PLAIN(s_sext_i32_i8, u32, none, sim_sign_extend(a, 8));
PLAIN(s_sext_i32_i16, u32, none, sim_sign_extend(a, 16));
SCALAR(s_bitset0_b32, 1, u32, none, READS_RESULTS, (d & ~(1ULL << (a & 31))));
SCALAR(s_bitset0_b64, 1, u32, none, READS_RESULTS, (d & ~(1ULL << (a & 63))));
SCALAR(s_bitset1_b32, 1, u32, none, READS_RESULTS, d | 1ULL << (a & 31));
SCALAR(s_bitset1_b64, 1, u32, none, READS_RESULTS, d | 1ULL << (a & 63));
PLAIN(s_pack_ll_b32_b16, u32, u32, (a & 0xffff) | b << 16);
PLAIN(s_pack_lh_b32_b16, u32, u32, (a & 0xffff) | (b & 0xffff0000));
PLAIN(s_pack_hh_b32_b16, u32, u32, a >> 16 | (b & 0xffff0000));

#define RELATION(relation, expression)                                                             \
    COMPARE(s_cmp_##relation##_i32, i32, i32, expression);                                         \
    COMPARE(s_cmp_##relation##_u32, u32, u32, expression);                                         \
    COMPARE(s_cmpk_##relation##_i32, i32, i32, (b = (int16_t)b, expression));                      \
    COMPARE(s_cmpk_##relation##_u32, u32, u32, (b &= 0xffff, expression))

RELATION(eq, a == b);
RELATION(lg, a != b);
RELATION(gt, a > b);
RELATION(ge, a >= b);
RELATION(lt, a < b);
RELATION(le, a <= b);
COMPARE(s_cmp_eq_u64, u64, u64, a == b);
COMPARE(s_cmp_lg_u64, u64, u64, a != b);
COMPARE(s_bitcmp0_b32, u32, u32, ~a >> (b & 31) & 1);
COMPARE(s_bitcmp1_b32, u32, u32, a >> (b & 31) & 1);
COMPARE(s_bitcmp0_b64, u64, u32, ~a >> (b & 63) & 1);
COMPARE(s_bitcmp1_b64, u64, u32, a >> (b & 63) & 1);

// M0 is added to the number of the operand that `detail` names.
static void move_relative(sim_wave *wave, const sim_instruction *instruction) {
    sim_operand operands[] = {instruction->operands[0], instruction->operands[1]};
    sim_registers *indexed = &operands[instruction->opcode->detail].registers;
    uint64_t first = (uint64_t)indexed->first + wave->scalar[SIM_M0];
    if (first + indexed->count > SIM_VCC) // out of range, a source is s0 and a result is dropped
        *indexed = (sim_registers){0, instruction->opcode->detail ? indexed->count : 0};
    else
        indexed->first = (uint16_t)first;
    sim_set_scalar(wave, &operands[0], sim_scalar(wave, &operands[1]));
}

#define RELATIVE(name, T, operand)                                                                 \
    SIM_OPCODE(name, .execute = move_relative, .unit = SIM_UNIT_SALU, .result_count = 1,           \
               .sources = {SIM_##T}, .flags = READS_M0, .detail = (operand))

RELATIVE(s_movreld_b32, u32, 0);
RELATIVE(s_movreld_b64, u64, 0);
RELATIVE(s_movrels_b32, u32, 1);
RELATIVE(s_movrels_b64, u64, 1);
