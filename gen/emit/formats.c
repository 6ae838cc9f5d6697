// Prints each side's format, which takes its elements from memory to the matrix unit, and the
// instruction.
#include "gen/emit/emit.h"
#include "gen/text.h"

enum { EACH_BYTE = 0x01010101 };

// Recoding

// Twice the value, which is whole.
static int doubled_value(wt_type type, int code) {
    const wt_type_info *info = &wt_types[type];
    int sign = info->is_signed ? 1 << (info->bits - 1) : 1 << info->bits, size = code % sign;
    bool negative = info->is_signed && code & sign;
    if (!info->is_float)
        return 2 * (negative ? size - sign : size);
    size = size < 2 ? size : (2 + size % 2) << (size / 2 - 1); // of e2m1
    return negative ? -size : size;
}

// For a value that is 0 or normal in that 8-bit float.
static unsigned fp8_code(wt_type type, int doubled) {
    const wt_type_info *info = &wt_types[type];
    int size = doubled < 0 ? -doubled : doubled;
    if (size == 0)
        return 0;
    int exponent = wt_log2(size),
        fraction = (size << info->mantissa >> exponent) % (1 << info->mantissa);
    return (doubled < 0 ? 0x80 : 0) | (exponent - 1 + info->bias) << info->mantissa | fraction;
}

static void emit_table(wt_emitter *e, const wt_format *format) {
    WT_PRINT(e, "look_up(codes, Piece{");
    for (int word = 0; word < 4; word++) {
        WT_PRINT(e, "%s0x", word > 0 ? ", " : "");
        for (int code = 4 * word + 3; code >= 4 * word; code--)
            WT_PRINT(e, "%02x", fp8_code(format->staged, doubled_value(format->stored, code)));
    }
    WT_PRINT(e, "})");
}

static bool is_looked_up(const wt_format *format) {
    return wt_types[format->stored].bits <= 4 && wt_is_fp8(format->staged);
}

static void emit_recoded(wt_emitter *e, const wt_format *format) {
    const wt_type_info *stored = &wt_types[format->stored];
    unsigned sign = (unsigned)EACH_BYTE << (stored->bits - 1);
    bool to_fnuz = format->staged == WT_E4M3FNUZ;
    if (is_looked_up(format))
        emit_table(e, format);
    else if (stored->bits == 6)
        WT_PRINT(e, "%s(codes & 0x20202020) << 2 | (codes & 0x1f1f1f1f) << %d%s",
                 to_fnuz ? "to_fnuz(" : "", 3 - stored->mantissa, to_fnuz ? ")" : "");
    else if (to_fnuz)
        WT_PRINT(e, "to_fnuz(codes)");
    else if (stored->is_signed && !stored->is_float)
        WT_PRINT(e, "((codes ^ 0x%08x) + 0x%08x) ^ 0x80808080", sign, 0x80808080 - sign);
    else
        WT_PRINT(e, "%s", format->bias ? "codes ^ 0x80808080" : "codes");
}

// Widening

// That of the arithmetic.
static wt_type widening_type(const wt_emitter *e, const wt_format *format) {
    wt_type element = e->plan->gemm.element;
    if (format->scaling == WT_DEQUANTISED)
        return format->scale_type;
    return format->staged != WT_NF4 && (format->by_nibbles || element == WT_F16) ? element : WT_F32;
}

static void emit_dequantising(wt_emitter *e, const wt_format *format, const char *real) {
    WT_PRINT(e, "        const Scales own = scales.of[0];\n");
    if (format->exponent)
        WT_PRINT(e, "        two *= (%s)%d;\n", real, 1 << format->exponent);
    if (format->has_zero)
        WT_PRINT(e, "        two += own.minus_zero%s;\n",
                 format->by_nibbles && format->zero_type == WT_F16 ? " + Staged::lag()" : "");
    if (format->has_offset)
        WT_PRINT(e,
                 "        two = __builtin_elementwise_fma(two, Two<%s>(own.scale), "
                 "Two<%s>(own.minus_offset));\n",
                 real, real);
    else if (format->has_scale)
        WT_PRINT(e, "        two *= own.scale;\n");
}

