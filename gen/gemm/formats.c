// Chooses how each operand gets to the matrix unit with its exact value, and where its scales go.
#include "gen/gemm/gemm.h"

enum { UNGROUPED = 1 << 20 };

// Scales

// Notes the groups of every tensor in a scale or a zero point.
static void read_groups(const wt_spec *spec, int number, wt_index own, wt_format *format) {
    const wt_node *node = &spec->nodes[number];
    for (int i = 0; i < node->operand_count; i++)
        read_groups(spec, node->operands[i], own, format);
    if (node->kind != WT_NODE_PARAMETER)
        return;
    const wt_parameter *tensor = &spec->parameters[node->parameter];
    format->scale_loads += tensor->role == WT_INPUT;
    for (int d = 0; d < tensor->rank; d++) {
        if (tensor->dims[d] == own)
            format->group_lines = wt_min(format->group_lines, wt_lowest_bit(tensor->groups[d]));
        if (tensor->dims[d] != WT_K)
            continue;
        format->group_k = wt_min(format->group_k, wt_lowest_bit(tensor->groups[d]));
        format->scales_along_k |= d == tensor->rank - 1;
    }
}

// What all of a side's scales and zero points have in common.
typedef struct {
    bool e8m0_scales; // each is one tensor of that type, and there are no zero points
    bool integer_zeros;
    bool mx_scales;     // each is one run of e8m0 for each line, one for every 32 of k
    bool half_is_exact; // in f16, a value would round only once
} scale_traits;

static wt_type type_of_tensor(const wt_spec *spec, int node) {
    return node >= 0 && spec->nodes[node].kind == WT_NODE_PARAMETER
               ? spec->parameters[spec->nodes[node].parameter].type
               : WT_TYPE_COUNT;
}

static bool is_small_integer(const wt_spec *spec, int number, int bits) {
    const wt_node *node = &spec->nodes[number];
    if (node->type != WT_I32)
        return false;
    return node->kind == WT_NODE_NUMBER ? node->number > -(1 << bits) && node->number < 1 << bits
                                        : wt_types[type_of_tensor(spec, number)].bits <= bits;
}

static bool is_mx_scale(const wt_spec *spec, int node) {
    enum { MX_GROUP = 32 };
    if (type_of_tensor(spec, node) != WT_E8M0)
        return false;
    const wt_parameter *tensor = &spec->parameters[spec->nodes[node].parameter];
    return tensor->rank > 0 && tensor->dims[tensor->rank - 1] == WT_K &&
           tensor->groups[tensor->rank - 1] == MX_GROUP;
}

static void read_operand(const wt_spec *spec, const wt_dot_operand *operand, wt_index own,
                         wt_format *format, scale_traits *traits) {
    traits->mx_scales &= is_mx_scale(spec, operand->scale);
    if (operand->scale >= 0) {
        format->has_scale = true;
        read_groups(spec, operand->scale, own, format);
        traits->e8m0_scales &= type_of_tensor(spec, operand->scale) == WT_E8M0;
        traits->half_is_exact &= type_of_tensor(spec, operand->scale) == WT_F16;
        format->bf16_is_exact &= type_of_tensor(spec, operand->scale) == WT_BF16 ||
                                 type_of_tensor(spec, operand->scale) == WT_E8M0;
    }
    if (operand->zero < 0)
        return;
    *(operand->zero_after_scale ? &format->has_offset : &format->has_zero) = true;
    read_groups(spec, operand->zero, own, format);
    traits->e8m0_scales = false;
    traits->integer_zeros &= spec->nodes[operand->zero].type == WT_I32;
    traits->half_is_exact &=
        operand->zero_after_scale
            ? type_of_tensor(spec, operand->zero) == WT_F16
            : is_small_integer(spec, operand->zero, 8) && !wt_types[format->stored].is_float;
    format->bf16_is_exact &=
        operand->zero_after_scale
            ? type_of_tensor(spec, operand->zero) == WT_BF16
            : is_small_integer(spec, operand->zero, 6) && !wt_types[format->stored].is_float;
}

