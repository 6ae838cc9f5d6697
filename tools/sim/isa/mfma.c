// Dense single-block matrix instructions: D = A x B + C.
//
// With T the edge of the tile, lane l holds row l % T of A and column l % T of B, C and D. Its
// group, l / T, says which run of k it holds, and which rows of C and D.
#include "tools/sim/isa/vector.h"

// Nearly all of a GEMM's time is spent here, so these loops also exist for wider vector units.
#ifdef __x86_64__
#define ALSO_FOR(feature) __attribute__((target_clones(feature, "default")))
#else
#define ALSO_FOR(feature)
#endif

enum { MAX_K = 128, MAX_ELEMENTS = 32, MAX_RESULTS = 16, SCALE_BLOCK = 32, ROW_RUN = 4 };
enum { RESULT, A, B, C, SCALE_A };

// One factor as floats. at_k[k][i] is A[i][k], or B[k][i].
typedef struct {
    _Alignas(64) float elements[MAX_ELEMENTS][SIM_LANES];
    const float *at_k[MAX_K];
} factor;

typedef struct {
    _Alignas(64) float rows[MAX_RESULTS][SIM_LANES];
} tile;

static bool is_f8f6f4(const sim_instruction *instruction) {
    const co_mfma *shape = &instruction->mfma;
    return shape->input != CO_INPUT_I8 && shape->k * shape->m == MAX_ELEMENTS * SIM_LANES;
}

// The row of D that result register `index` holds in the lanes of `group`.
static unsigned result_row(unsigned edge, unsigned index, unsigned group) {
    return (index / ROW_RUN * (SIM_LANES / edge) + group) * ROW_RUN + index % ROW_RUN;
}

ALSO_FOR("avx2")
static void unpack_halves(float *restrict low, float *restrict high, const uint32_t *restrict row,
                          sim_format format, bool flush) {
    sim_row flushed;
    if (flush) {
        for (unsigned lane = 0; lane < SIM_LANES; lane++)
            flushed[lane] = sim_flush_pair(row[lane], format);
        row = flushed;
    }
    if (format == SIM_HALF) {
        for (unsigned lane = 0; lane < SIM_LANES; lane++) {
            low[lane] = sim_half(row[lane]);
            high[lane] = sim_half(row[lane] >> 16);
        }
    } else {
        for (unsigned lane = 0; lane < SIM_LANES; lane++) {
            low[lane] = sim_bfloat(row[lane]);
            high[lane] = sim_bfloat(row[lane] >> 16);
        }
    }
}

ALSO_FOR("avx2")
static void unpack_byte(float *restrict values, const uint32_t *restrict row, unsigned byte) {
    for (unsigned lane = 0; lane < SIM_LANES; lane++)
        values[lane] = (float)((int32_t)(row[lane] << (24 - 8 * byte)) >> 24);
}

static void unpack_narrow(float *values, sim_wave *wave, const sim_operand *operand,
                          sim_format format, unsigned element) {
    const float *table = sim_format_values(format);
    unsigned width = sim_format_bits(format), index = element * width / 32;
    unsigned shift = element * width % 32, mask = (1U << width) - 1;
    const uint32_t *low = sim_operand_row(wave, operand, index);
    const uint32_t *high = sim_operand_row(wave, operand, index + (shift + width > 32));
    for (unsigned lane = 0; lane < SIM_LANES; lane++)
        values[lane] = table[(low[lane] | (uint64_t)high[lane] << 32) >> shift & mask];
}

// prepare() leaves the format of narrow floats in cbsz for A and in blgp for B.
static sim_format narrow_format(const sim_instruction *instruction, unsigned which) {
    return (sim_format)instruction->modifiers[which == A ? SIM_MOD_CBSZ : SIM_MOD_BLGP];
}

static void unpack_element(factor *out, sim_wave *wave, const sim_instruction *instruction,
                           unsigned which, unsigned element) {
    const sim_operand *operand = &instruction->operands[which];
    co_mfma_input input = instruction->mfma.input;
    float *values = out->elements[element];
    if (input == CO_INPUT_F16 || input == CO_INPUT_BF16) {
        if (element % 2 == 0)
            unpack_halves(
                values, out->elements[element + 1], sim_operand_row(wave, operand, element / 2),
                input == CO_INPUT_F16 ? SIM_HALF : SIM_BFLOAT, sim_processor(wave) == CO_GFX90A);
    } else if (input == CO_INPUT_I8) {
        unpack_byte(values, sim_operand_row(wave, operand, element / 4), element % 4);
    } else if (input == CO_INPUT_F32 || input == CO_INPUT_XF32) {
        uint32_t kept = input == CO_INPUT_XF32 ? 0xffffe000 : UINT32_MAX; // 10 bits of mantissa
        for (unsigned lane = 0; lane < SIM_LANES; lane++)
            values[lane] = sim_float(sim_operand_row(wave, operand, element)[lane] & kept);
    } else {
        unpack_narrow(values, wave, operand, narrow_format(instruction, which), element);
    }
}

