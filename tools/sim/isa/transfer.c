#include "tools/sim/isa/transfer.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

static void load_part(sim_wave *wave, uint32_t detail, uint32_t *row, const sim_places *from) {
    unsigned size = detail & TRANSFER_BYTES;
    // With ECC on, a register is written whole, so a 16-bit load clears its other half.
    uint32_t kept = wave->launch->device.target.sramecc == CO_FEATURE_ON ? 0 : 0xffff;
    SIM_FOR_LANES(lane, from->lanes) {
        const uint8_t *bytes = from->bytes[lane];
        uint32_t value = size == 1 ? bytes[0] : bytes[0] | (uint32_t)bytes[1] << 8;
        if (detail & TRANSFER_SIGNED)
            value = (uint32_t)sim_sign_extend(value, 8ULL * size);
        if (detail & TRANSFER_LOW_HALF)
            value = (row[lane] & kept << 16) | (value & 0xffff);
        if (detail & TRANSFER_HIGH_HALF)
            value = (row[lane] & kept) | value << 16;
        row[lane] = value;
    }
}

void sim_load(sim_wave *wave, uint32_t detail, unsigned first, const sim_places *from) {
    unsigned words = (detail & TRANSFER_BYTES) / 4;
    sim_row *rows = &wave->vector[first - SIM_VGPR0];
    if (!words) {
        load_part(wave, detail, rows[0], from);
        return;
    }
    SIM_FOR_LANES(lane, from->lanes) {
        const uint8_t *bytes = from->bytes[lane];
        for (unsigned word = 0; word < words; word++)
            memcpy(&rows[word][lane], bytes + 4 * word, 4);
    }
}

uint64_t sim_store(sim_wave *wave, uint32_t detail, unsigned first, const sim_places *to) {
    unsigned size = detail & TRANSFER_BYTES, shift = detail & TRANSFER_HIGH_HALF ? 16 : 0;
    sim_row *rows = &wave->vector[first - SIM_VGPR0];
    uint64_t changed = 0;
    SIM_FOR_LANES(lane, to->lanes) {
        uint8_t *bytes = to->bytes[lane];
        uint32_t difference = 0, before = 0;
        for (unsigned word = 0; word < size / 4; word++) {
            memcpy(&before, bytes + 4 * word, 4);
            difference |= before ^ rows[word][lane];
            memcpy(bytes + 4 * word, &rows[word][lane], 4);
        }
        for (unsigned byte = 0; byte < size % 4; byte++) {
            uint8_t value = (uint8_t)(rows[0][lane] >> (shift + 8 * byte));
            difference |= bytes[byte] ^ value;
            bytes[byte] = value;
        }
        changed |= (uint64_t)(difference != 0) << lane;
    }
    return changed;
}

static uint64_t combine_floats(sim_atomic operation, bool is_wide, uint64_t old, uint64_t data) {
    double a = is_wide ? sim_double(old) : sim_float((uint32_t)old);
    double b = is_wide ? sim_double(data) : sim_float((uint32_t)data);
    double result = operation == ATOMIC_FADD   ? a + b
                    : operation == ATOMIC_FMIN ? fmin(a, b)
                                               : fmax(a, b);
    return is_wide ? sim_double_bits(result) : sim_float_bits((float)result);
}

static uint32_t add_pairs(sim_format format, uint32_t a, uint32_t b) {
    float (*value)(uint32_t) = format == SIM_HALF ? sim_half : sim_bfloat;
    return sim_encode(format, (double)value(a) + value(b), false) |
           sim_encode(format, (double)value(a >> 16) + value(b >> 16), false) << 16;
}

static uint64_t combine(uint32_t detail, uint64_t old, uint64_t data, uint64_t expected) {
    sim_atomic operation = (sim_atomic)(detail >> TRANSFER_ATOMIC_SHIFT & 0xff);
    uint64_t width = 8ULL * (detail & TRANSFER_BYTES);
    bool is_less = sim_sign_extend(data, width) < sim_sign_extend(old, width);
    switch (operation) {
    case ATOMIC_SWAP:
        return data;
    case ATOMIC_COMPARE_SWAP:
        return old == expected ? data : old;
    case ATOMIC_ADD:
        return old + data;
    case ATOMIC_SUB:
        return old - data;
    case ATOMIC_RSUB:
        return data - old;
    case ATOMIC_SMIN:
        return is_less ? data : old;
    case ATOMIC_SMAX:
        return is_less ? old : data;
    case ATOMIC_UMIN:
        return MIN(old, data);
    case ATOMIC_UMAX:
        return MAX(old, data);
    case ATOMIC_AND:
        return old & data;
    case ATOMIC_OR:
        return old | data;
    case ATOMIC_XOR:
        return old ^ data;
    case ATOMIC_INC:
        return old >= data ? 0 : old + 1;
    case ATOMIC_DEC:
        return old == 0 || old > data ? data : old - 1;
    case ATOMIC_ADD_HALVES:
        return add_pairs(SIM_HALF, (uint32_t)old, (uint32_t)data);
    case ATOMIC_ADD_BFLOATS:
        return add_pairs(SIM_BFLOAT, (uint32_t)old, (uint32_t)data);
    default:
        return combine_floats(operation, width == 64, old, data);
    }
}

