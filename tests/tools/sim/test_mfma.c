// MFMAs multiply the elements that AMD's matrix instruction calculator places in each lane.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/tools/sim/rig.h"

enum { LANES = 64, MAX_ELEMENTS = 32, MAX_K = 128, MAX_INSTRUCTIONS = 16 };
enum { A, B, D, OPERANDS };

// Rows of `in`. Row r is loaded into register v(8 + r).
static const unsigned first_row[] = {[A] = 0, [B] = 8, [D] = 16};
enum { SCALE_ROW = 32, ROWS = 34 };

// Codes of the magnitudes 0 to 3.
typedef struct {
    const char *name;
    unsigned bits;
    uint64_t codes[4];
} format;

static const format formats[] = {
    {"e4m3", 8, {0, 0x38, 0x40, 0x44}},
    {"e5m2", 8, {0, 0x3c, 0x40, 0x42}},
    {"e2m3", 6, {0, 0x08, 0x10, 0x14}},
    {"e3m2", 6, {0, 0x0c, 0x10, 0x12}},
    {"e2m1", 4, {0, 2, 4, 5}},
    {"fp8", 8, {0, 0x40, 0x48, 0x4c}},
    {"bf8", 8, {0, 0x40, 0x44, 0x46}},
    {"f16", 16, {0, 0x3c00, 0x4000, 0x4200}},
    {"bf16", 16, {0, 0x3f80, 0x4000, 0x4040}},
    {"f32", 32, {0, 0x3f800000, 0x40000000, 0x40400000}},
    {"xf32", 32, {0, 0x3f800000, 0x40000000, 0x40400000}},
    {"f64", 64, {0, 0x3ffULL << 52, 0x400ULL << 52, 0x4008ULL << 48}},
    {"i8", 8, {0, 1, 2, 3}},
    {"i32", 32, {0, 1, 2, 3}},
};

typedef struct {
    const format *format;
    unsigned count; // of elements in a lane
    uint8_t row[LANES][MAX_ELEMENTS], column[LANES][MAX_ELEMENTS];
} layout;

typedef struct {
    char name[64], modifiers[96];
    layout operands[OPERANDS];
    bool is_scaled;
} instruction;

static const format *format_named(const char *text) {
    for (const format *f = formats; f < formats + COUNT(formats); f++)
        if (strncmp(text, f->name, strlen(f->name)) == 0)
            return f;
    abort();
}

static void put(unsigned row, unsigned lane, unsigned element, const format *f, int value) {
    uint64_t code = f->codes[abs(value)] | (uint64_t)(value < 0) << (f->bits - 1);
    if (f->name[0] == 'i')
        code = (uint64_t)value;
    for (unsigned i = 0, bit = element * f->bits; i < f->bits; i++, bit++)
        rig_in[(row + bit / 32) * LANES + lane] |= (uint32_t)(code >> i & 1) << bit % 32;
}

static double result_at(unsigned lane, unsigned element, const format *f) {
    const uint32_t *low = &rig_out[element * f->bits / 32 * LANES + lane];
    const uint32_t words[] = {low[0], low[LANES]};
    float single = 0;
    double wide = 0;
    memcpy(&single, words, sizeof single);
    memcpy(&wide, words, sizeof wide);
    return f->name[0] == 'i' ? (double)(int32_t)words[0] : f->bits == 32 ? single : wide;
}

static const char *registers(char file, unsigned first, const layout *l) {
    return test_format("%c[%u:%u]", file, first, first + l->count * l->format->bits / 32 - 1);
}

