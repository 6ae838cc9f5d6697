// Buffer, global, flat and scratch instructions, and direct-to-LDS loads.
#include <inttypes.h>

#include "tools/sim/isa/transfer.h"

typedef enum { BUFFER, GLOBAL, FLAT, SCRATCH } family;

enum { MAX_BYTES = 16, SWIZZLE_ENABLE_BIT = 63 };

typedef struct {
    sim_places places;
    // Lanes that are out of a buffer's range, in whole or in part, load from and store to here.
    _Alignas(MAX_BYTES) uint8_t spare[SIM_LANES][MAX_BYTES];
    uint64_t cut_lanes; // those that are out in part
    uint8_t *cut_bytes[SIM_LANES];
    uint64_t private_lanes;
} transfer;

static family family_of(const sim_instruction *instruction) {
    return (family)(instruction->opcode->detail >> TRANSFER_FAMILY_SHIFT);
}

static uint32_t size_of(const sim_instruction *instruction) {
    return instruction->opcode->detail & TRANSFER_BYTES;
}

static uint8_t *reach_global(sim_wave *wave, const sim_instruction *instruction, uint64_t lane,
                             uint64_t address, uint32_t length) {
    sim_global_access *access = &wave->access.global;
    access->lanes |= 1ULL << lane;
    access->address[lane] = address;
    access->length[lane] = (uint8_t)length;
    return sim_global_bytes(wave, instruction, lane, address, length);
}

static uint8_t *reach_scratch(sim_wave *wave, transfer *t, uint64_t lane, uint32_t offset,
                              uint32_t size) {
    uint32_t limit = wave->launch->kernel->scratch_bytes;
    t->private_lanes |= 1ULL << lane;
    if (wave->only_locates)
        return wave->scratch;
    if ((uint64_t)offset + size <= limit)
        return wave->scratch + lane * limit + offset;
    sim_fail(wave, "out of bounds: lane %" PRIu64 " reaches byte %u of its %u bytes of scratch",
             lane, offset, limit);
    return NULL;
}

static sim_lds_access *lds_access(sim_wave *wave, uint32_t size, bool writes) {
    sim_lds_access *access = &wave->access.lds[0];
    if (!wave->access.lds_count)
        access->lanes = 0;
    wave->access.lds_count = 1;
    access->bytes = size;
    access->writes = writes;
    return access;
}

static uint8_t *reach_lds(sim_wave *wave, sim_lds_access *access, uint64_t lane, uint32_t address) {
    access->lanes |= 1ULL << lane;
    access->address[lane] = address;
    return sim_lds_bytes(wave, lane, address, access->bytes);
}

// The range check takes each dword of a vector by itself.
static uint32_t bytes_in_range(uint64_t offset, uint32_t size, uint64_t limit, bool is_atomic) {
    if (offset + size <= limit)
        return size;
    return offset >= limit || is_atomic ? 0 : (uint32_t)(limit - offset) & ~3U;
}

static bool locate_in_buffer(sim_wave *wave, const sim_instruction *instruction, transfer *t) {
    const sim_operand *operands = &instruction->operands[instruction->operand_count - 3];
    const uint32_t *descriptor = &wave->scalar[operands[1].registers.first];
    uint64_t head = sim_pair(wave, operands[1].registers.first), base = head & sim_low_bits(48);
    uint32_t stride = head >> 48 & 0x3fff, records = descriptor[2], size = size_of(instruction);
    uint32_t scalar_offset = (uint32_t)sim_scalar(wave, &operands[2]);
    bool has_index = sim_has(instruction, SIM_MOD_IDXEN);
    bool is_scratch = descriptor[3] & SIM_BUFFER_ADDS_LANE;
    if (head >> SWIZZLE_ENABLE_BIT && !is_scratch && t->places.lanes && !wave->only_locates) {
        sim_fail(wave, "the simulator does not model swizzled buffers");
        return false;
    }
    SIM_FOR_LANES(lane, t->places.lanes) {
        uint64_t vector = sim_lane(wave, &operands[0], lane),
                 index = has_index ? (uint32_t)vector : 0;
        uint64_t offset =
            (has_index ? vector >> 32 : vector) + instruction->modifiers[SIM_MOD_OFFSET];
        uint8_t **bytes = &t->places.bytes[lane];
        if (is_scratch) { // its scalar offsets count the bytes of a whole wave
            offset += (base + scalar_offset) / SIM_LANES;
            if (!(*bytes = reach_scratch(wave, t, lane, (uint32_t)offset, size)))
                return false;
            continue;
        }
        // The scalar offset counts in the range check, whatever LLVM's documentation says.
        offset = (uint64_t)(uint32_t)offset + scalar_offset;
        uint32_t length = has_index && stride
                              ? (index < records ? size : 0)
                              : bytes_in_range(offset, size, records, sim_is_atomic(instruction));
        uint64_t address = base + index * stride + offset;
        if (length && !(*bytes = reach_global(wave, instruction, lane, address, length)))
            return false;
        if (length == size || wave->only_locates)
            continue;
        memset(t->spare[lane], 0, MAX_BYTES);
        if (length) {
            memcpy(t->spare[lane], *bytes, length);
            t->cut_lanes |= 1ULL << lane;
            t->cut_bytes[lane] = *bytes;
        }
        *bytes = t->spare[lane];
    }
    return true;
}