#define UPDATE(Word)                                                                               \
    do {                                                                                           \
        Word old = __atomic_load_n((Word *)word, __ATOMIC_SEQ_CST), updated = 0;                   \
        do                                                                                         \
            updated = (Word)combine(detail, old, data, expected);                                  \
        while (!__atomic_compare_exchange_n((Word *)word, &old, updated, true, __ATOMIC_SEQ_CST,   \
                                            __ATOMIC_SEQ_CST));                                    \
        *changed = updated != old;                                                                 \
        return old;                                                                                \
    } while (0)

uint64_t sim_update_one(uint32_t detail, uint8_t *bytes, uint64_t data, uint64_t expected,
                        bool *changed) {
    void *word = bytes;
    if ((detail & TRANSFER_BYTES) == sizeof(uint64_t))
        UPDATE(uint64_t);
    UPDATE(uint32_t);
}

uint64_t sim_update(sim_wave *wave, uint32_t detail, sim_atomic_registers registers,
                    const sim_places *places) {
    unsigned size = detail & TRANSFER_BYTES;
    uint16_t words = (uint16_t)(size / 4);
    sim_operand result = {SIM_OPERAND_REGISTER, .registers = {registers.result, words}};
    sim_operand data = {SIM_OPERAND_REGISTER, .registers = {registers.data, words}};
    sim_operand expected = {SIM_OPERAND_REGISTER, .registers = {registers.expected, words}};
    uint64_t changed_lanes = 0;
    SIM_FOR_LANES(lane, places->lanes) {
        if ((uintptr_t)places->bytes[lane] & (size - 1)) {
            sim_fail(wave, "misaligned: lane %" PRIu64 "'s atomic is not aligned to its %u bytes",
                     lane, size);
            break;
        }
        bool changed = false;
        uint64_t old = sim_update_one(detail, places->bytes[lane], sim_lane(wave, &data, lane),
                                      sim_lane(wave, &expected, lane), &changed);
        changed_lanes |= (uint64_t)changed << lane;
        if (registers.result)
            sim_set_lane(wave, &result, lane, old);
    }
    return changed_lanes;
}

uint8_t *sim_global_bytes(sim_wave *wave, const sim_instruction *instruction, uint64_t lane,
                          uint64_t address, uint32_t size) {
    if (wave->only_locates)
        return wave->lds; // any pointer will do
    bool stores = instruction->traits & SIM_STORES;
    sim_allocation *allocation = wave->recent;
    if (!sim_holds(allocation, address, size))
        allocation = sim_find_allocation(address, size);
    if (!allocation) {
        sim_fail_address(wave, stores ? "writes" : "reads", lane, address, size);
        return NULL;
    }
    int device = wave->launch->module->image->device;
    if (allocation->device != device && allocation->device != SIM_ON_HOST) {
        sim_fail(wave, "lane %" PRIu64 " on device %d reaches %s, which is on device %d", lane,
                 device, sim_describe_address(address, size).text, allocation->device);
        return NULL;
    }
    if (stores && allocation->is_read_only) {
        sim_fail(wave, "lane %" PRIu64 " writes %s, which is read-only", lane,
                 sim_describe_address(address, size).text);
        return NULL;
    }
    wave->recent = allocation;
    return allocation->bytes + (address - allocation->address);
}

void sim_fail_lds_address(sim_wave *wave, uint64_t lane, uint32_t address, uint32_t size) {
    sim_fail(wave,
             "out of bounds: lane %" PRIu64 " reaches %u bytes at LDS address %u, and the "
             "workgroup has %u bytes of LDS",
             lane, size, address, wave->launch->lds_bytes);
}
