#include "tools/sim/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { SIMDS_PER_CU = 4, MAX_COMPUTE_UNITS = 1024 };

static const sim_chip chips[CO_PROCESSOR_COUNT] = {
    [CO_GFX908] = {.product = "MI100",
                   .compute_units = 120,
                   .xcds = 1,
                   .clock_khz = 1502000,
                   .lds_bytes = 64 << 10,
                   .lds_granule = 512,
                   .vgprs_per_lane = 256,
                   .max_waves_per_simd = 10,
                   .l2_bytes = 8 << 20,
                   .memory_bytes = 32ULL << 30},
    [CO_GFX90A] = {.product = "MI250X",
                   .compute_units = 110,
                   .xcds = 1,
                   .clock_khz = 1700000,
                   .lds_bytes = 64 << 10,
                   .lds_granule = 512,
                   .vgprs_per_lane = 512,
                   .max_waves_per_simd = 8,
                   .l2_bytes = 8 << 20,
                   .memory_bytes = 64ULL << 30},
    [CO_GFX942] = {.product = "MI300X",
                   .compute_units = 304,
                   .xcds = 8,
                   .clock_khz = 2100000,
                   .lds_bytes = 64 << 10,
                   .lds_granule = 512,
                   .vgprs_per_lane = 512,
                   .max_waves_per_simd = 8,
                   .l2_bytes = 4 << 20,
                   .memory_bytes = 192ULL << 30},
    [CO_GFX950] = {.product = "MI355X",
                   .compute_units = 256,
                   .xcds = 8,
                   .clock_khz = 2400000,
                   .lds_bytes = 160 << 10,
                   .lds_granule = 1280,
                   .vgprs_per_lane = 512,
                   .max_waves_per_simd = 8,
                   .l2_bytes = 4 << 20,
                   .memory_bytes = 288ULL << 30},
};

const sim_chip *sim_chip_of(co_processor processor) {
    return &chips[processor];
}

bool sim_device_parse(const char *text, sim_device *device, co_error *error) {
    char id[64];
    size_t length = strcspn(text, "@");
    snprintf(id, sizeof id, "%.*s", (int)length, text);
    if (!co_target_parse(id, &device->target, error))
        return false;
    // A real device has each feature on or off. These are the settings that they ship with.
    if (device->target.sramecc == CO_FEATURE_ANY)
        device->target.sramecc = CO_FEATURE_ON;
    if (device->target.xnack == CO_FEATURE_ANY)
        device->target.xnack = CO_FEATURE_OFF;
    device->compute_units = chips[device->target.processor].compute_units;
    if (!text[length])
        return true;
    char *end = NULL;
    long count = strtol(text + length + 1, &end, 10);
    if (*end || count < 1 || count > MAX_COMPUTE_UNITS)
        return co_fail(error, "bad CU count in \"%s\"; give 1 to %d, as in gfx942@80", text,
                       MAX_COMPUTE_UNITS);
    device->compute_units = (uint32_t)count;
    return true;
}

uint32_t sim_workgroups_per_cu(co_processor processor, const co_kernel *kernel, uint32_t waves,
                               uint32_t lds_bytes) {
    const sim_chip *chip = &chips[processor];
    uint32_t per_simd =
        MIN(chip->max_waves_per_simd, chip->vgprs_per_lane / kernel->allocated_vgprs);
    uint32_t count = per_simd * SIMDS_PER_CU / waves;
    if (lds_bytes)
        count = MIN(count, chip->lds_bytes / roundup((uint64_t)lds_bytes, chip->lds_granule));
    return count;
}