static bool locate_by_address(sim_wave *wave, const sim_instruction *instruction, transfer *t) {
    family kind = family_of(instruction);
    const sim_operand *vector = &instruction->operands[instruction->result_count];
    uint64_t base = (uint64_t)(int64_t)instruction->modifiers[SIM_MOD_OFFSET];
    if (kind != FLAT)
        base += sim_scalar(wave, &instruction->operands[instruction->operand_count - 1]);
    uint32_t size = size_of(instruction);
    SIM_FOR_LANES(lane, t->places.lanes) {
        uint64_t address = base + sim_lane(wave, vector, lane);
        uint8_t **bytes = &t->places.bytes[lane];
        if (kind == SCRATCH || (kind == FLAT && address >> 32 == SIM_SCRATCH_APERTURE))
            *bytes = reach_scratch(wave, t, lane, (uint32_t)address, size);
        else if (kind == FLAT && address >> 32 == SIM_LDS_APERTURE)
            *bytes = reach_lds(wave, lds_access(wave, size, instruction->traits & SIM_STORES), lane,
                               (uint32_t)address);
        else
            *bytes = reach_global(wave, instruction, lane, address, size);
        if (!*bytes)
            return false;
    }
    return true;
}

// Lanes land one after another from M0 on. Each takes at least a dword, and 12 bytes take 16.
static void load_to_lds(sim_wave *wave, const sim_instruction *instruction, const transfer *t) {
    uint32_t detail = instruction->opcode->detail, size = size_of(instruction);
    uint32_t m0 = wave->scalar[SIM_M0] & (sim_processor(wave) == CO_GFX950 ? 0x3ffff : 0xffff);
    uint32_t base = m0 + (uint32_t)instruction->modifiers[SIM_MOD_OFFSET];
    uint32_t alignment = size < 4 ? size : 4, step = size > 4 ? 16 : 4;
    sim_lds_access *access = lds_access(wave, size < 4 ? 4 : size, true);
    const sim_global_access *global = &wave->access.global;
    SIM_FOR_LANES(lane, t->places.lanes) {
        uint8_t *to = reach_lds(wave, access, lane, base + (uint32_t)lane * step);
        if (!to)
            return;
        if (wave->only_locates)
            continue;
        if (global->lanes >> lane & 1 && global->address[lane] & (alignment - 1)) {
            sim_fail(wave,
                     "misaligned: a direct-to-LDS load needs a multiple of %u, and lane %" PRIu64
                     " reads %s",
                     alignment, lane, sim_describe_address(global->address[lane], 1).text);
            return;
        }

        uint32_t words[MAX_BYTES / 4] = {0};
        memcpy(words, t->places.bytes[lane], size);
        if (detail & TRANSFER_SIGNED)
            words[0] = (uint32_t)sim_sign_extend(words[0], 8ULL * size);
        wave->changed_lanes |= (uint64_t)(memcmp(to, words, access->bytes) != 0) << lane;
        memcpy(to, words, access->bytes);
    }
}

