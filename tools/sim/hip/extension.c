// The table of wavetile_sim.h.
#include <stdio.h>
#include <string.h>

#include "tools/sim/hip/state.h"
#include "tools/sim/profile.h"
#include "tools/sim/timing/predict.h"
#include "tools/sim/timing/timeline.h"

static bool set_devices(const char *list) {
    HIP_LOCK();
    co_error error = {"release all memory, modules, streams, events and graphs first"};
    if (hip.objects || sim_allocation_at(0) || !hip_set_devices(list, &error)) {
        hip_fail(hipErrorInvalidValue, "%s", error.text);
        return false;
    }
    hip_current_device = 0;
    return true;
}

static bool name_allocation(const void *pointer, const char *name) {
    HIP_LOCK();
    sim_allocation *allocation = sim_find_allocation((uintptr_t)pointer, 1);
    if (allocation)
        snprintf(allocation->name, sizeof allocation->name, "%s", name);
    else
        hip_fail(hipErrorInvalidValue, "no allocation holds %p", pointer);
    return allocation;
}

static const char *last_fault(void) {
    static _Thread_local sim_fault copy;
    HIP_LOCK();
    copy = hip.last_fault;
    return copy.text;
}

static void set_quiet(bool quiet) {
    HIP_LOCK();
    hip.is_quiet = quiet;
}

static void set_overcommit(bool allowed) {
    HIP_LOCK();
    hip.overcommits = allowed;
}

static void set_seed(uint64_t seed) {
    HIP_LOCK();
    hip.options.seed = seed;
}

static void set_checks(unsigned checks) {
    HIP_LOCK();
    hip.options.checks = checks & WTSIM_CHECK_ALL;
}

static void set_instruction_limit(uint64_t instructions) {
    HIP_LOCK();
    hip.options.instruction_limit = instructions;
}

static void set_threads(unsigned threads) {
    HIP_LOCK();
    hip.options.threads = threads;
}

static void on_progress(wtsim_progress_callback callback, void *user) {
    HIP_LOCK();
    hip.options.on_progress = callback;
    hip.options.progress_user = user;
}

static void on_global_store(wtsim_store_callback callback, void *user) {
    HIP_LOCK();
    hip.options.on_store = callback;
    hip.options.store_user = user;
}

static void intercept_launches(wtsim_launch_handler handler, void *user) {
    HIP_LOCK();
    hip.launch_handler = handler;
    hip.launch_user = user;
}

static void predict_clear(uint64_t bytes, wtsim_timing *timing) {
    HIP_LOCK();
    if (hip_current_device < hip.device_count)
        timing_add_clear(&timing_committed, hip.devices[hip_current_device].device, bytes, timing);
}

// The functions that take a launch are called from its handler, which holds the lock.

static void describe_launch(const wtsim_launch *launch, wtsim_launch_info *info) {
    *info = (wtsim_launch_info){.kernel = launch->kernel->name,
                                .target = co_processor_name(launch->device.target.processor),
                                .lds_bytes = launch->lds_bytes,
                                .compute_units = launch->device.compute_units};
    memcpy(info->grid, launch->dimensions.grid, sizeof info->grid);
    memcpy(info->block, launch->dimensions.block, sizeof info->block);
}

static bool profile_launch(const wtsim_launch *launch, const uint64_t *workgroups, size_t count,
                           wtsim_profile_callback callback, void *user) {
    sim_fault fault;
    if (sim_profile(launch, workgroups, count, callback, user, &fault))
        return true;
    hip.last_fault = fault;
    return false;
}

static bool predict_launch(const wtsim_launch *launch, wtsim_timing *timing) {
    return timing_add_launch(launch, timing, &hip.last_fault);
}

static bool trace_launch(const wtsim_launch *launch, wtsim_span_callback callback, void *user) {
    return timing_trace_launch(launch, callback, user, &hip.last_fault);
}

__attribute__((visibility("default"))) const wtsim_api *wtsim_get_api(void) {
    static const wtsim_api api = {
        .size = sizeof api,
        .set_devices = set_devices,
        .name_allocation = name_allocation,
        .last_fault = last_fault,
        .set_quiet = set_quiet,
        .set_seed = set_seed,
        .set_checks = set_checks,
        .set_instruction_limit = set_instruction_limit,
        .on_progress = on_progress,
        .on_global_store = on_global_store,
        .intercept_launches = intercept_launches,
        .describe_launch = describe_launch,
        .profile_launch = profile_launch,
        .predict_launch = predict_launch,
        .predict_clear = predict_clear,
        .set_threads = set_threads,
        .trace_launch = trace_launch,
        .set_overcommit = set_overcommit,
    };
    return &api;
}
