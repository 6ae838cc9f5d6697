// What libwavetile-sim offers beside HIP's API.
//
//     const wtsim_api *sim = ((wtsim_get_api_function)dlsym(library, "wtsim_get_api"))();
//
// As on a GPU, a launch succeeds even if its kernel faults. The device's next synchronising call
// returns the error, once, and last_fault() says what happened.
#ifndef WAVETILE_SIM_H
#define WAVETILE_SIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "wavetile_timing.h"

#ifdef __cplusplus
extern "C" {
#endif

// Accesses outside an allocation and unknown instructions are errors whatever is chosen here.
enum {
    WTSIM_CHECK_WAITS = 1 << 0,         // data used before the s_waitcnt that covers its load
    WTSIM_CHECK_LDS_RACES = 1 << 1,     // waves that share LDS bytes with no barrier between
    WTSIM_CHECK_NEVER_WRITTEN = 1 << 2, // a store, address or branch that depends on unwritten LDS
    WTSIM_CHECK_BARRIERS = 1 << 3,      // waves that pass unequal numbers of barriers
    WTSIM_CHECK_COHERENCE = 1 << 4,     // data passed between workgroups without fences
    WTSIM_CHECK_ALL = (1 << 5) - 1,
};

// A launch that was handed to a wtsim_launch_handler. It lives until the handler returns.
typedef struct sim_launch wtsim_launch;

typedef struct {
    const char *kernel, *target;
    uint32_t grid[3], block[3];
    uint32_t lds_bytes; // static and dynamic
    uint32_t compute_units;
} wtsim_launch_info;

// One instruction's totals over the waves that were run.
typedef struct {
    uint64_t address; // in the code object, as llvm-objdump prints it
    const char *mnemonic, *operands;
    bool in_main_loop;
    uint64_t executions;
    uint64_t lds_cycles;          // for which it held the LDS banks
    uint64_t lds_conflict_cycles; // those of them that bank conflicts added
} wtsim_profile_row;

// These may be called on any thread, but never two at once.
typedef void (*wtsim_progress_callback)(void *user, uint64_t workgroups_done, uint64_t workgroups);
typedef void (*wtsim_store_callback)(void *user, uint64_t address, uint32_t bytes);
typedef void (*wtsim_profile_callback)(void *user, const wtsim_profile_row *row);
typedef void (*wtsim_launch_handler)(void *user, const wtsim_launch *launch);

// Entries are only ever added at the end. Those that return bool explain failure in last_fault().
typedef struct {
    size_t size; // of this table

    // Replaces the devices, as $WAVETILE_SIM_DEVICES sets the first ones (default: one gfx942).
    // Takes target ids, each with an optional CU count: "gfx942@80,gfx90a:sramecc+:xnack-".
    // An empty list leaves no device. Release all memory, modules and streams first.
    bool (*set_devices)(const char *list);

    // Reports then call the allocation that holds `pointer` by this name.
    bool (*name_allocation)(const void *pointer, const char *name);

    // Why the latest kernel or call failed, or "". Valid until this thread asks again.
    const char *(*last_fault)(void);

    // Kernel faults are also printed to standard error, unless this is set.
    void (*set_quiet)(bool quiet);

    void (*set_seed)(uint64_t seed);     // orders workgroups and waves; or $WAVETILE_SIM_SEED
    void (*set_checks)(unsigned checks); // WTSIM_CHECK_*; or $WAVETILE_SIM_CHECKS=0 for none

    // A wave that executes more than this is reported as unable to finish. 0 sets the default.
    void (*set_instruction_limit)(uint64_t instructions);

    // NULL removes each of these. The store callback sees every lane's store or atomic.
    void (*on_progress)(wtsim_progress_callback callback, void *user);
    void (*on_global_store)(wtsim_store_callback callback, void *user);

    // While a handler is set, hipModuleLaunchKernel calls it instead of running the kernel.
    // It may pass the launch to the functions below, and must not call HIP.
    void (*intercept_launches)(wtsim_launch_handler handler, void *user);

    void (*describe_launch)(const wtsim_launch *launch, wtsim_launch_info *info);

    // Runs only these workgroups (x + grid.x * (y + grid.y * z)), without checks or MFMA
    // arithmetic, and reports each of the kernel's instructions in address order.
    bool (*profile_launch)(const wtsim_launch *launch, const uint64_t *workgroups, size_t count,
                           wtsim_profile_callback callback, void *user);

    // Add a launch, or a memset on the current device, to a prediction of time.
    bool (*predict_launch)(const wtsim_launch *launch, wtsim_timing *timing);
    void (*predict_clear)(uint64_t bytes, wtsim_timing *timing);

    // 0 uses every core. With 1, a seed gives the same order each time. Or $WAVETILE_SIM_THREADS.
    void (*set_threads)(unsigned threads);

    // Reports what the waves of one CU do in the first round of predict_launch's prediction. A
    // long loop runs only its first 18 iterations, as it does there.
    bool (*trace_launch)(const wtsim_launch *launch, wtsim_span_callback callback, void *user);

    // Lets allocations together span more than a device's memory, as those of wide strides may.
    void (*set_overcommit)(bool allowed);
} wtsim_api;

typedef const wtsim_api *(*wtsim_get_api_function)(void);
const wtsim_api *wtsim_get_api(void);

#ifdef __cplusplus
}
#endif

#endif
