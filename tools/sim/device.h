// The chips that can be simulated, and how many workgroups fit on them.
#ifndef WT_SIM_DEVICE_H
#define WT_SIM_DEVICE_H

#include "tools/codeobject/codeobject.h"

typedef struct {
    const char *product;
    uint32_t compute_units, xcds, clock_khz;
    uint32_t lds_bytes, lds_granule; // per CU, and the unit in which a workgroup gets it
    uint32_t vgprs_per_lane, max_waves_per_simd;
    uint32_t l2_bytes; // per XCD
    uint64_t memory_bytes;
} sim_chip;

const sim_chip *sim_chip_of(co_processor processor);

typedef struct {
    co_target target;
    uint32_t compute_units;
} sim_device;

// Takes a target id with an optional CU count, as in "gfx942@80".
bool sim_device_parse(const char *text, sim_device *device, co_error *error);

// 0 if not even one fits. `lds_bytes` counts static and dynamic LDS.
uint32_t sim_workgroups_per_cu(co_processor processor, const co_kernel *kernel, uint32_t waves,
                               uint32_t lds_bytes);

#endif