static void update(sim_wave *wave, const sim_instruction *instruction, const transfer *t) {
    sim_registers data = sim_stored_registers(instruction);
    sim_atomic_registers registers = {
        .result = instruction->result_count ? instruction->operands[0].registers.first : 0,
        .data = data.first,
        .expected = data.first + data.count - size_of(instruction) / 4};
    wave->changed_lanes = sim_update(wave, instruction->opcode->detail, registers, &t->places);
}

static void execute(sim_wave *wave, const sim_instruction *instruction) {
    uint32_t detail = instruction->opcode->detail;
    transfer t;
    t.places.lanes = sim_exec(wave);
    t.cut_lanes = t.private_lanes = 0;
    wave->access.global.bytes = size_of(instruction);
    if (!(family_of(instruction) == BUFFER ? locate_in_buffer : locate_by_address)(wave,
                                                                                   instruction, &t))
        return;
    if (instruction->traits & SIM_TO_LDS) {
        load_to_lds(wave, instruction, &t);
    } else if (wave->only_locates) {
        return;
    } else if (sim_is_atomic(instruction)) {
        update(wave, instruction, &t);
    } else if (instruction->traits & SIM_LOADS) {
        sim_load(wave, detail, instruction->operands[0].registers.first, &t.places);
    } else {
        wave->changed_lanes =
            sim_store(wave, detail, sim_stored_registers(instruction).first, &t.places);
        SIM_FOR_LANES(lane, t.cut_lanes) {
            memcpy(t.cut_bytes[lane], t.spare[lane], wave->access.global.length[lane]);
        }
    }
    if (instruction->traits & SIM_STORES) // dropped lanes change nothing
        wave->changed_lanes &= wave->access.global.lanes | t.private_lanes |
                               (wave->access.lds_count ? wave->access.lds[0].lanes : 0);
}

// A buffer atomic returns into its data, so that operand is listed twice.
static void add_returned_operand(sim_instruction *instruction) {
    memmove(&instruction->operands[1], &instruction->operands[0],
            instruction->operand_count++ * sizeof *instruction->operands);
    instruction->operands[0].registers.count = (uint16_t)(size_of(instruction) / 4);
}

static const char *prepare(sim_instruction *instruction, co_processor processor) {
    family kind = family_of(instruction);
    if (sim_has(instruction, SIM_MOD_LDS))
        instruction->traits |= SIM_TO_LDS;
    if (instruction->traits & SIM_TO_LDS)
        instruction->result_count = 0;
    if (sim_is_atomic(instruction) && sim_has(instruction, SIM_MOD_SC0)) {
        instruction->result_count = 1;
        if (kind == BUFFER)
            add_returned_operand(instruction);
    }
    instruction->data_operands = instruction->result_count;
    if (instruction->traits & SIM_STORES)
        instruction->data_operands |= 1 << (instruction->result_count + (kind != BUFFER));
    // Before gfx942 one L2 serves the device, and L1 writes through to it.
    bool has_one_l2 = sim_chip_of(processor)->xcds == 1;
    if (sim_is_atomic(instruction) || sim_has(instruction, has_one_l2 ? SIM_MOD_SC0 : SIM_MOD_SC1))
        instruction->traits |= SIM_COHERENT;
    if (kind == FLAT)
        instruction->traits |= SIM_FLAT;
    return NULL;
}

#define MEMORY(name, kind, opcode_traits, opcode_detail)                                           \
    SIM_OPCODE(name, .execute = execute, .prepare = prepare, .unit = SIM_UNIT_VMEM,                \
               .traits = (opcode_traits), .result_count = (opcode_traits) == SIM_LOADS,            \
               .detail = (opcode_detail) | (kind) << TRANSFER_FAMILY_SHIFT)

