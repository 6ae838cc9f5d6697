// Fetches a VALU instruction's sources, and stores its results.
#include "tools/sim/isa/vector.h"

#include "tools/sim/isa/syntax.h"

#define EACH_LANE for (unsigned lane = 0; lane < SIM_LANES; lane++)

typedef struct {
    _Alignas(64) sim_row low;
    sim_row high;
} source_room;

static bool is_16_bit(sim_type type) {
    return type >= SIM_u16 && type <= SIM_f16;
}

static bool is_64_bit(sim_type type) {
    return type >= SIM_u64 && type <= SIM_f64;
}

static bool is_float(sim_type type) {
    return type == SIM_f16 || type == SIM_f32 || type == SIM_f64;
}

const char *sim_prepare_vector(sim_instruction *instruction, co_processor processor) {
    (void)processor;
    const sim_opcode *opcode = instruction->opcode;
    bool has_halves = is_16_bit(opcode->result), is_packed = opcode->traits & SIM_PACKED;
    if (is_64_bit(opcode->result))
        instruction->traits |= SIM_DOUBLE;
    for (size_t i = 0; i < SIM_COUNT(opcode->sources); i++) {
        if (opcode->sources[i] == SIM_mask &&
            sim_is_vector(&instruction->operands[opcode->result_count + i]))
            return "a lane mask must be in scalar registers";
        has_halves |= is_16_bit(opcode->sources[i]);
        if (is_64_bit(opcode->sources[i]))
            instruction->traits |= SIM_DOUBLE;
    }
    if (is_packed && opcode->result == SIM_f32)
        instruction->traits |= SIM_PACKED_F32;
    if (is_packed && !sim_has(instruction, SIM_MOD_OP_SEL_HI))
        instruction->modifiers[SIM_MOD_OP_SEL_HI] = 7;
    if (sim_has(instruction, SIM_MOD_DPP))
        instruction->traits |= SIM_CROSS_LANE;
    if (is_packed || opcode->flags & USES_OP_SEL)
        return NULL;
    if ((sim_has(instruction, SIM_MOD_OP_SEL) && !has_halves) ||
        sim_has(instruction, SIM_MOD_OP_SEL_HI) || sim_has(instruction, SIM_MOD_NEG_LO) ||
        sim_has(instruction, SIM_MOD_NEG_HI) ||
        (sim_has(instruction, SIM_MOD_CLAMP) && !is_float(opcode->result) &&
         !(opcode->flags & SATURATES)))
        return "the simulator does not model this modifier on this instruction";
    return NULL;
}

void sim_write_row(uint32_t *row, const uint32_t *values, uint64_t mask) {
    if (mask == UINT64_MAX) {
        memmove(row, values, sizeof(sim_row));
        return;
    }
    SIM_FOR_LANES(lane, mask) {
        row[lane] = values[lane];
    }
}

static const uint32_t *broadcast(uint32_t *row, uint32_t value) {
    EACH_LANE {
        row[lane] = value;
    }
    return row;
}

// Register `index` of an operand, or that part of a scalar in every lane.
static const uint32_t *fetch_row(sim_wave *wave, const sim_operand *operand, unsigned index,
                                 uint32_t *room) {
    if (sim_is_vector(operand))
        return sim_operand_row(wave, operand, MIN(index, operand->registers.count - 1U));
    return broadcast(room, (uint32_t)(sim_scalar(wave, operand) >> 32 * index));
}

static sim_source fetch(sim_wave *wave, const sim_operand *operand, sim_type type,
                        source_room *room) {
    if (type == SIM_mask) {
        uint64_t mask = sim_scalar(wave, operand);
        EACH_LANE {
            room->low[lane] = mask >> lane & 1;
        }
        return (sim_source){room->low, NULL};
    }
    return (sim_source){fetch_row(wave, operand, 0, room->low),
                        is_64_bit(type) ? fetch_row(wave, operand, 1, room->high) : NULL};
}

// The lane from which DPP reads, or -1.
static int dpp_source(int control, int lane) {
    int row = lane & ~15, place = lane & 15, count = control & 15;
    if (control < DPP_ROW_SHL)
        return (lane & ~3) | (control >> 2 * (lane & 3) & 3);
    switch (control & ~15) {
    case DPP_ROW_SHL:
        return place + count < 16 ? lane + count : -1;
    case DPP_ROW_SHR:
        return place >= count ? lane - count : -1;
    case DPP_ROW_ROR:
        return row | ((place - count) & 15);
    case DPP_ROW_NEWBCAST:
        return row | count;
    default:
        break;
    }
    switch (control) {
    case DPP_WAVE_SHL:
        return lane < 63 ? lane + 1 : -1;
    case DPP_WAVE_ROL:
        return (lane + 1) & 63;
    case DPP_WAVE_SHR:
        return lane - 1;
    case DPP_WAVE_ROR:
        return (lane - 1) & 63;
    case DPP_ROW_MIRROR:
        return lane ^ 15;
    case DPP_ROW_HALF_MIRROR:
        return lane ^ 7;
    case DPP_ROW_BCAST15:
        return row - 1;
    default:
        return lane >= 32 ? 31 : -1;
    }
}