static scale_traits read_side(const wt_spec *spec, wt_gemm *gemm, wt_side side) {
    wt_format *format = &gemm->formats[side];
    scale_traits traits = {true, true, true, true};
    wt_type stored = spec->parameters[gemm->sources[side].parameter].type;
    *format = (wt_format){.stored = stored,
                          .bf16_is_exact = stored != WT_NF4,
                          .group_lines = UNGROUPED,
                          .group_k = UNGROUPED};
    for (int i = 0; i < gemm->operand_count; i++)
        if (gemm->sources[i].side == side)
            read_operand(spec, wt_dot_operand_of(spec, gemm, &gemm->sources[i]), gemm->index[side],
                         format, &traits);
    return traits;
}

static bool is_shifted(const wt_format *format) {
    return format->has_zero || format->has_offset;
}

// Elements

static bool is_e5m2(wt_type type) {
    return type == WT_E5M2 || type == WT_E5M2FNUZ;
}

static wt_type native_e4m3(const wt_target *target) {
    return target->fp8 == WT_FNUZ_FP8 ? WT_E4M3FNUZ : WT_E4M3;
}

// Whether an 8-bit float of the target holds all values of a type, up to a power of two. OCP e4m3
// fits the other family's codes at half its value. The rest of the 8-bit floats do not.
static bool fits_native_fp8(wt_type type, const wt_target *target) {
    return target->fp8 != WT_NO_FP8 &&
           (wt_types[type].bits < 8 || type == WT_E4M3 || wt_is_native_fp8(type, target));
}

static wt_type choose_element(wt_type x, wt_type y, const wt_target *target) {
    if (wt_types[x].bits > 8 || wt_types[y].bits > 8)
        return wt_types[x].bits > 8 ? x : y;
    if (!wt_types[x].is_float && !wt_types[y].is_float)
        return WT_I8;
    if (fits_native_fp8(x, target) && fits_native_fp8(y, target))
        return native_e4m3(target);
    // The smallest e5m2 are subnormal in f16.
    return target->flushes_16_bit_inputs && (is_e5m2(x) || is_e5m2(y)) ? WT_BF16 : WT_F16;
}

static wt_type choose_staged(const wt_format *format, wt_type element, const wt_target *target) {
    const wt_type_info *type = &wt_types[format->stored];
    if (element == WT_I8)
        return WT_I8;
    if (format->stored == WT_E4M3 || type->bits == 6 || (type->bits < 8 && !format->widened))
        return native_e4m3(target);
    if (type->bits >= 8 || format->stored == WT_NF4)
        return format->stored;
    // e5m2 is the first byte of an f16, so it widens fastest.
    return type->is_float ? WT_E5M2 : type->is_signed ? WT_I8 : WT_U8;
}

// The codes of the 6-bit floats and of OCP e4m3 keep their exponents, and take on another bias.
static int exponent_of(const wt_format *format) {
    if (format->stored != WT_E4M3 && wt_types[format->stored].bits != 6)
        return 0;
    return wt_types[format->staged].bias - wt_types[format->stored].bias;
}

static int recode_steps(const wt_format *format) {
    enum { SPREAD = 3, SPREAD_6 = 8, SIGN = 2, LOOK_UP = 6, TO_FNUZ = 8 };
    const wt_type_info *stored = &wt_types[format->stored], *staged = &wt_types[format->staged];
    int to_fnuz = format->staged == WT_E4M3FNUZ ? TO_FNUZ : 0;
    if (!wt_is_recoded(format))
        return 0;
    if (stored->bits == 8)
        return format->bias ? 1 : to_fnuz;
    if (stored->bits == 6)
        return SPREAD_6 + SPREAD + to_fnuz;
    if (staged->is_float && format->staged != WT_NF4)
        return SPREAD + LOOK_UP;
    return SPREAD + (stored->is_signed && !stored->is_float ? SIGN : 0);
}

static int widen_steps(const wt_format *format, wt_type element, const wt_target *target) {
    enum { NATIVE = 4, FOREIGN = 12, NF4 = 22, THROUGH_F32 = 6 };
    bool dequantised = format->scaling == WT_DEQUANTISED;
    bool through_f32 = element == WT_BF16 || (dequantised && format->scale_type == WT_F32);
    int scaling = dequantised ? (through_f32 ? 4 : 2) * (format->has_scale + format->has_zero) : 0;
    if (!format->widened)
        return 0;
    if (format->staged == WT_NF4)
        return NF4 + scaling;
    if (wt_is_native_fp8(format->staged, target))
        return NATIVE + scaling;
    bool quick = !wt_types[format->staged].is_float || format->staged == WT_E5M2;
    return (quick ? 2 : FOREIGN) + (through_f32 ? THROUGH_F32 : 0) + scaling;
}

