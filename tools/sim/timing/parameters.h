// What the timing model knows of each product. docs/simulator.md gives the source of each value.
#ifndef WT_SIM_TIMING_PARAMETERS_H
#define WT_SIM_TIMING_PARAMETERS_H

#include "tools/codeobject/mfma.h"
#include "tools/sim/device.h"

typedef struct {
    uint32_t compute_units, xcds;
    double peak_ghz;
    double dense_ghz[CO_INPUT_COUNT]; // with every matrix core busy on this type; 0 for peak_ghz
    double l1_cycles, l2_cycles;      // latency of a hit
    double mall_ns, hbm_ns;           // latency beyond the L2's, on an idle chip
    double l2_bytes_per_cycle;        // of one XCD
    double fabric_tbs, hbm_tbs;       // all that the L2s can fetch, and all that HBM can give
    double mall_bytes;
    double launch_us;
    double median_error; // of predictions for it, as a fraction; 0 if there is no calibration
} timing_product;

typedef struct {
    timing_product gfx908, gfx90a, gfx942, gfx942_80, gfx950;
    double throttling_load;  // the share of cycles with MFMAs above which the clock falls
    double wide_mfma_power;  // that of 32x32 shapes over that of 16x16, for the same work
    double queueing;         // the growth of latency beyond the L2 on a saturated chip
    double shared_wait;      // the part of a miss's latency that those who share the line also wait
    double store_cost;       // of a byte in the L2, over that of a byte read
    double write_back_cost;  // the same in HBM
    double atomic_cost;      // the same in the fabric
    double dispatch_ns;      // between two workgroups in one place
    double fetch_ns_per_kib; // of code, at its first execution
    double clear_us;         // the fixed cost of a memset
} timing_parameters;

extern const timing_parameters timing_committed;

// A device with an unusual CU count is taken as a partition, with a share of the bandwidth.
timing_product timing_product_of(const timing_parameters *parameters, sim_device device);

#endif