// Returns the lanes that are still to be written.
static uint64_t apply_dpp(const sim_instruction *instruction, uint64_t exec, sim_source *source,
                          source_room *room) {
    const int32_t *modifiers = instruction->modifiers;
    uint64_t written = 0;
    EACH_LANE {
        int from = dpp_source(modifiers[SIM_MOD_DPP], (int)lane);
        bool is_valid = from >= 0 && exec >> from & 1;
        room->low[lane] = is_valid ? source->low[from] : 0;
        room->high[lane] = is_valid && source->high ? source->high[from] : 0;
        if (modifiers[SIM_MOD_ROW_MASK] >> lane / 16 &
                modifiers[SIM_MOD_BANK_MASK] >> lane / 4 % 4 & 1 &&
            (is_valid || sim_has(instruction, SIM_MOD_BOUND_CTRL)))
            written |= 1ULL << lane;
    }
    *source = (sim_source){room->low, room->high};
    return exec & written;
}

typedef struct {
    unsigned shift, width;
} sdwa_field;

static sdwa_field field_of(int selector) {
    if (selector == SDWA_DWORD)
        return (sdwa_field){0, 32};
    return selector >= SDWA_WORD_0 ? (sdwa_field){16 * (selector - SDWA_WORD_0), 16}
                                   : (sdwa_field){8 * selector, 8};
}

static void select_field(sim_source *source, int selector, bool is_signed, source_room *room) {
    sdwa_field field = field_of(selector);
    EACH_LANE {
        uint32_t top = source->low[lane] << (32 - field.shift - field.width);
        room->low[lane] =
            is_signed ? (uint32_t)((int32_t)top >> (32 - field.width)) : top >> (32 - field.width);
    }
    source->low = room->low;
}

static void change_sign(sim_source *source, sim_type type, bool absolute, bool negate,
                        source_room *room) {
    uint32_t sign = is_16_bit(type) ? 0x8000 : 0x80000000;
    uint32_t keep = absolute ? ~sign : UINT32_MAX, flip = negate ? sign : 0;
    const uint32_t **from = is_64_bit(type) ? &source->high : &source->low;
    uint32_t *to = is_64_bit(type) ? room->high : room->low;
    EACH_LANE {
        to[lane] = ((*from)[lane] & keep) ^ flip;
    }
    *from = to;
}

static bool flushes(const sim_vector_work *work, sim_type type, uint32_t mode_that_keeps) {
    return type == SIM_f32 &&
           (work->instruction->opcode->flags & FLUSHES || !(work->wave->mode & mode_that_keeps));
}

static void flush_source(const sim_vector_work *work, sim_source *source, sim_type type,
                         source_room *room) {
    if (!flushes(work, type, SIM_MODE_KEEPS_F32_INPUTS))
        return;
    EACH_LANE {
        room->low[lane] = sim_flush(source->low[lane]);
    }
    source->low = room->low;
}

static void modify_source(sim_vector_work *work, unsigned index, source_room *room) {
    const sim_instruction *instruction = work->instruction;
    const sim_operand *operand = &instruction->operands[instruction->result_count + index];
    sim_type type = instruction->opcode->sources[index];
    sim_source *source = &work->sources[index];
    sim_modifier selector = index == 0 ? SIM_MOD_SRC0_SEL : SIM_MOD_SRC1_SEL;
    if (index < 2 && sim_has(instruction, selector))
        select_field(source, instruction->modifiers[selector], operand->sign_extend, room);
    else if (is_16_bit(type) && MODIFIER(OP_SEL) >> index & 1)
        select_field(source, SDWA_WORD_0 + 1, false, room);
    if (operand->absolute || operand->negate)
        change_sign(source, type, operand->absolute, operand->negate, room);
    flush_source(work, source, type, room);
}

// The output modifier, clamping to 0..1 and flushing.
static void finish_floats(sim_vector_work *work, sim_type type) {
    if (flushes(work, type, SIM_MODE_KEEPS_F32_RESULTS))
        EACH_LANE {
            work->low[lane] = sim_flush(work->low[lane]);
        }
    if (!is_float(type) || !(MODIFIER(CLAMP) | MODIFIER(MUL) | MODIFIER(DIV)))
        return;
    double factor = MODIFIER(DIV) ? 0.5 : MAX(MODIFIER(MUL), 1);
    sim_source result = {work->low, work->high};
    EACH_LANE {
        double value = factor * (type == SIM_f16   ? GET_f16(result)
                                 : type == SIM_f32 ? GET_f32(result)
                                                   : GET_f64(result));
        if (MODIFIER(CLAMP))
            value = value > 0 ? fmin(value, 1) : 0;
        if (type == SIM_f16)
            PUT_f16(value);
        else if (type == SIM_f32)
            PUT_f32(value);
        else
            PUT_f64(value);
    }
}

