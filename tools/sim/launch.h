// A kernel launch, and the ways to run it: whole, or one observed workgroup.
#ifndef WT_SIM_LAUNCH_H
#define WT_SIM_LAUNCH_H

#include "tools/sim/access.h"
#include "tools/sim/device.h"
#include "tools/sim/memory.h"
#include "tools/sim/module.h"
#include "tools/sim/wavetile_sim.h"

typedef struct {
    uint32_t grid[3], block[3]; // in workgroups, and in threads
    uint32_t dynamic_lds_bytes;
} sim_dimensions;

typedef struct {
    uint32_t axis[3];
} sim_coordinates;

// Splits x + sizes[0] * (y + sizes[1] * z).
static inline sim_coordinates sim_split_index(uint64_t index, const uint32_t sizes[3]) {
    return (sim_coordinates){{(uint32_t)(index % sizes[0]), (uint32_t)(index / sizes[0] % sizes[1]),
                              (uint32_t)(index / sizes[0] / sizes[1])}};
}

typedef struct sim_launch {
    sim_device device;
    const sim_module *module;
    const co_kernel *kernel;
    sim_dimensions dimensions;
    uint64_t workgroups;
    uint32_t waves;            // per workgroup
    uint32_t lds_bytes;        // static and dynamic
    sim_allocation *arguments; // the kernel's, hidden ones included
    sim_allocation *packet;    // the dispatch packet, if the kernel reads it
} sim_launch;

typedef struct {
    bool is_bad_address; // as opposed to any other fault
    char text[2048];
} sim_fault;

// Copies `arguments`, which are in the kernel's own layout. Fails if the workgroup cannot fit a CU.
bool sim_launch_init(sim_launch *launch, sim_device device, const sim_module *module,
                     const co_kernel *kernel, sim_dimensions dimensions, const void *arguments,
                     size_t argument_bytes, co_error *error);
void sim_launch_release(sim_launch *launch);

typedef struct {
    uint64_t seed;
    unsigned checks;            // WTSIM_CHECK_*
    uint64_t instruction_limit; // per wave; 0 for the default
    unsigned threads;           // 0 for one on each core
    wtsim_progress_callback on_progress;
    wtsim_store_callback on_store;
    void *progress_user, *store_user;
} sim_options;

// Runs every workgroup, on all cores.
bool sim_run(const sim_launch *launch, const sim_options *options, sim_fault *fault);

// One executed instruction. The pointers to it and to `access` last only for the call.
typedef struct {
    const sim_instruction *instruction;
    unsigned wave;
    uint64_t exec;            // before the instruction
    const sim_access *access; // NULL unless it loads or stores
} sim_event;

typedef struct {
    // Sees each wave's instructions in order. Returning false ends the workgroup, without a fault.
    bool (*on_instruction)(void *user, const sim_event *event);
    void *user;
    bool skip_mfma; // leaves the results of MFMAs as they were
} sim_observer;

// Runs workgroup x + grid.x * (y + grid.y * z) alone on this thread, without checks. Its stores
// do reach memory. Several threads may each run one. It is a fault if it waits for another.
bool sim_observe_workgroup(const sim_launch *launch, uint64_t workgroup,
                           const sim_observer *observer, sim_fault *fault);

#endif
