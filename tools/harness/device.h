// A GPU or the simulator, with a context that launches on it.
#ifndef WT_TOOLS_HARNESS_DEVICE_H
#define WT_TOOLS_HARNESS_DEVICE_H

#include "runtime/internal.h"
#include "tools/sim/wavetile_sim.h"

typedef enum {
    HARNESS_SIMULATOR,
    HARNESS_GPU,
    HARNESS_GPU_OR_SIMULATOR, // the first GPU that is `arch`, if there is one
} harness_device_kind;

// All zero asks for a simulated gfx942.
typedef struct {
    harness_device_kind kind;
    int index;          // of a HARNESS_GPU
    const char *arch;   // a target id; NULL takes the GPU's, or else gfx942
    int cus;            // 0 takes the GPU's, or else the target's default
    wt_options options; // for the context; its size need not be set
} harness_device_request;

typedef struct {
    wt_context *context;
    const wt_hip *hip;
    const wtsim_api *sim; // NULL on a GPU
    int index;            // it is the current device
    wt_device info;
    const wt_target *target;
    int cus; // that kernels are planned for and may use
} harness_device;

// A process holds one simulated device at a time. After a failure there is nothing to close.
wt_status harness_device_open(const harness_device_request *request, harness_device *device,
                              wt_error *error);

// Free its problems and kernels first.
void harness_device_close(harness_device *device);

// Waits for what was launched. A fault is WT_DEVICE_FAILED, with the simulator's report if any.
wt_status harness_device_wait(const harness_device *device, wt_error *error);

// Tries $WAVETILE_SIM_LIBRARY, then near this program, then where ROCm's libraries would be.
wt_status harness_find_simulator(char path[WT_PATH_BYTES], wt_error *error);

#endif