static void unpack(factor *out, sim_wave *wave, const sim_instruction *instruction,
                   unsigned which) {
    unsigned edge = instruction->mfma.m, groups = SIM_LANES / edge;
    unsigned count = instruction->mfma.k / groups, k = 0;
    for (unsigned element = 0; element < count; element++)
        unpack_element(out, wave, instruction, which, element);
    // An 8-bit operand of f8f6f4 has the first half of k in its first four registers.
    bool is_split = is_f8f6f4(instruction) && narrow_format(instruction, which) <= SIM_E5M2;
    unsigned run = is_split ? count / 2 : count;
    for (unsigned first = 0; first < count; first += run)
        for (unsigned group = 0; group < groups; group++)
            for (unsigned element = first; element < first + run; element++)
                out->at_k[k++] = &out->elements[element][group * edge];
}

// Adds the products for `count` values of k, four rows by eight columns twice at a time.
ALSO_FOR("fma")
static void multiply(tile *sums, const float *const *a, const float *const *b, unsigned count,
                     unsigned edge) {
    enum { WIDTH = 16 };
    for (unsigned index = 0; index < edge * edge / SIM_LANES; index += ROW_RUN) {
        for (unsigned lane = 0; lane < SIM_LANES; lane += WIDTH) {
            unsigned row = result_row(edge, index, lane / edge), column = lane % edge;
            float block[ROW_RUN][WIDTH];
            for (unsigned i = 0; i < ROW_RUN; i++)
                memcpy(block[i], &sums->rows[index + i][lane], sizeof block[i]);
            for (unsigned k = 0; k < count; k++) {
                const float *left = a[k] + row, *right = b[k] + column;
#pragma GCC unroll 4
                for (unsigned i = 0; i < ROW_RUN; i++)
#pragma GCC unroll 2
                    for (unsigned j = 0; j < WIDTH; j++)
                        block[i][j] = fmaf(left[i], right[j], block[i][j]);
            }
            for (unsigned i = 0; i < ROW_RUN; i++)
                memcpy(&sums->rows[index + i][lane], block[i], sizeof block[i]);
        }
    }
}

// Lane l scales row or column l % T for the block of k that its group numbers.
static void read_scales(double *scales, sim_wave *wave, const sim_instruction *instruction,
                        unsigned side) {
    const sim_operand *operand = &instruction->operands[SCALE_A + side];
    unsigned byte = (instruction->modifiers[SIM_MOD_OP_SEL] >> side & 1) |
                    (instruction->modifiers[SIM_MOD_OP_SEL_HI] >> side & 1) << 1;
    for (unsigned lane = 0; lane < SIM_LANES; lane++)
        scales[lane] = sim_scale(sim_lane(wave, operand, lane) >> 8 * byte & 0xff);
}

static void multiply_scaled(tile *sums, const factor *a, const factor *b, sim_wave *wave,
                            const sim_instruction *instruction) {
    unsigned edge = instruction->mfma.m, results = edge * edge / SIM_LANES;
    double scales[2][SIM_LANES];
    read_scales(scales[0], wave, instruction, 0);
    read_scales(scales[1], wave, instruction, 1);
    for (unsigned block = 0; block < SIM_LANES / edge; block++) {
        tile part;
        memset(&part, 0, results * sizeof *part.rows);
        multiply(&part, a->at_k + block * SCALE_BLOCK, b->at_k + block * SCALE_BLOCK, SCALE_BLOCK,
                 edge);
        const double *of_rows = &scales[0][block * edge], *of_columns = &scales[1][block * edge];
        for (unsigned index = 0; index < results; index++) {
            for (unsigned first = 0; first < SIM_LANES; first += edge) {
                double of_row = of_rows[result_row(edge, index, first / edge)];
                float *sum = &sums->rows[index][first];
                for (unsigned j = 0; j < edge; j++)
                    sum[j] = (float)(sum[j] + part.rows[index][first + j] * of_row * of_columns[j]);
            }
        }
    }
}

// Here register r of the lanes of group g holds row 4r + g.
static void multiply_f64(sim_wave *wave, const sim_instruction *instruction) {
    enum { EDGE = 16, DEPTH = 4 };
    const sim_operand *operands = instruction->operands;
    int negated = instruction->modifiers[SIM_MOD_NEG_LO];
    double a[SIM_LANES], b[SIM_LANES], sums[DEPTH][SIM_LANES];
    for (unsigned lane = 0; lane < SIM_LANES; lane++) {
        a[lane] = sim_double(sim_lane(wave, &operands[A], lane)) * (negated & 1 ? -1 : 1);
        b[lane] = sim_double(sim_lane(wave, &operands[B], lane)) * (negated & 2 ? -1 : 1);
    }
    sim_operand from = operands[C], to = operands[RESULT];
    for (unsigned index = 0; index < DEPTH; index++, from.registers.first += 2) {
        for (unsigned lane = 0; lane < SIM_LANES; lane++) {
            double sum = sim_double(sim_lane(wave, &from, lane)) * (negated & 4 ? -1 : 1);
            for (unsigned k = 0; k < DEPTH; k++)
                sum = fma(a[k * EDGE + 4 * index + lane / EDGE], b[k * EDGE + lane % EDGE], sum);
            sums[index][lane] = sum;
        }
    }
    for (unsigned index = 0; index < DEPTH; index++, to.registers.first += 2)
        for (unsigned lane = 0; lane < SIM_LANES; lane++)
            sim_set_lane(wave, &to, lane, sim_double_bits(sums[index][lane]));
}