static void place_field(sim_vector_work *work, const uint32_t *before, int selector, int unused) {
    sdwa_field field = field_of(selector);
    uint32_t mask = (uint32_t)sim_low_bits(field.width) << field.shift;
    EACH_LANE {
        uint32_t extended = (uint32_t)sim_sign_extend(work->low[lane], field.width) << field.shift;
        work->low[lane] = unused == SDWA_SEXT  ? extended
                          : unused == SDWA_PAD ? extended & mask
                                               : (extended & mask) | (before[lane] & ~mask);
    }
}

static void store_rows(sim_wave *wave, sim_vector_work *work, unsigned sources, uint64_t lanes) {
    const sim_instruction *instruction = work->instruction;
    const sim_opcode *opcode = instruction->opcode;
    uint32_t *row = sim_operand_row(wave, &instruction->operands[0], 0);
    bool to_high_half = is_16_bit(opcode->result) && MODIFIER(OP_SEL) >> sources & 1;
    finish_floats(work, opcode->result);
    if (sim_has(instruction, SIM_MOD_DST_SEL))
        place_field(work, row, (int)MODIFIER(DST_SEL), (int)MODIFIER(DST_UNUSED));
    else if (to_high_half || opcode->flags & KEEPS_HALF)
        place_field(work, row, SDWA_WORD_0 + to_high_half, SDWA_PRESERVE);
    sim_write_row(row, work->low, lanes);
    if (is_64_bit(opcode->result))
        sim_write_row(sim_operand_row(wave, &instruction->operands[0], 1), work->high, lanes);
}

static void store_flags(sim_wave *wave, const sim_vector_work *work, uint64_t lanes) {
    const sim_instruction *instruction = work->instruction;
    uint64_t mask = 0;
    EACH_LANE {
        mask |= (uint64_t)work->flag[lane] << lane;
    }
    sim_set_scalar(wave, &instruction->operands[instruction->result_count - 1], mask & lanes);
    if (instruction->opcode->flags & WRITES_EXEC)
        sim_set_pair(wave, SIM_EXEC, mask & lanes);
}

void sim_execute_vector(sim_wave *wave, const sim_instruction *instruction) {
    const sim_opcode *opcode = instruction->opcode;
    const sim_operand *operands = &instruction->operands[instruction->result_count];
    uint64_t lanes = sim_exec(wave);
    source_room rooms[3];
    sim_vector_work work;
    work.wave = wave;
    work.instruction = instruction;
    unsigned count = 0;
    for (; count < 3 && opcode->sources[count] != SIM_none; count++) {
        work.sources[count] = fetch(wave, &operands[count], opcode->sources[count], &rooms[count]);
        if (count == 0 && sim_has(instruction, SIM_MOD_DPP))
            lanes = apply_dpp(instruction, lanes, &work.sources[0], &rooms[0]);
        modify_source(&work, count, &rooms[count]);
    }
    opcode->compute(&work);
    if (opcode->result != SIM_mask)
        store_rows(wave, &work, count, lanes);
    if (opcode->result == SIM_mask || opcode->flags & WRITES_FLAG)
        store_flags(wave, &work, lanes);
}

static void compute_half(sim_wave *wave, sim_vector_work *work, uint32_t halves, uint32_t negated) {
    const sim_opcode *opcode = work->instruction->opcode;
    source_room rooms[3];
    for (unsigned i = 0; i < 3 && opcode->sources[i] != SIM_none; i++) {
        const sim_operand *operand = &work->instruction->operands[1 + i];
        sim_type type = opcode->sources[i];
        sim_source *source = &work->sources[i];
        unsigned half = halves >> i & 1;
        const uint32_t *row = fetch_row(wave, operand, type == SIM_f32 ? half : 0, rooms[i].low);
        *source = (sim_source){row, row};
        if (type != SIM_f32 && half)
            select_field(source, SDWA_WORD_0 + 1, false, &rooms[i]);
        if (negated >> i & 1)
            change_sign(source, type, false, true, &rooms[i]);
        flush_source(work, source, type, &rooms[i]);
    }
    opcode->compute(work);
    finish_floats(work, opcode->result);
    memset(work->sources, 0, sizeof work->sources);
}

void sim_execute_packed(sim_wave *wave, const sim_instruction *instruction) {
    const int32_t *modifiers = instruction->modifiers;
    const sim_operand *result = &instruction->operands[0];
    sim_vector_work low, high;
    low.wave = high.wave = wave;
    low.instruction = high.instruction = instruction;
    compute_half(wave, &low, modifiers[SIM_MOD_OP_SEL], modifiers[SIM_MOD_NEG_LO]);
    compute_half(wave, &high, modifiers[SIM_MOD_OP_SEL_HI], modifiers[SIM_MOD_NEG_HI]);
    if (instruction->opcode->result == SIM_f32)
        sim_write_row(sim_operand_row(wave, result, 1), high.low, sim_exec(wave));
    else
        EACH_LANE {
            low.low[lane] |= high.low[lane] << 16;
        }
    sim_write_row(sim_operand_row(wave, result, 0), low.low, sim_exec(wave));
}