// One code object holds all the instructions, and the last word of `in` chooses among them.
static const char *assemble(const char *target, const instruction *list, size_t count) {
    const char *code = test_format("s_load_dword s20, s[6:7], %d;", 4 * (RIG_WORDS - 1));
    for (unsigned row = 0; row < ROWS; row++)
        code = test_format("%s v_add_u32 v3, %u, v1; global_load_dword v%u, v3, s[6:7];", code,
                           row * 256, 8 + row);
    code = test_format("%s s_waitcnt vmcnt(0) lgkmcnt(0);", code);
    for (unsigned i = 0; i < 16; i++)
        code = test_format("%s v_accvgpr_write_b32 a%u, v%u;", code, i, 8 + first_row[D] + i);
    for (size_t i = 0; i < count; i++) {
        const layout *operands = list[i].operands;
        const char *sums = registers('a', 0, &operands[D]);
        code = test_format("%s s_cmp_lg_u32 s20, %zu; s_cbranch_scc1 1f; %s %s, %s, %s, %s %s; 1:",
                           code, i, list[i].name, sums, registers('v', 8, &operands[A]),
                           registers('v', 16, &operands[B]), sums, list[i].modifiers);
    }
    for (unsigned i = 0; i < 16; i++)
        code = test_format(
            "%s v_accvgpr_read_b32 v2, a%u; global_store_dword v1, v2, s[4:5] offset:%u;", code, i,
            i * 256);
    return rig_assemble((rig_program){.target = target, .code = code});
}

// Returns how many results are wrong. A's scales are in byte 1 of v40, and B's in byte 2 of v41.
static unsigned multiply(const char *code, size_t index, const instruction *in) {
    static int values[OPERANDS][MAX_K][MAX_K];
    int exponents[2][LANES] = {0};
    memset(values, 0, sizeof values);
    memset(rig_in, 0, sizeof rig_in);
    rig_in[RIG_WORDS - 1] = (uint32_t)index;
    for (unsigned lane = 0; lane < LANES; lane++) {
        for (unsigned which = 0; which < OPERANDS; which++) {
            const layout *l = &in->operands[which];
            for (unsigned i = 0; i < l->count; i++) {
                int value = (int)(rig_random() % 7) - 3;
                values[which][l->row[lane][i]][l->column[lane][i]] = value;
                put(first_row[which], lane, i, l->format, value);
            }
            if (which != D && in->is_scaled) {
                exponents[which][lane] = (int)(rig_random() % 5) - 2;
                rig_in[(SCALE_ROW + which) * LANES + lane] =
                    (uint32_t)(127 + exponents[which][lane]) << 8 * (which + 1);
            }
        }
    }
    assert_string_equal(rig_launch(code, "test", 1, LANES), "");
    const layout *d = &in->operands[D];
    unsigned wrong = 0, edge = d->count == 4 ? 16 : 32;
    for (unsigned lane = 0; lane < LANES; lane++) {
        for (unsigned i = 0; i < d->count; i++) {
            unsigned m = d->row[lane][i], n = d->column[lane][i];
            double sum = values[D][m][n];
            for (unsigned k = 0; k < in->operands[A].count * LANES / edge; k++)
                sum += ldexp(values[A][m][k] * values[B][k][n],
                             exponents[A][k / 32 * edge + m] + exponents[B][k / 32 * edge + n]);
            wrong += result_at(lane, i, d->format) != sum;
        }
    }
    return wrong;
}

static void check_all(const char *target, instruction *list, size_t count) {
    const char *code = assemble(target, list, count);
    rig_reset(target);
    for (size_t i = 0; i < count; i++)
        if (multiply(code, i, &list[i]))
            fail_msg("%s %s is wrong on %s", list[i].name, list[i].modifiers, target);
    // A wrong layout must fail: here neighbouring lanes trade their first element of A.
    for (unsigned lane = 0; lane < LANES; lane++)
        list[0].operands[A].row[lane][0] ^= 1;
    assert_true(multiply(code, 0, &list[0]) > 0);
}

static void name_formats(instruction *in) {
    const char *type = strchr(strchr(in->name, 'x') + 1, 'x') + 1;
    type += strspn(type, "0123456789_");
    in->operands[A].format = in->operands[B].format = format_named(type);
    in->operands[D].format = format_named(in->name + strlen("v_mfma_"));
}

