// The simulator, linked behind this, then passes for a GPU's HIP runtime.
#include "tools/sim/wavetile_sim.h"

const wtsim_api *wtsim_get_api(void) {
    return NULL;
}

// The linker drops a library that nothing refers to.
int hipGetDeviceCount(int *count);
__attribute__((used)) static int (*const keeps_the_simulator)(int *) = hipGetDeviceCount;
