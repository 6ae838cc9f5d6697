#include "tools/sim/checks/twin.h"

#include <stdlib.h>

#include "tools/sim/isa/transfer.h"
#include "tools/sim/isa/vector.h"

// A large positive number in every format, where SIM_LDS_FILL is NaN or -1.
enum { TWIN_LDS_FILL = 0x7a };

typedef struct {
    const sim_instruction *instruction;
    unsigned wave;
    uint32_t address;
} unwritten_read;

struct sim_twin {
    sim_workgroup *group;
    unwritten_read latest, latest_by_wave[SIM_MAX_WAVES];
};

sim_twin *sim_twin_create(sim_workgroup *group, const sim_lds_shadow *shadow) {
    const sim_launch *launch = group->launch;
    sim_twin *twin = calloc(1, sizeof *twin);
    sim_workgroup *copy = twin ? sim_workgroup_create(launch, group->options) : NULL;
    if (!copy) {
        free(twin);
        return NULL;
    }
    twin->group = copy;
    copy->index = group->index;
    for (uint32_t address = 0; address < launch->lds_bytes; address++)
        copy->lds[address] =
            sim_lds_shadow_is_written(shadow, address) ? group->lds[address] : TWIN_LDS_FILL;
    memcpy(copy->scratch, group->scratch, launch->waves * sim_scratch_bytes(launch));
    for (unsigned i = 0; i < launch->waves; i++) {
        sim_wave *wave = &copy->waves[i];
        *wave = group->waves[i];
        wave->group = copy;
        wave->lds = copy->lds;
        wave->scratch = copy->scratch + i * sim_scratch_bytes(launch);
    }
    return twin;
}

void sim_twin_destroy(sim_twin *twin) {
    if (twin)
        sim_workgroup_destroy(twin->group);
    free(twin);
}

void sim_twin_note_unwritten_read(sim_twin *twin, const sim_wave *wave, uint32_t address) {
    twin->latest = (unwritten_read){wave->current, wave->index, address};
    twin->latest_by_wave[wave->index] = twin->latest;
}

// Only this wave stops for now. If another was about to write those bytes, the cause is a race.
static void report(const sim_twin *twin, sim_wave *wave, const char *what) {
    const unwritten_read *read = &twin->latest_by_wave[wave->index];
    if (!read->instruction)
        read = &twin->latest;
    sim_fail(wave,
             "%s depends on LDS that was never written; the latest read of such LDS was of address "
             "%u, by wave %u in %s",
             what, read->address, read->wave, sim_describe_instruction(read->instruction).text);
    wave->group->has_fault = twin->group->has_fault = false;
    wave->group->has_symptom = true;
}

static bool same_addresses(const sim_global_access *a, const sim_global_access *b) {
    if (a->lanes != b->lanes)
        return false;
    SIM_FOR_LANES(lane, a->lanes) {
        if (a->address[lane] != b->address[lane])
            return false;
    }
    return true;
}

static bool same_data(sim_wave *wave, sim_wave *other, const sim_instruction *instruction) {
    sim_registers data = sim_stored_registers(instruction);
    if (data.first < SIM_VGPR0)
        return memcmp(&wave->scalar[data.first], &other->scalar[data.first], 4UL * data.count) == 0;
    const sim_global_access *access = &wave->access.global;
    unsigned shift = instruction->opcode->detail & TRANSFER_HIGH_HALF ? 16 : 0;
    uint32_t stored = (uint32_t)sim_low_bits(8ULL * access->bytes) << shift;
    SIM_FOR_LANES(lane, access->lanes) {
        for (unsigned i = 0; 4 * i < access->length[lane]; i++)
            if ((sim_row_of(wave, data.first + i)[lane] ^ sim_row_of(other, data.first + i)[lane]) &
                stored)
                return false;
    }
    return true;
}

// Only the real wave touches global memory.
static bool reaches_global_memory(const sim_wave *other, const sim_instruction *instruction) {
    return instruction->traits & (SIM_LOADS | SIM_STORES) && other->access.global.lanes;
}

void sim_twin_execute(sim_twin *twin, sim_wave *wave, const sim_instruction *instruction) {
    sim_wave *other = &twin->group->waves[wave->index];
    other->current = wave->current;
    other->next = wave->next;
    other->executed = wave->executed;
    if (instruction->traits & (SIM_LOADS | SIM_STORES)) {
        sim_find_access(wave, instruction);
        sim_find_access(other, instruction);
        if (!same_addresses(&wave->access.global, &other->access.global))
            report(twin, wave, "an address");
        else if (instruction->traits & SIM_STORES && wave->access.global.lanes &&
                 !same_data(wave, other, instruction))
            report(twin, wave, "a stored value");
        sim_forget_access(wave);
        if (wave->state == SIM_FAULTED || reaches_global_memory(other, instruction))
            return;
        sim_forget_access(other);
    }
    instruction->opcode->execute(other, instruction);
}

static void copy_loaded(sim_wave *wave, sim_wave *other, const sim_instruction *instruction) {
    const sim_lds_access *lds = &wave->access.lds[0];
    if (wave->access.lds_count && lds->writes)
        SIM_FOR_LANES(lane, lds->lanes) {
            memcpy(other->lds + lds->address[lane], wave->lds + lds->address[lane], lds->bytes);
        }
    sim_registers result = instruction->operands[0].registers;
    for (unsigned i = 0; instruction->result_count && i < result.count; i++) {
        unsigned number = result.first + i;
        if (number < SIM_VGPR0)
            other->scalar[number] = wave->scalar[number];
        else
            sim_write_row(sim_row_of(other, number), sim_row_of(wave, number), sim_exec(wave));
    }
}

void sim_twin_follow(sim_twin *twin, sim_wave *wave, const sim_instruction *instruction) {
    sim_wave *other = &twin->group->waves[wave->index];
    if (reaches_global_memory(other, instruction))
        copy_loaded(wave, other, instruction);
    if (other->next != wave->next)
        report(twin, wave, "a branch");
    else if (twin->group->has_fault)
        report(twin, wave, "an address");
}