#define ADDRESSED(suffix, traits, detail)                                                          \
    MEMORY(buffer_##suffix, BUFFER, traits, detail);                                               \
    MEMORY(global_##suffix, GLOBAL, traits, detail);                                               \
    MEMORY(flat_##suffix, FLAT, traits, detail)

#define LOAD(suffix, detail)                                                                       \
    ADDRESSED(load_##suffix, SIM_LOADS, detail);                                                   \
    MEMORY(scratch_load_##suffix, SCRATCH, SIM_LOADS, detail)

#define STORE(suffix, detail)                                                                      \
    ADDRESSED(store_##suffix, SIM_STORES, detail);                                                 \
    MEMORY(scratch_store_##suffix, SCRATCH, SIM_STORES, detail)

#define LOAD_ANYWHERE(suffix, detail)                                                              \
    LOAD(suffix, detail);                                                                          \
    MEMORY(global_load_lds_##suffix, GLOBAL, SIM_LOADS | SIM_TO_LDS, detail)

#define LOAD_HALF(suffix, detail)                                                                  \
    LOAD(suffix##_d16, (detail) | TRANSFER_LOW_HALF);                                              \
    LOAD(suffix##_d16_hi, (detail) | TRANSFER_HIGH_HALF)

LOAD_ANYWHERE(ubyte, 1);
LOAD_ANYWHERE(sbyte, 1 | TRANSFER_SIGNED);
LOAD_ANYWHERE(ushort, 2);
LOAD_ANYWHERE(sshort, 2 | TRANSFER_SIGNED);
LOAD_ANYWHERE(dword, 4);
LOAD(dwordx2, 8);
LOAD_ANYWHERE(dwordx3, 12);
LOAD_ANYWHERE(dwordx4, 16);
LOAD_HALF(ubyte, 1);
LOAD_HALF(sbyte, 1 | TRANSFER_SIGNED);
LOAD_HALF(short, 2);
STORE(byte, 1);
STORE(byte_d16_hi, 1 | TRANSFER_HIGH_HALF);
STORE(short, 2);
STORE(short_d16_hi, 2 | TRANSFER_HIGH_HALF);
STORE(dword, 4);
STORE(dwordx2, 8);
STORE(dwordx3, 12);
STORE(dwordx4, 16);

#define ATOMIC(suffix, operation, bytes)                                                           \
    ADDRESSED(atomic_##suffix, SIM_LOADS | SIM_STORES, ATOMIC_DETAIL(operation, bytes))

#define INTEGER_ATOMIC(suffix, operation)                                                          \
    ATOMIC(suffix, operation, 4);                                                                  \
    ATOMIC(suffix##_x2, operation, 8)

INTEGER_ATOMIC(swap, SWAP);
INTEGER_ATOMIC(cmpswap, COMPARE_SWAP);
INTEGER_ATOMIC(add, ADD);
INTEGER_ATOMIC(sub, SUB);
INTEGER_ATOMIC(smin, SMIN);
INTEGER_ATOMIC(umin, UMIN);
INTEGER_ATOMIC(smax, SMAX);
INTEGER_ATOMIC(umax, UMAX);
INTEGER_ATOMIC(and, AND);
INTEGER_ATOMIC(or, OR);
INTEGER_ATOMIC(xor, XOR);
INTEGER_ATOMIC(inc, INC);
INTEGER_ATOMIC(dec, DEC);
ATOMIC(add_f32, FADD, 4);
ATOMIC(add_f64, FADD, 8);
ATOMIC(min_f64, FMIN, 8);
ATOMIC(max_f64, FMAX, 8);
ATOMIC(pk_add_f16, ADD_HALVES, 4);
ATOMIC(pk_add_bf16, ADD_BFLOATS, 4);

// Memory here has no caches, so these matter only to the coherence check. From gfx942 on they
// reach beyond the workgroup only with sc1.
static const char *prepare_fence(sim_instruction *instruction, co_processor processor) {
    if (sim_chip_of(processor)->xcds > 1 && !sim_has(instruction, SIM_MOD_SC1))
        instruction->traits = 0;
    return NULL;
}

#define FENCE(name, opcode_traits)                                                                 \
    SIM_OPCODE(name, .execute = sim_do_nothing, .prepare = prepare_fence, .unit = SIM_UNIT_VMEM,   \
               .traits = (opcode_traits))

FENCE(buffer_wbl2, SIM_WRITES_BACK_L2);
FENCE(buffer_inv, SIM_INVALIDATES_L1);
FENCE(buffer_wbinvl1, SIM_INVALIDATES_L1);
FENCE(buffer_wbinvl1_vol, SIM_INVALIDATES_L1);
FENCE(buffer_invl2, 0);