static void emit_widening(wt_emitter *e, const wt_format *format) {
    wt_type type = widening_type(e, format);
    bool in_f32 = type == WT_F32, dequantised = format->scaling == WT_DEQUANTISED;
    const char *real = wt_types[type].name;
    WT_PRINT(e, "\n    static constexpr bool WIDENED = true;\n    using Staged = ");
    if (format->by_nibbles && wt_types[format->stored].is_float)
        WT_PRINT(e, "%sNibbles;\n", format->stored == WT_NF4 ? "Nf4" : "E2m1");
    else if (format->by_nibbles)
        WT_PRINT(e, "NibblesTo%s<%s>;\n", type == WT_BF16 ? "Bf16" : "F16",
                 WT_BOOL(format->stored == WT_I4));
    else if (format->staged == WT_NF4)
        WT_PRINT(e, "Nf4Byte<%s>;\n", format->has_zero || format->has_offset ? "i32" : "i16");
    else if (wt_is_fp8(format->staged))
        WT_PRINT(e, "%s;\n", wt_types[format->staged].name);
    else
        WT_PRINT(e, "Byte<%s>;\n", wt_types[format->staged].name);
    WT_PRINT(e, WT_MEMBER "u32 widen(u32 bytes, int pair, FragmentScales scales) {\n");
    // NVIDIA converts integers at a small part of the rate of its other instructions.
    if (in_f32 && e->plan->target->vendor == WT_NVIDIA && !wt_types[format->staged].is_float)
        WT_PRINT(e, "        Two<f32> two = convert<f32>(Staged::to_f16(bytes, pair));\n");
    else
        WT_PRINT(e, "        Two<%s> two = Staged::to_%s%s(bytes, pair);\n", real, real,
                 dequantised && !in_f32 && format->has_zero ? "_in_excess" : "");
    if (dequantised)
        emit_dequantising(e, format, real);
    WT_PRINT(e, "        return %s;\n    }\n",
             !in_f32                                   ? "bits_as<u32>(two)"
             : e->plan->gemm.element == WT_F16         ? "bits_as<u32>(convert<f16>(two))"
             : dequantised || format->staged == WT_NF4 ? "dequantised_bf16(two)"
                                                       : "cut_to_bf16(two)");
}

// What multiply_shifted.hip asks of a format.

static void emit_one(wt_emitter *e, const wt_format *format) {
    wt_type element = e->plan->gemm.element;
    if (wt_is_fp8(element))
        WT_PRINT(e, WT_MEMBER "u8 one() { return 0x%02x; }\n", fp8_code(format->staged, 2));
    else if (element == WT_BF16)
        WT_PRINT(e, WT_MEMBER "u16 one() { return 0x3f80; }\n");
    else
        WT_PRINT(e, WT_MEMBER "%s one() { return 1; }\n", wt_types[element].name);
}

static void emit_shifting(wt_emitter *e, const wt_format *format) {
    WT_PRINT(e, "\n");
    emit_one(e, format);
    WT_PRINT(e, WT_MEMBER "Partial stored(Partial products, Partial others) { return ");
    if (format->bias)
        WT_PRINT(e, "multiply_add(%d, others, products); }\n", format->bias);
    else
        WT_PRINT(e, format->exponent ? "products * %d; }\n" : "products; }\n",
                 1 << format->exponent);
    WT_PRINT(e,
             "    template <class S, class P, class O>\n" WT_MEMBER
             "auto values(S scales, P products, O others) {\n        const auto centred = %s;\n"
             "        return %s;\n    }\n",
             format->has_zero ? "multiply_add(scales.minus_zero, others, products)" : "products",
             format->has_offset
                 ? "multiply_add(scales.minus_offset, others, times(centred, scales.scale))"
             : format->has_scale ? "times(centred, scales.scale)"
                                 : "centred");
}

// The whole

static void include_parts(wt_emitter *e, const wt_format *format) {
    wt_include(e, "tile",
               wt_is_recoded(format)       ? "format_recoded"
               : format->staged == WT_E2M1 ? "format_nibbles"
                                           : "format");
    if (is_looked_up(format))
        wt_include(e, "types", "look_up");
    else if (format->staged == WT_E4M3FNUZ && wt_is_recoded(format))
        wt_include(e, "types", "to_fnuz");
    if (format->by_nibbles)
        wt_include(e, "types",
                   format->stored == WT_NF4    ? "nf4_nibbles"
                   : format->stored == WT_E2M1 ? "e2m1_nibbles"
                                               : "integer_nibbles");
    else if (format->widened && wt_is_fp8(format->staged))
        wt_emit_type(e, format->staged);
    else if (format->widened)
        wt_include(e, "types", format->staged == WT_NF4 ? "nf4_bytes" : "bytes");
    if (format->widened && e->plan->gemm.element == WT_BF16 && widening_type(e, format) == WT_F32 &&
        (format->scaling == WT_DEQUANTISED || format->staged == WT_NF4))
        wt_include(e, "target", "dequantised_bf16");
    if (e->plan->gemm.folds)
        wt_include(e, "tile", "multiply_add");
}

