// What the emitted code does to read and to write each type.
#include "gen/emit/emit.h"
#include "gen/text.h"

const char *wt_storage_name(wt_type type) {
    return wt_types[type].bits <= 8 && type != WT_I8 ? "u8" : wt_types[type].name;
}

static void emit_fp8(wt_emitter *e, wt_type type) {
    const wt_type_info *info = &wt_types[type];
    bool native = wt_is_native_fp8(type, e->plan->target);
    wt_include(e, "types", native ? "native_fp8" : "foreign_fp8");
    WT_PRINT(e, "\nusing %s = %sFp8<%d, %d", info->name, native ? "Native" : "Foreign",
             info->mantissa, info->largest);
    WT_PRINT(e, "%s>;\n", native ? "" : info->fnuz ? ", true" : ", false");
}

void wt_emit_type(wt_emitter *e, wt_type type) {
    if (e->declared[type])
        return;
    e->declared[type] = true;
    if (wt_types[type].bits < 8)
        wt_include(e, "types", "packed");
    if (wt_is_fp8(type))
        emit_fp8(e, type);
    else if (wt_types[type].mantissa)
        wt_include(e, "types", "small_float");
    else if (type == WT_E8M0 || type == WT_NF4)
        wt_include(e, "types", wt_types[type].name);
}

#define ADD(text, ...) wt_append((text), sizeof(text), "", __VA_ARGS__)

wt_wrapper wt_decoder(wt_type type) {
    const wt_type_info *info = &wt_types[type];
    wt_wrapper decoder = {0};
    if (info->bits < 8)
        ADD(decoder.after, ".%scode()", info->is_signed && !info->is_float ? "signed_" : "");
    if (wt_is_fp8(type)) {
        ADD(decoder.before, "%s::to_f32(", info->name);
        ADD(decoder.after, ", 0)[0]");
    } else if (info->mantissa) {
        ADD(decoder.before, "small_float_to_f32<%d, %d>(", info->bits - 1 - info->mantissa,
            info->mantissa);
        ADD(decoder.after, ")");
    } else if (type == WT_E8M0 || type == WT_NF4) {
        ADD(decoder.before, "%s", type == WT_NF4 ? "NF4[" : "e8m0_to_f32(");
        ADD(decoder.after, "%s", type == WT_NF4 ? "]" : ")");
    }
    return decoder;
}

// f32 holds every value of the narrower types, so from f32 one conversion rounds once.
static bool needs_round_to_odd(wt_type from, wt_type to) {
    return from != WT_F32 && wt_types[to].is_float && wt_types[to].bits < wt_types[WT_F32].bits;
}

static bool saturates(wt_type from, wt_type to) {
    return !wt_types[to].is_float && to != from;
}

wt_wrapper wt_encoder(wt_type from, wt_type to) {
    const wt_type_info *type = &wt_types[to];
    wt_wrapper encoder = {0};
    if (saturates(from, to)) {
        long long high = (1LL << (type->bits - type->is_signed)) - 1;
        ADD(encoder.before, "saturate<%lld, %lld>(", type->is_signed ? -high - 1 : 0, high);
        ADD(encoder.after, ")");
    } else if (to == WT_BF16) {
        ADD(encoder.before, "to_bf16(");
        ADD(encoder.after, ")");
    } else if (to != from && !wt_is_fp8(to)) {
        ADD(encoder.before, "(%s)", type->name);
    }
    if (needs_round_to_odd(from, to)) {
        ADD(encoder.before, "round_to_odd(");
        ADD(encoder.after, ")");
    }
    return encoder;
}

void wt_include_encoder(wt_emitter *e, wt_type from, wt_type to) {
    wt_emit_type(e, to);
    if (saturates(from, to))
        wt_include(e, "epilogue", "saturate");
    if (to == WT_BF16)
        wt_include(e, "target", "to_bf16");
    if (needs_round_to_odd(from, to))
        wt_include(e, "epilogue", "round_to_odd");
}
