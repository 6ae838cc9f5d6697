#include "gen/target.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "gen/arithmetic.h"

#define LANES(first, last) ((~0ULL >> (63 - (last))) & (~0ULL << (first)))
#define BOTH_HALVES(lanes) (lanes), (lanes) << 32

static const wt_lds_phases runs_of_32 = {32, 2, {BOTH_HALVES(LANES(0, 31))}};
static const wt_lds_phases runs_of_16 = {
    32, 4, {BOTH_HALVES(LANES(0, 15)), BOTH_HALVES(LANES(16, 31))}};
static const wt_lds_phases runs_of_8 = {32,
                                        8,
                                        {BOTH_HALVES(LANES(0, 7)), BOTH_HALVES(LANES(8, 15)),
                                         BOTH_HALVES(LANES(16, 23)), BOTH_HALVES(LANES(24, 31))}};
static const wt_lds_phases paired_quads = {
    32,
    8,
    {BOTH_HALVES(LANES(0, 3) | LANES(20, 23)), BOTH_HALVES(LANES(4, 7) | LANES(16, 19)),
     BOTH_HALVES(LANES(8, 11) | LANES(28, 31)), BOTH_HALVES(LANES(12, 15) | LANES(24, 27))}};
static const wt_lds_phases wide_whole_wave = {64, 1, {LANES(0, 63)}};
static const wt_lds_phases wide_runs_of_32 = {64, 2, {BOTH_HALVES(LANES(0, 31))}};
static const wt_lds_phases wide_quads = {
    64,
    4,
    {BOTH_HALVES(LANES(0, 3) | LANES(12, 15) | LANES(20, 27)),
     BOTH_HALVES(LANES(4, 11) | LANES(16, 19) | LANES(28, 31))}};

// Hopper serves neighbouring threads together, and numbers them otherwise as lanes. Only lanes
// read.
static const wt_lds_phases warp = {32, 1, {LANES(0, 31)}};
static const wt_lds_phases half_warps = {32, 2, {LANES(0, 15), LANES(16, 31)}};
static const wt_lds_phases quarter_warps = {32, 4, {0xff, 0xff00, 0xff0000, 0xff000000}};
static const wt_lds_phases fours_of_lines = {32, 2, {0x0f0f0f0f, 0xf0f0f0f0}};
static const wt_lds_phases pairs_of_lines = {
    32, 4, {0x03030303, 0x0c0c0c0c, 0x30303030, 0xc0c0c0c0}};

#define CDNA                                                                                       \
    .wave_size = 64, .simds_per_cu = 4, .max_waves_per_workgroup = 16, .registers = 512,           \
    .vector_registers = 256
#define LDS_WRITES                                                                                 \
    [WT_LDS_WRITE_4] = &runs_of_32, [WT_LDS_WRITE_8] = &runs_of_16, [WT_LDS_WRITE_16] = &runs_of_8
// These groups were measured on gfx942. Nobody has published those of the older chips.
#define LDS_OF_32_BANKS                                                                            \
    .lds_bytes = 64 << 10, .lds_granule = 512,                                                     \
    .lds = {[WT_LDS_READ_4] = &runs_of_32,                                                         \
            [WT_LDS_READ_8] = &runs_of_16,                                                         \
            [WT_LDS_READ_16] = &paired_quads,                                                      \
            LDS_WRITES}