static void emit_format(wt_emitter *e, wt_side side) {
    const wt_plan *plan = e->plan;
    const wt_format *format = &plan->gemm.formats[side];
    char letter = "AB"[side];
    if (wt_is_recoded(format)) {
        WT_PRINT(e, "\n// From %s to %s.\nWT_INLINE u32 recode_%c(u32 codes) {\n    return ",
                 wt_types[format->stored].name, wt_types[format->staged].name, "ab"[side]);
        emit_recoded(e, format);
        WT_PRINT(e, ";\n}\n\nstruct Format%c : Recoded<%d, recode_%c> {\n", letter,
                 wt_types[format->stored].bits, "ab"[side]);
    } else {
        WT_PRINT(e,
                 format->staged == WT_E2M1 ? "\nstruct Format%c : Nibbles {\n"
                                           : "\nstruct Format%c : Plain<%s> {\n",
                 letter, wt_storage_name(format->stored));
    }
    WT_PRINT(e, "    using Operand = %s;\n    static constexpr int RUN_K = %d;\n",
             format->staged == WT_E2M1 ? "Vector<i32, 4>" : plan->tiling.instruction->operand,
             plan->operands[side].run_k);
    if (format->scaling)
        wt_emit_scale_types(e, side);
    if (format->widened)
        emit_widening(e, format);
    if (plan->gemm.shifted)
        emit_shifting(e, format);
    WT_PRINT(e, "};\n");
}

static void emit_coded_call(wt_emitter *e, const wt_format *x, const wt_format *y) {
    static const int codes[WT_TYPE_COUNT] = {[WT_E5M2] = 1, [WT_E2M1] = 4};
    bool scaled = wt_is_microscaled(&e->plan->gemm);
    WT_PRINT(e, "(\n        %s, %s, sum, %d, %d, 0, %s, 0, %s);\n",
             x->staged == WT_E2M1 ? "with_spare_half(x)" : "x",
             y->staged == WT_E2M1 ? "with_spare_half(y)" : "y", codes[x->staged], codes[y->staged],
             scaled ? "x_scale" : "0", scaled ? "y_scale" : "0");
}

static void emit_instruction(wt_emitter *e) {
    const wt_gemm *gemm = &e->plan->gemm;
    const wt_instruction *instruction = e->plan->tiling.instruction;
    const wt_format *x = &gemm->formats[WT_COLUMNS], *y = &gemm->formats[WT_ROWS];
    const char *sums = gemm->folds ? "Partials" : "Accumulator";
    char name[64] = "";
    wt_append(name, sizeof name, "", "%s", instruction->builtin);
    if (instruction->formats == WT_NAMED_FORMATS)
        wt_append(name, sizeof name, "", "_%s_%s",
                  wt_types[x->staged].mantissa == 3 ? "fp8" : "bf8",
                  wt_types[y->staged].mantissa == 3 ? "fp8" : "bf8");
    if (e->plan->target->id == WT_SM_90) {
        wt_emit_mma(e, name);
        return;
    }
    WT_PRINT(e,
             "\nWT_INLINE %s mfma(FormatB::Operand x, FormatA::Operand y, %s sum%s) {\n"
             "    return %s",
             sums, sums, wt_is_microscaled(gemm) ? ", i32 x_scale, i32 y_scale" : "", name);
    if (instruction->formats == WT_CODED_FORMATS)
        emit_coded_call(e, x, y);
    else
        WT_PRINT(e, "(x, y, sum, 0, 0, 0);\n");
    WT_PRINT(e, "}\n");
}

void wt_emit_formats(wt_emitter *e) {
    const wt_gemm *gemm = &e->plan->gemm;
    for (int side = 0; side < WT_SIDES; side++)
        include_parts(e, &gemm->formats[side]);
    for (int i = 0; i < gemm->operand_count && !wt_is_microscaled(gemm); i++)
        wt_include_scale_types(e, &gemm->sources[i]);
    bool by_wave = e->plan->tiling.pipeline != WT_WGMMA;
    if (by_wave && e->plan->target->id == WT_SM_90)
        wt_include(e, "sm_90", "mma");
    wt_emit_section(e, "formats");
    emit_format(e, WT_ROWS);
    emit_format(e, WT_COLUMNS);
    if (by_wave)
        emit_instruction(e);
}
