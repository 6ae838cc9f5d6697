// The planner's cost model. It only has to rank plans, and to be quick enough for every launch.
// tools/bench/fit_planner.c fits its parameters to the times that `wavetile tune` reports.
#ifndef WT_GEN_GEMM_COST_H
#define WT_GEN_GEMM_COST_H

#include "gen/plan.h"

// Times are in cycles of the peak clock, and rates in bytes per cycle. Pairs are for staging
// through registers, then for direct loads. The last number is where a fit starts.
#define WT_COST_PARAMETERS(X)                                                                      \
    X(launch, 6000)                                                                                \
    X(start, 1500)        /* of a workgroup, until its first loads leave */                        \
    X(finish, 7000)       /* a second launch */                                                    \
    X(finish_slots, 100)  /* for each partial sum that one of its threads adds */                  \
    X(finish_groups, 100) /* for each of its workgroups on a CU */                                 \
    X(near_latency, 500)  /* of a load that many workgroups share */                               \
    X(far_latency, 900)   /* more for one that comes from memory */                                \
    X(coldness, 3)        /* loads that wait for each one that does */                             \
    X(memory_rate, 2400)  /* of the whole chip, as are the next three */                           \
    X(fabric_rate, 3000)  /* into the L2s */                                                       \
    X(l2_rate, 11000)     /* out of them */                                                        \
    X(store_rate, 4000)                                                                            \
    X(epilogue_step, 4)  /* for each instruction of a wave */                                      \
    X(store_steps, 4)    /* instructions for each stored element */                                \
    X(exposed_ends, 0.5) /* the part of its start that a workgroup's neighbours do not hide */     \
    X(cu_friction, 0.15) /* how much two limits on a CU add up */                                  \
    X(latency_friction, 0.15)                                                                      \
    X(chip_friction, 0.15)                                                                         \
    X(lds_write_0, 10) /* for each KiB */                                                          \
    X(lds_write_1, 8)                                                                              \
    X(turn_0, 80) /* ping-pong: a wave's time between two products */                              \
    X(turn_1, 80)                                                                                  \
    X(turn_read, 16)   /* more for each 16 bytes that a lane reads */                              \
    X(turn_load_0, 40) /* and for each that it loads */                                            \
    X(turn_load_1, 20)                                                                             \
    X(stall_0, 200) /* interleave: what a wave loses in each k tile */                             \
    X(stall_1, 120)                                                                                \
    X(stall_lds_0, 0.5) /* more for each cycle of LDS */                                           \
    X(stall_lds_1, 0.2)                                                                            \
    X(stall_load, 28) /* streaming: for each 16 bytes that a lane loads */                         \
    X(reduction, 60)  /* and at the end, for each wave and fragment */                             \
    X(flight_0, 0.8)  /* interleave: the part of its tiles ahead that are under way */             \
    X(flight_1, 0.7)                                                                               \
    X(extra_trips, 0.7) /* the part that counts, of each trip that a tile needs past its first */  \
    X(flight_ping_pong, 0.9)                                                                       \
    X(flight_streaming, 0.9)                                                                       \
    X(flight_bytes, 32768) /* the most that a CU can have under way */                             \
    X(wide_mfma, 1.1)      /* the power of a 32x32 instruction, against 16x16 */                   \
    X(power_busy, 1)       /* at the power limit, the time for a cycle of MFMA */                  \
    X(power_idle, 0.6)     /* and for any cycle */

typedef struct {
#define X(name, start) double name;
    WT_COST_PARAMETERS(X)
#undef X
} wt_cost_model;

extern const wt_cost_model wt_cost_models[WT_TARGET_COUNT];

// Fills in the plan's pace, which is all that does not depend on the sizes.
void wt_gemm_pace(wt_plan *plan, const wt_cost_model *model);

double wt_gemm_cost(const wt_plan *plan, const wt_cost_model *model,
                    const int64_t sizes[WT_INDEX_COUNT], int cus);

#endif
