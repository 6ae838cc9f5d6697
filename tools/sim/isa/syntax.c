#include "tools/sim/isa/syntax.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const char *name;
    int value;
} named;

static const named modifiers[] = {
    {"offset", SIM_MOD_OFFSET},
    {"offset0", SIM_MOD_OFFSET0},
    {"offset1", SIM_MOD_OFFSET1},
    {"offen", SIM_MOD_OFFEN},
    {"idxen", SIM_MOD_IDXEN},
    {"lds", SIM_MOD_LDS},
    {"sc0", SIM_MOD_SC0},
    {"glc", SIM_MOD_SC0},
    {"sc1", SIM_MOD_SC1},
    {"scc", SIM_MOD_SC1},
    {"nt", SIM_MOD_NT},
    {"slc", SIM_MOD_NT},
    {"clamp", SIM_MOD_CLAMP},
    {"mul", SIM_MOD_MUL},
    {"div", SIM_MOD_DIV},
    {"op_sel", SIM_MOD_OP_SEL},
    {"op_sel_hi", SIM_MOD_OP_SEL_HI},
    {"neg_lo", SIM_MOD_NEG_LO},
    {"neg_hi", SIM_MOD_NEG_HI},
    {"bitop3", SIM_MOD_BITOP3},
    {"dst_sel", SIM_MOD_DST_SEL},
    {"dst_unused", SIM_MOD_DST_UNUSED},
    {"src0_sel", SIM_MOD_SRC0_SEL},
    {"src1_sel", SIM_MOD_SRC1_SEL},
    {"row_mask", SIM_MOD_ROW_MASK},
    {"bank_mask", SIM_MOD_BANK_MASK},
    {"bound_ctrl", SIM_MOD_BOUND_CTRL},
    {"cbsz", SIM_MOD_CBSZ},
    {"abid", SIM_MOD_ABID},
    {"blgp", SIM_MOD_BLGP},
    {"vmcnt", SIM_MOD_VMCNT},
    {"lgkmcnt", SIM_MOD_LGKMCNT},
    {"expcnt", SIM_MOD_EXPCNT},
    {"neg", SIM_MOD_NEG_LO},
    {0},
};

// The number after the colon is added to each of these.
static const named dpp_controls[] = {
    {"quad_perm", 0},
    {"row_shl", DPP_ROW_SHL},
    {"row_shr", DPP_ROW_SHR},
    {"row_ror", DPP_ROW_ROR},
    {"wave_shl", DPP_WAVE_SHL - 1},
    {"wave_rol", DPP_WAVE_ROL - 1},
    {"wave_shr", DPP_WAVE_SHR - 1},
    {"wave_ror", DPP_WAVE_ROR - 1},
    {"row_mirror", DPP_ROW_MIRROR - 1},
    {"row_half_mirror", DPP_ROW_HALF_MIRROR - 1},
    {"row_bcast", DPP_ROW_BCAST15 - 15},
    {"row_newbcast", DPP_ROW_NEWBCAST},
    {0},
};

static const named words[] = {
    {"BYTE_0", SDWA_BYTE_0},
    {"BYTE_1", SDWA_BYTE_0 + 1},
    {"BYTE_2", SDWA_BYTE_0 + 2},
    {"BYTE_3", SDWA_BYTE_0 + 3},
    {"WORD_0", SDWA_WORD_0},
    {"WORD_1", SDWA_WORD_0 + 1},
    {"DWORD", SDWA_DWORD},
    {"UNUSED_PAD", SDWA_PAD},
    {"UNUSED_SEXT", SDWA_SEXT},
    {"UNUSED_PRESERVE", SDWA_PRESERVE},
    {0},
};

static const named register_pairs[] = {
    {"vcc", SIM_VCC}, {"exec", SIM_EXEC}, {"flat_scratch", SIM_FLAT_SCRATCH}, {0}};

static const named single_registers[] = {
    {"vcc_lo", SIM_VCC},
    {"vcc_hi", SIM_VCC + 1},
    {"exec_lo", SIM_EXEC},
    {"exec_hi", SIM_EXEC + 1},
    {"flat_scratch_lo", SIM_FLAT_SCRATCH},
    {"flat_scratch_hi", SIM_FLAT_SCRATCH + 1},
    {"m0", SIM_M0},
    {"src_scc", SIM_SCC},
    {0},
};

