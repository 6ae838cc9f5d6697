#include "tools/sim/timing/parameters.h"

#include <sys/param.h>

// Values written here come from published measurements. The rest are fitted.
const timing_parameters timing_committed = {
    .gfx908 = {.compute_units = 120,
               .xcds = 1,
               .peak_ghz = 1.502,
               .l1_cycles = 136,
               .l2_cycles = 344,
               .hbm_ns = 239,
               .l2_bytes_per_cycle = 1800,
               .fabric_tbs = 1.18,
               .hbm_tbs = 1.18},
    .gfx90a = {.compute_units = 110,
               .xcds = 1,
               .peak_ghz = 1.7,
               .l1_cycles = 124,
               .l2_cycles = 302,
               .hbm_ns = 258,
               .l2_bytes_per_cycle = 2700,
               .fabric_tbs = 1.35,
               .hbm_tbs = 1.35},
    .gfx942 = {.compute_units = 304,
               .xcds = 8,
               .peak_ghz = 2.1,
               .dense_ghz = {[CO_INPUT_F16] = 1.08, [CO_INPUT_BF16] = 1.15, [CO_INPUT_FP8] = 1.11},
               .l1_cycles = 116,
               .l2_cycles = 288,
               .l2_bytes_per_cycle = 2048,
               .fabric_tbs = 5.8,
               .hbm_tbs = 3.96,
               .mall_bytes = 256 << 20},
    .gfx950 = {.compute_units = 256,
               .xcds = 8,
               .peak_ghz = 2.4,
               .l1_cycles = 116,
               .l2_cycles = 288,
               .l2_bytes_per_cycle = 2048,
               .hbm_tbs = 6.8,
               .mall_bytes = 256 << 20},
    .wide_mfma_power = 638.0 / 560,
#define FITTED(member, value) .member = (value),
#include "tools/sim/timing/fitted.def"
#undef FITTED
};

// The 80-CU part is no partition. It has the large one's latencies, and no power limit that shows.
static timing_product small_gfx942(const timing_parameters *parameters) {
    timing_product product = parameters->gfx942;
    const timing_product *own = &parameters->gfx942_80;
    product.compute_units = 80;
    product.xcds = 4;
    product.peak_ghz = own->peak_ghz;
    product.fabric_tbs = product.hbm_tbs = own->hbm_tbs;
    product.median_error = own->median_error;
    for (int input = 0; input < CO_INPUT_COUNT; input++)
        product.dense_ghz[input] = 0;
    return product;
}

timing_product timing_product_of(const timing_parameters *parameters, sim_device device) {
    const timing_product *products[CO_PROCESSOR_COUNT] = {&parameters->gfx908, &parameters->gfx90a,
                                                          &parameters->gfx942, &parameters->gfx950};
    co_processor processor = device.target.processor;
    if (processor == CO_GFX942 && device.compute_units == 80)
        return small_gfx942(parameters);
    timing_product product = *products[processor];
    if (processor < CO_GFX942)
        product.launch_us = parameters->gfx942.launch_us;
    if (processor == CO_GFX950) { // published rates, against that for bf16 on the same board
        product.dense_ghz[CO_INPUT_F16] = product.dense_ghz[CO_INPUT_BF16] * 1442 / 1534;
        product.dense_ghz[CO_INPUT_FP8] = product.dense_ghz[CO_INPUT_BF16] * 3232 / (2 * 1534);
        product.dense_ghz[CO_INPUT_I8] = product.dense_ghz[CO_INPUT_FP8];
    }
    if (device.compute_units == product.compute_units)
        return product;
    uint32_t xcds =
        MIN(howmany(device.compute_units * product.xcds, product.compute_units), product.xcds);
    double share = (double)xcds / product.xcds;
    product.fabric_tbs *= share;
    product.hbm_tbs *= share;
    product.mall_bytes *= share;
    product.compute_units = device.compute_units;
    product.xcds = xcds;
    product.median_error = 0;
    return product;
}