static void read_addend(sim_row *rows, sim_wave *wave, const sim_operand *operand, unsigned count) {
    if (sim_is_vector(operand)) {
        memcpy(rows, sim_operand_row(wave, operand, 0), count * sizeof *rows);
        return;
    }
    for (unsigned index = 0; index < count; index++)
        for (unsigned lane = 0; lane < SIM_LANES; lane++)
            rows[index][lane] = (uint32_t)sim_scalar(wave, operand);
}

// MFMAs ignore EXEC.
static void execute(sim_wave *wave, const sim_instruction *instruction) {
    const co_mfma *shape = &instruction->mfma;
    if (shape->input == CO_INPUT_F64) {
        multiply_f64(wave, instruction);
        return;
    }
    unsigned results = shape->m * shape->n / SIM_LANES;
    size_t bytes = results * sizeof(sim_row);
    factor a, b;
    unpack(&a, wave, instruction, A);
    unpack(&b, wave, instruction, B);
    sim_row addend[MAX_RESULTS];
    read_addend(addend, wave, &instruction->operands[C], results);
    tile sums;
    if (shape->input == CO_INPUT_I8) // one instruction's sums of bytes are exact as floats
        memset(&sums, 0, bytes);
    else
        memcpy(&sums, addend, bytes);
    if (instruction->operand_count > SCALE_A)
        multiply_scaled(&sums, &a, &b, wave, instruction);
    else
        multiply(&sums, a.at_k, b.at_k, shape->k, shape->m);
    if (shape->input == CO_INPUT_I8)
        for (unsigned index = 0; index < results; index++)
            for (unsigned lane = 0; lane < SIM_LANES; lane++)
                addend[index][lane] += (uint32_t)(int32_t)sums.rows[index][lane];
    memcpy(sim_operand_row(wave, &instruction->operands[RESULT], 0),
           shape->input == CO_INPUT_I8 ? (void *)addend : (void *)&sums, bytes);
}

// The mnemonic ends in the two formats, as in _bf8_fp8.
static void name_formats(sim_instruction *instruction, co_processor processor) {
    const char *mnemonic = instruction->text->mnemonic;
    sim_format e4m3 = processor == CO_GFX950 ? SIM_E4M3 : SIM_E4M3_FNUZ;
    sim_format e5m2 = processor == CO_GFX950 ? SIM_E5M2 : SIM_E5M2_FNUZ;
    instruction->modifiers[SIM_MOD_CBSZ] = (int32_t)(strstr(mnemonic, "_bf8_") ? e5m2 : e4m3);
    instruction->modifiers[SIM_MOD_BLGP] = (int32_t)(strstr(mnemonic, "8_bf8") ? e5m2 : e4m3);
}

static const char *prepare(sim_instruction *instruction, co_processor processor) {
    const sim_operand *operands = instruction->operands;
    co_mfma *shape = &instruction->mfma;
    if (!co_mfma_describe(processor, instruction->text, shape) ||
        operands[RESULT].registers.count * SIM_LANES !=
            shape->m * shape->n * (shape->input == CO_INPUT_F64 ? 2 : 1))
        return "unknown instruction: only dense single-block MFMAs are modelled";
    if (!sim_is_vector(&operands[A]) || !sim_is_vector(&operands[B]))
        return "an MFMA's factors must be vector registers";
    if (shape->input == CO_INPUT_F64 && operands[C].bits >> 23 && !(operands[C].bits >> 32))
        instruction->operands[C].bits = sim_double_bits(sim_float((uint32_t)operands[C].bits));
    if (is_f8f6f4(instruction))
        return narrow_format(instruction, A) > SIM_E2M1 || narrow_format(instruction, B) > SIM_E2M1
                   ? "unknown format of an MFMA's factor"
                   : NULL;
    if (sim_has(instruction, SIM_MOD_CBSZ) || sim_has(instruction, SIM_MOD_BLGP))
        return "the simulator does not model an MFMA's broadcasts (cbsz and blgp)";
    if (shape->input == CO_INPUT_FP8)
        name_formats(instruction, processor);
    return NULL;
}

SIM_OPCODE(v_mfma, .execute = execute, .prepare = prepare, .unit = SIM_UNIT_MFMA, .result_count = 1,
           .traits = SIM_CROSS_LANE);