static const named apertures[] = {
    {"src_shared_base", SIM_LDS_APERTURE}, {"src_private_base", SIM_SCRATCH_APERTURE}, {0}};

static const named hardware_registers[] = {{"HW_REG_MODE", 1},
                                           {"HW_REG_HW_ID", 4},
                                           {"HW_REG_SH_MEM_BASES", 15},
                                           {"HW_REG_XCC_ID", 20},
                                           {0}};

// Looks up the identifier with which `text` starts. -1 if the table lacks it.
static int look_up(const named *table, const char *text) {
    size_t length = strcspn(text, ":(),|");
    for (; table->name; table++)
        if (strncmp(table->name, text, length) == 0 && !table->name[length])
            return table->value;
    return -1;
}

static const char *after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

// Packs "0,1,1", with the first entry lowest.
static int parse_list(const char *text, int bits_each) {
    int value = 0;
    for (int shift = 0; *text >= '0' && *text <= '9' && shift < 16; shift += bits_each) {
        value |= (*text++ - '0') << shift;
        text += *text == ',';
    }
    return value;
}

// ds_swizzle_b32's offset: a lane reads from ((lane & keep) | set) ^ flip.
static int parse_swizzle(const char *text) {
    enum { QUAD_MODE = 0x8000, ALL = 31, SET_SHIFT = 5, FLIP_SHIFT = 10 };
    const char *rest = strchr(text, ',');
    if (!rest++)
        return -1;
    char *second = NULL;
    int size = (int)strtol(rest, &second, 10), value = 0;
    if (after(text, "QUAD_PERM"))
        return QUAD_MODE | parse_list(rest, 2);
    if (after(text, "SWAP"))
        return ALL | size << FLIP_SHIFT;
    if (after(text, "REVERSE"))
        return ALL | (size - 1) << FLIP_SHIFT;
    if (after(text, "BROADCAST"))
        return (32 - size) | (int)strtol(second + 1, NULL, 10) << SET_SHIFT;
    if (!after(text, "BITMASK_PERM") || strlen(rest) < strlen("\"01pip\""))
        return -1;
    for (int bit = 0; bit < 5; bit++) {
        char action = rest[5 - bit];
        value |= ((action == 'p' || action == 'i') | (action == '1') << SET_SHIFT |
                  (action == 'i') << FLIP_SHIFT)
                 << bit;
    }
    return value;
}

static bool parse_modifier(const char *token, sim_instruction *instruction) {
    int modifier = look_up(modifiers, token), dpp = look_up(dpp_controls, token), value = 1;
    const char *argument = strpbrk(token, ":(");
    if ((modifier < 0 && dpp < 0) || after(token, "neg("))
        return false;
    if (argument++) {
        const char *swizzle = after(argument, "swizzle(");
        value = swizzle ? parse_swizzle(swizzle) : look_up(words, argument);
        if (swizzle && value < 0)
            return false;
        if (*argument == '[')
            value = parse_list(argument + 1, dpp < 0 ? 1 : 2);
        else if (value < 0)
            value = (int)strtol(argument, NULL, 0);
    }
    if (dpp >= 0) {
        modifier = SIM_MOD_DPP;
        value = after(token, "row_bcast:31") ? DPP_ROW_BCAST31 : dpp + value;
    }
    instruction->given |= 1U << modifier;
    instruction->modifiers[modifier] = value;
    return true;
}

static bool parse_registers(const char *text, sim_registers *registers) {
    int pair = look_up(register_pairs, text), single = look_up(single_registers, text);
    if (pair >= 0 || single >= 0) {
        *registers = (sim_registers){(uint16_t)(pair >= 0 ? pair : single), pair >= 0 ? 2 : 1};
        return true;
    }
    if (!strchr("sva", text[0]) || !text[0] || !strchr("[0123456789", text[1]) || !text[1])
        return false;
    char *end = NULL;
    unsigned long first = strtoul(text + 1 + (text[1] == '['), &end, 10);
    unsigned long last = *end == ':' ? strtoul(end + 1, NULL, 10) : first;
    unsigned base = text[0] == 's' ? 0 : text[0] == 'v' ? SIM_VGPR0 : SIM_AGPR0;
    *registers = (sim_registers){(uint16_t)(base + first), (uint16_t)(last - first + 1)};
    return first <= last && last < (base ? SIM_VGPR0 : SIM_VCC);
}

