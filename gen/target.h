// The GPUs that wavetile generates for.
#ifndef WT_GEN_TARGET_H
#define WT_GEN_TARGET_H

#include <stddef.h>
#include <stdint.h>

#include "gen/diagnostic.h"

typedef enum { WT_GFX908, WT_GFX90A, WT_GFX942, WT_GFX950, WT_SM_90, WT_TARGET_COUNT } wt_target_id;

// AMD's rows come first. They are those that the simulator runs.
#define WT_AMD_TARGET_COUNT WT_SM_90

typedef enum { WT_AMD, WT_NVIDIA } wt_vendor;

typedef enum {
    WT_LDS_READ_4,
    WT_LDS_READ_8,
    WT_LDS_READ_16,
    WT_LDS_WRITE_4,
    WT_LDS_WRITE_8,
    WT_LDS_WRITE_16,
    WT_LDS_ACCESS_COUNT,
} wt_lds_access;

// LDS serves an instruction one group of lanes at a time, and only lanes of one group conflict.
typedef struct {
    int banks; // of 4 bytes
    int group_count;
    uint64_t groups[8]; // a bit per lane
} wt_lds_phases;

typedef enum { WT_NO_FP8, WT_OCP_FP8, WT_FNUZ_FP8 } wt_fp8_family;

typedef struct {
    wt_target_id id;
    wt_vendor vendor;
    const char *name;
    const char *product;
    int wave_size;
    int default_cus;
    int dies; // each has its own L2, and workgroups are dealt to them in turn
    int simds_per_cu, max_waves_per_simd, max_waves_per_workgroup;
    int registers;        // per lane of a SIMD, of all kinds
    int vector_registers; // the most of them that one wave can use outside the matrix unit
    int wave_registers;   // the most that one wave can have in all, or in each file if split
    bool split_registers; // accumulators have a file of their own
    int register_granule;
    int lds_bytes, lds_granule;
    const wt_lds_phases *lds[WT_LDS_ACCESS_COUNT];
    bool direct_to_lds;         // 16 bytes a lane, from memory to LDS without registers
    bool transposing_reads;     // of 8-bit and 16-bit elements in LDS
    bool flushes_16_bit_inputs; // the matrix unit reads f16 and bf16 subnormals as 0
    wt_fp8_family fp8;          // that it multiplies and converts
    int fp8_sum_fraction;       // bits that it keeps in a sum of 8-bit floats, if fewer than f32
    bool f32_as_f64;            // its matrix unit multiplies f32 exactly only as f64
    bool microscaling;          // its matrix unit takes e2m1, and e8m0 scales
    int closed_cycles;          // at the start of an MFMA, in which no vector instruction issues
    int transcendental_cycles;  // that an exponential keeps the vector unit
    double gigahertz;           // at its peak; the cost model counts these cycles
} wt_target;

extern const wt_target wt_targets[WT_TARGET_COUNT];

// The target of a product such as "mi300x", in any letter case, or NULL.
const wt_target *wt_target_of_product(const char *name, size_t length);

// Finds the processor of a target id such as "gfx942" or "gfx90a:sramecc+:xnack-".
const wt_target *wt_target_find(const char *id, wt_diagnostic *diagnostic);

// How many workgroups of this shape one CU holds at once. `registers` counts all kinds, or the
// larger file where they are split.
int wt_target_occupancy(const wt_target *target, int waves, int registers, int lds_bytes);

#endif