const wt_target wt_targets[WT_TARGET_COUNT] = {
    [WT_GFX908] = {.id = WT_GFX908,
                   .name = "gfx908",
                   .product = "MI100",
                   CDNA,
                   .default_cus = 120,
                   .dies = 1,
                   .max_waves_per_simd = 10,
                   .wave_registers = 256,
                   .split_registers = true,
                   .register_granule = 4,
                   LDS_OF_32_BANKS,
                   .closed_cycles = 8,
                   .transcendental_cycles = 16,
                   .gigahertz = 1.502},
    [WT_GFX90A] = {.id = WT_GFX90A,
                   .name = "gfx90a",
                   .product = "MI210, MI250, MI250X",
                   CDNA,
                   .default_cus = 110,
                   .dies = 1,
                   .max_waves_per_simd = 8,
                   .wave_registers = 512,
                   .register_granule = 8,
                   LDS_OF_32_BANKS,
                   .flushes_16_bit_inputs = true,
                   .closed_cycles = 4,
                   .transcendental_cycles = 16,
                   .gigahertz = 1.7},
    [WT_GFX942] = {.id = WT_GFX942,
                   .name = "gfx942",
                   .product = "MI300A, MI300X, MI325X",
                   CDNA,
                   .default_cus = 304,
                   .dies = 8,
                   .max_waves_per_simd = 8,
                   .wave_registers = 512,
                   .register_granule = 8,
                   LDS_OF_32_BANKS,
                   .fp8 = WT_FNUZ_FP8,
                   .closed_cycles = 4,
                   .transcendental_cycles = 16,
                   .gigahertz = 2.1},
    [WT_GFX950] = {.id = WT_GFX950,
                   .name = "gfx950",
                   .product = "MI350X, MI355X",
                   CDNA,
                   .default_cus = 256,
                   .dies = 8,
                   .max_waves_per_simd = 8,
                   .wave_registers = 512,
                   .register_granule = 8,
                   .lds_bytes = 160 << 10,
                   .lds_granule = 1280,
                   .lds = {[WT_LDS_READ_4] = &wide_whole_wave,
                           [WT_LDS_READ_8] = &wide_runs_of_32,
                           [WT_LDS_READ_16] = &wide_quads,
                           LDS_WRITES},
                   .direct_to_lds = true,
                   .transposing_reads = true,
                   .fp8 = WT_OCP_FP8,
                   .microscaling = true,
                   .closed_cycles = 8,
                   .transcendental_cycles = 8,
                   .gigahertz = 2.4},
    [WT_SM_90] = {.id = WT_SM_90,
                  .vendor = WT_NVIDIA,
                  .name = "sm_90",
                  .product = "H100, H200",
                  .wave_size = 32,
                  .default_cus = 132,
                  .dies = 1,
                  .simds_per_cu = 4,
                  .max_waves_per_simd = 16,
                  .max_waves_per_workgroup = 32,
                  .registers = 512,
                  .vector_registers = 255,
                  .wave_registers = 255,
                  .register_granule = 8,
                  .lds_bytes = 227 << 10,
                  .lds_granule = 128,
                  .lds = {[WT_LDS_READ_4] = &warp,
                          [WT_LDS_READ_8] = &fours_of_lines,
                          [WT_LDS_READ_16] = &pairs_of_lines,
                          [WT_LDS_WRITE_4] = &warp,
                          [WT_LDS_WRITE_8] = &half_warps,
                          [WT_LDS_WRITE_16] = &quarter_warps},
                  .fp8 = WT_OCP_FP8,
                  .fp8_sum_fraction = 13,
                  .f32_as_f64 = true,
                  .gigahertz = 1.98},
};

const wt_target *wt_target_of_product(const char *name, size_t length) {
    for (const wt_target *target = wt_targets; target < wt_targets + WT_TARGET_COUNT; target++)
        for (const char *product = target->product; *product; product += strspn(product, ", ")) {
            size_t own = strcspn(product, ",");
            // The letter that ends a name, as in MI300X, may be left out.
            bool is_whole = length == own || (length == own - 1 && product[length] > '9');
            if (is_whole && strncasecmp(name, product, length) == 0)
                return target;
            product += own;
        }
    return NULL;
}

const wt_target *wt_target_find(const char *id, wt_diagnostic *diagnostic) {
    size_t length = strcspn(id, ":");
    if (strcasecmp(id, "sm_90a") == 0) // as NVIDIA's compilers call it
        return &wt_targets[WT_SM_90];
    char known[16 * WT_TARGET_COUNT] = "";
    for (const wt_target *target = wt_targets; target < wt_targets + WT_TARGET_COUNT; target++) {
        if (strlen(target->name) == length && strncasecmp(id, target->name, length) == 0)
            return target;
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "", target->name);
    }
    const wt_target *meant = wt_target_of_product(id, length);
    if (meant)
        wt_refuse(diagnostic, WT_NOWHERE, "'%.64s' names a product, whose target is %s; write that",
                  id, meant->name);
    else
        wt_refuse(diagnostic, WT_NOWHERE, "wavetile has no target '%.64s'; the targets are %s", id,
                  known);
    return NULL;
}

int wt_target_occupancy(const wt_target *target, int waves, int registers, int lds_bytes) {
    int file = target->split_registers ? target->registers / 2 : target->registers;
    int taken = wt_round_up(wt_max(registers, 1), target->register_granule);
    int waves_per_simd = wt_min(target->max_waves_per_simd, file / taken);
    int by_registers = waves_per_simd * target->simds_per_cu / waves;
    if (lds_bytes == 0)
        return by_registers;
    return wt_min(by_registers, target->lds_bytes / wt_round_up(lds_bytes, target->lds_granule));
}