static bool parse_number(const char *text, sim_type type, uint64_t *bits) {
    char *end = NULL;
    *bits = strtoull(text, &end, 0);
    if (*end == '.') {
        double value = strtod(text, NULL);
        if (value > 0.15 && value < 0.16) // printed with too few digits for f64
            value = 0.15915494309189532;
        *bits = type == SIM_f16   ? sim_encode(SIM_HALF, value, false)
                : type >= SIM_u64 ? sim_double_bits(value)
                                  : sim_float_bits((float)value);
    } else if (after(text, "0x") && *bits <= UINT32_MAX) { // a literal has only 32 bits
        if (type == SIM_f64)
            *bits <<= 32;
        else if (type == SIM_i64)
            *bits = (uint64_t)sim_sign_extend(*bits, 32);
    }
    return end != text;
}

// "HW_REG_MODE, 4, 2)" as the hardware encodes it. The offset and size may be missing.
static bool parse_hardware_register(const char *text, uint64_t *bits) {
    int id = look_up(hardware_registers, text);
    uint64_t offset = 0, size = 32;
    char *rest = strchr(text, ',');
    if (rest) {
        offset = strtoull(rest + 1, &rest, 0);
        size = strtoull(rest + (*rest == ','), NULL, 0);
    }
    *bits = (uint64_t)id | offset << 6 | (size - 1) << 11;
    return id >= 0;
}

// "SRC0,DST)"
static uint64_t parse_indexed_operands(const char *text) {
    return (strstr(text, "SRC0") ? 1U : 0) | (strstr(text, "SRC1") ? 2U : 0) |
           (strstr(text, "SRC2") ? 4U : 0) | (strstr(text, "DST") ? 8U : 0);
}

static bool skip(const char **text, const char *prefix) {
    const char *rest = after(*text, prefix);
    if (rest)
        *text = rest;
    return rest;
}

static bool parse_operand(const char *text, sim_type type, sim_operand *operand) {
    if (strcmp(text, "off") == 0 || strcmp(text, "null") == 0)
        return true;
    bool is_negative_number = text[0] == '-' && text[1] >= '0' && text[1] <= '9';
    operand->negate = !is_negative_number && (skip(&text, "-") || skip(&text, "neg("));
    operand->absolute = skip(&text, "|") || skip(&text, "abs(");
    operand->sign_extend = skip(&text, "sext(");
    skip(&text, "lit("); // a literal that could have been an inline constant
    operand->kind = SIM_OPERAND_CONSTANT;
    if (skip(&text, "hwreg("))
        return parse_hardware_register(text, &operand->bits);
    if (skip(&text, "gpr_idx(")) {
        operand->bits = parse_indexed_operands(text);
        return true;
    }
    int aperture = look_up(apertures, text);
    if (aperture >= 0) {
        operand->bits = (uint64_t)aperture << 32;
        return true;
    }
    if (parse_number(text, type, &operand->bits))
        return true;
    operand->kind = SIM_OPERAND_REGISTER;
    return parse_registers(text, &operand->registers);
}

// Copies the next token. Spaces and commas end one, unless they are inside brackets.
static const char *take_token(const char *text, char *token, size_t size) {
    size_t length = 0;
    for (int depth = 0; *text && length + 1 < size && (depth || !strchr(" ,", *text)); text++) {
        depth += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
        token[length++] = *text;
    }
    token[length] = '\0';
    return text + strspn(text, " ,");
}

bool sim_parse_operands(sim_instruction *instruction) {
    const sim_opcode *opcode = instruction->opcode;
    for (const char *text = instruction->text->operands; *text;) {
        char token[64];
        text = take_token(text, token, sizeof token);
        if (parse_modifier(token, instruction))
            continue;
        if (instruction->operand_count == SIM_MAX_OPERANDS)
            return false;
        unsigned source = (unsigned)(instruction->operand_count - opcode->result_count);
        sim_type type = source < SIM_COUNT(opcode->sources) ? opcode->sources[source] : SIM_none;
        if (!parse_operand(token, type, &instruction->operands[instruction->operand_count++]))
            return false;
    }
    return true;
}