static void choose_scaling(wt_gemm *gemm, wt_side side, scale_traits traits, bool microscaled) {
    wt_format *format = &gemm->formats[side];
    const wt_format *other = &gemm->formats[!side];
    // A zero point on the other side needs this one's sums, which rounding would spoil.
    bool is_weight = format->widened && !other->widened && !is_shifted(other);
    if (!format->has_scale && !is_shifted(format))
        return;
    format->scaling = microscaled ? WT_MICROSCALED : is_weight ? WT_DEQUANTISED : WT_FOLDED;
    if (format->scaling == WT_DEQUANTISED) {
        bool in_half = traits.half_is_exact && gemm->element == WT_F16 && format->stored != WT_NF4;
        format->scale_type = format->zero_type = in_half ? WT_F16 : WT_F32;
    } else {
        format->scale_type = microscaled ? WT_E8M0 : gemm->sum;
        format->scales_as_stored = microscaled && traits.mx_scales && wt_dots(gemm) == 1;
        format->zero_type = traits.integer_zeros && gemm->element == WT_I8 ? WT_I32 : gemm->sum;
    }
}

static bool stays_packed(const wt_gemm *gemm, wt_side side, const wt_target *target) {
    bool stays = gemm->formats[side].stored == WT_E2M1 && gemm->element == WT_E4M3 &&
                 target->microscaling && !gemm->folds;
    for (int i = 0; i < gemm->operand_count; i++)
        stays &= gemm->sources[i].side != side || gemm->sources[i].along_k;
    return stays;
}

bool wt_gemm_choose_formats(const wt_spec *spec, const wt_target *target, wt_gemm *gemm,
                            wt_diagnostic *diagnostic) {
    wt_format *formats = gemm->formats;
    scale_traits traits[WT_SIDES] = {read_side(spec, gemm, WT_ROWS),
                                     read_side(spec, gemm, WT_COLUMNS)};
    gemm->element = choose_element(formats[0].stored, formats[1].stored, target);
    bool microscaled = target->microscaling && gemm->element == WT_E4M3 && traits[0].e8m0_scales &&
                       traits[1].e8m0_scales;
    for (wt_format *format = formats; format < formats + WT_SIDES; format++) {
        format->widened = wt_types[format->stored].bits <= 8 && wt_types[gemm->element].bits > 8;
        format->bias = format->stored == WT_U8 && !format->widened ? 128 : 0;
    }
    for (int side = 0; side < WT_SIDES; side++) {
        wt_format *format = &formats[side];
        if (format->stored == WT_NF4 && is_shifted(&formats[!side]))
            return wt_refuse(diagnostic, spec->nodes[spec->dots[0].node].at,
                             "an operand that multiplies nf4 cannot have a zero point; subtract it "
                             "beforehand");
        choose_scaling(gemm, side, traits[side], microscaled);
        gemm->shifted |= format->bias || (format->scaling == WT_FOLDED && is_shifted(format));
        gemm->folds |= gemm->shifted || format->scaling == WT_FOLDED;
    }
    for (int side = 0; side < WT_SIDES; side++) {
        wt_format *format = &formats[side];
        format->staged = stays_packed(gemm, side, target)
                             ? WT_E2M1
                             : choose_staged(format, gemm->element, target);
        format->exponent = exponent_of(format);
        format->recode_steps = recode_steps(format);
        format->widen_steps = widen_steps(format, gemm->element, target);
        if (!gemm->shifted && format->scaling != WT_DEQUANTISED)
            gemm->exponent += format->exponent;
    }
    // Converting the sums at each step would take longer than the step.
    bool stays_wide = target->f32_as_f64 && gemm->element == WT_F32 && !gemm->folds;
    gemm->accumulator = stays_wide ? WT_F64 : gemm->sum;
    return true;
}
