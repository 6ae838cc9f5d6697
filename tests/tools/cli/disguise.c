// The simulator, linked behind this, then passes for a GPU's HIP runtime.
#include "tools/sim/wavetile_sim.h"

const wtsim_api *wtsim_get_api(void) {
    return NULL;
}