static size_t read_layouts(const char *family, instruction *list) {
    char *text = strdup(test_read_file(test_data_path("matrix-lanes.csv"), NULL)), *lines = text;
    size_t count = 0;
    for (char *line; (line = strsep(&lines, "\n"));) {
        if (strcmp(strsep(&line, ","), family) != 0)
            continue;
        const char *name = strsep(&line, ",");
        if (!count || strcmp(list[count - 1].name, name) != 0) {
            list[count] = (instruction){0};
            snprintf(list[count].name, sizeof list->name, "%s", name);
            name_formats(&list[count++]);
        }
        layout *l = &list[count - 1].operands[*line == 'A' ? A : *line == 'B' ? B : D];
        unsigned long lane = strtoul(line + 2, &line, 10);
        for (l->count = 0; *line == ',' || *line == ' '; l->count++) {
            l->row[lane][l->count] = (uint8_t)strtoul(line + 1, &line, 10);
            l->column[lane][l->count] = (uint8_t)strtoul(line + 1, &line, 10);
        }
    }
    free(text);
    return count;
}

static instruction list[MAX_INSTRUCTIONS];

static void layouts_are_the_calculators(void **state) {
    (void)state;
    static const struct {
        const char *family, *target;
        size_t count;
    } families[] = {{"cdna1", "gfx908", 8}, {"cdna2", "gfx90a", 11}, {"cdna3", "gfx942", 15}};
    for (size_t i = 0; i < COUNT(families); i++) {
        assert_int_equal(read_layouts(families[i].family, list), families[i].count);
        check_all(families[i].target, list, families[i].count);
    }
}

// The calculator stops before gfx950. Its k runs on within a lane, except that 8-bit operands of
// f8f6f4 hold 16 values from each half of k.
static void describe_deep(instruction *in, unsigned edge, unsigned depth) {
    for (unsigned which = 0; which < OPERANDS; which++) {
        layout *l = &in->operands[which];
        l->count = edge * (which == D ? edge : depth) / LANES;
        for (unsigned lane = 0; lane < LANES; lane++) {
            for (unsigned i = 0, group = lane / edge; i < l->count; i++) {
                unsigned along = group * l->count + i;
                if (which == D)
                    along = edge == 16 ? 4 * group + i : 8 * (i / 4) + 4 * group + i % 4;
                else if (l->count == 32 && l->format->bits == 8)
                    along = i / 16 * depth / 2 + 16 * group + i % 16;
                l->row[lane][i] = (uint8_t)(which == A ? lane % edge : along);
                l->column[lane][i] = (uint8_t)(which == A ? along : lane % edge);
            }
        }
    }
}

static void gfx950_has_deeper_and_scaled_shapes(void **state) {
    (void)state;
    static const char *const plain[] = {"f32_%ux%ux%u_f16", "f32_%ux%ux%u_bf16", "i32_%ux%ux%u_i8"};
    size_t count = 0;
    for (unsigned edge = 16; edge <= 32; edge *= 2) {
        for (size_t i = 0; i < COUNT(plain); i++) {
            instruction *in = memset(&list[count++], 0, sizeof *in);
            unsigned depth = (i == 2 ? 1024 : 512) / edge;
            snprintf(in->name, sizeof in->name, "v_mfma_%s",
                     test_format(plain[i], edge, edge, depth));
            name_formats(in);
            describe_deep(in, edge, depth);
        }
        for (unsigned a = 0; a < 5; a++) {
            instruction *in = &list[count++];
            unsigned b = (a * 2 + edge / 16) % 5;
            *in = (instruction){.operands = {{.format = &formats[a]},
                                             {.format = &formats[b]},
                                             {.format = format_named("f32")}},
                                .is_scaled = a != 1};
            snprintf(in->name, sizeof in->name, "v_mfma_%sf32_%ux%ux%u_f8f6f4",
                     in->is_scaled ? "scale_" : "", edge, edge, 2048 / edge);
            snprintf(in->modifiers, sizeof in->modifiers, "%s cbsz:%u blgp:%u",
                     in->is_scaled ? ", v40, v41 op_sel:[1,0,0] op_sel_hi:[0,1,0]" : "", a, b);
            describe_deep(in, edge, 2048 / edge);
        }
    }
    check_all("gfx950", list, count);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layouts_are_the_calculators),
        cmocka_unit_test(gfx950_has_deeper_and_scaled_shapes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
