// The state in which a wave starts, as its kernel's descriptor asks for it.
#include <string.h>
#include <sys/param.h>

#include "tools/sim/workgroup.h"

// Registers that nothing has set hold this NaN, so that using one shows.
#define REGISTER_FILL 0x7ff57ff5U

// Fields of the descriptor's rsrc1 and rsrc2.
enum { FLOAT_MODE_SHIFT = 12, FP16_OVERFLOW = 1 << 26 };
enum { USER_COUNT_SHIFT = 1, WANTS_GROUP_X = 1 << 7, WANTS_GROUP_INFO = 1 << 10 };
enum { WANTS_SCRATCH_OFFSET = 1 << 0, THREAD_AXES_SHIFT = 11 };

size_t sim_scratch_bytes(const sim_launch *launch) {
    return (size_t)launch->kernel->scratch_bytes * SIM_LANES;
}

static void set_user_registers(sim_wave *wave) {
    const sim_launch *launch = wave->launch;
    const co_descriptor *descriptor = &launch->kernel->descriptor;
    const struct {
        unsigned property, count;
        uint64_t words[2];
    } values[] = {
        {CO_WANTS_SCRATCH_DESCRIPTOR, 4, {0, (uint64_t)SIM_BUFFER_ADDS_LANE << 32 | UINT32_MAX}},
        {CO_WANTS_DISPATCH_POINTER, 2, {launch->packet ? launch->packet->address : 0}},
        {CO_WANTS_QUEUE_POINTER, 2, {0}},
        {CO_WANTS_ARGUMENT_POINTER, 2, {launch->arguments->address}},
        {CO_WANTS_DISPATCH_ID, 2, {0}},
        {CO_WANTS_FLAT_SCRATCH, 2, {0}},
        {CO_WANTS_SCRATCH_SIZE, 1, {launch->kernel->scratch_bytes}},
    };
    unsigned next = 0;
    for (size_t i = 0; i < SIM_COUNT(values); i++) {
        if (descriptor->properties & values[i].property) {
            memcpy(&wave->scalar[next], values[i].words, values[i].count * sizeof(uint32_t));
            next += values[i].count;
        }
    }
    // The code at the entry loads preloaded arguments itself, for firmware that does not.
}

static void set_system_registers(sim_wave *wave) {
    const sim_launch *launch = wave->launch;
    uint32_t rsrc2 = launch->kernel->descriptor.rsrc2;
    uint32_t *next = &wave->scalar[rsrc2 >> USER_COUNT_SHIFT & 31];
    sim_coordinates at = sim_split_index(wave->group->index, launch->dimensions.grid);
    for (unsigned axis = 0; axis < 3; axis++)
        if (rsrc2 & WANTS_GROUP_X << axis)
            *next++ = at.axis[axis];
    if (rsrc2 & WANTS_GROUP_INFO)
        *next++ = (uint32_t)(wave->index == 0) << 31 | wave->index << 6 | launch->waves;
    if (rsrc2 & WANTS_SCRATCH_OFFSET)
        *next = 0;
}

// gfx908 has a register for each axis. Later chips pack all three into v0.
static void set_thread_ids(sim_wave *wave) {
    const uint32_t *block = wave->launch->dimensions.block;
    unsigned first = wave->index * SIM_LANES;
    unsigned lanes = MIN(block[0] * block[1] * block[2] - first, SIM_LANES);
    unsigned axes = MIN((wave->launch->kernel->descriptor.rsrc2 >> THREAD_AXES_SHIFT & 3) + 1, 3);
    sim_set_pair(wave, SIM_EXEC, UINT64_MAX >> (SIM_LANES - lanes));
    for (unsigned lane = 0; lane < lanes; lane++) {
        sim_coordinates at = sim_split_index(first + lane, block);
        wave->vector[0][lane] = 0;
        for (unsigned axis = 0; axis < axes; axis++) {
            if (sim_processor(wave) == CO_GFX908)
                wave->vector[axis][lane] = at.axis[axis];
            else
                wave->vector[0][lane] |= at.axis[axis] << 10 * axis;
        }
    }
}

void sim_wave_spoil(sim_wave *wave, const sim_launch *launch) {
    for (unsigned row = 0; row < sim_registers_per_file(launch); row++)
        for (unsigned lane = 0; lane < SIM_LANES; lane++)
            sim_row_of(wave, SIM_VGPR0 + row)[lane] = sim_row_of(wave, SIM_AGPR0 + row)[lane] =
                REGISTER_FILL;
}

void sim_wave_start(sim_wave *wave, sim_workgroup *group, unsigned index) {
    const sim_launch *launch = group->launch;
    uint32_t rsrc1 = launch->kernel->descriptor.rsrc1;
    for (unsigned i = 0; i < SIM_SCC; i++)
        wave->scalar[i] = REGISTER_FILL;
    wave->scalar[SIM_SCC] = 0;
    wave->mode =
        (rsrc1 >> FLOAT_MODE_SHIFT & 0xff) | (rsrc1 & FP16_OVERFLOW ? SIM_MODE_SATURATES : 0);
    wave->current = wave->next = sim_module_instruction(launch->module, launch->kernel->address);
    wave->state = SIM_RUNNING;
    wave->index = index;
    wave->group = group;
    wave->launch = launch;
    wave->lds = group->lds;
    wave->scratch = group->scratch + index * sim_scratch_bytes(launch);
    wave->executed = 0;
    wave->recent = launch->arguments;
    set_user_registers(wave);
    set_system_registers(wave);
    set_thread_ids(wave);
}
