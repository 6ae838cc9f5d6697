// Plans a GEMM for sm_90: on wgmma where that can take the operands as they are stored, and
// otherwise with the pipelines that every target has.
#ifndef WT_GEN_HOPPER_HOPPER_H
#define WT_GEN_HOPPER_HOPPER_H

#include "gen/gemm/cost.h"
#include "gen/gemm/gemm.h"

enum {
    WT_WARPGROUP_WAVES = 4,
    WT_WARPGROUP_ROWS = 64,
    WT_PRODUCERS = 128,      // threads, beyond the plan's own
    WT_SWIZZLED_BYTES = 128, // a row of an operand that wgmma reads from LDS
    WT_RING_ALIGNMENT = 1024,
    WT_MOST_WGMMA_STAGES = 16,
    WT_SIGNALS_BYTES = 16 * WT_MOST_WGMMA_STAGES, // that lie before the ring
};

// The row whose sums lie in lanes as those of wgmma do.
const wt_instruction *wt_wgmma_instruction(const wt_target *target, wt_type element);

// What keeps wgmma from these operands, or NULL. A narrow one must have been made the rows.
const char *wt_wgmma_obstacle(const wt_gemm *gemm);

// Derives a wgmma plan from its tiling.
bool wt_wgmma_shape(wt_plan *plan, const wt_schedule *pinned, wt_diagnostic *diagnostic);

// Sets the plan's stages, unless they are pinned, and its LDS. The ring has that from `start` on.
bool wt_place_ring(wt_plan *plan, int start, int least_stages, const wt_schedule *pinned,
                   wt_diagnostic *diagnostic);

// The members of wt_hopper_family.
bool wt_hopper_candidates(const wt_spec *spec, const wt_target *target, const wt_schedule *pinned,
                          wt_visitor visit, void *context, wt_diagnostic *diagnostic);
double wt_hopper_cost(const wt_plan *plan, const int64_t sizes[WT_INDEX_COUNT], int cus);

// For what has the costs of every target: the other pipelines, and attention.
wt_cost_model wt_hopper_model(void);

// Fills in the plan's pace.
void wt_hopper_pace(wt_plan *plan);

// For each lane of a shaped plan.
typedef struct {
    int producer, consumer;
} wt_register_split;

wt_register_split wt_split_registers(const wt_plan *plan);

// A tile's k is a power of two from wt_slab_k up to this.
int wt_deepest_tile_k(const wt_gemm *gemm);

// How many vectors the epilogue's loads run ahead of its stores.
int wt_vectors_ahead(const wt_plan *plan);

// Whether the rows are narrow, and go through registers.
static inline bool wt_wgmma_widens(const wt_gemm *gemm) {
    return gemm->formats[WT_ROWS].widened;
}

// The part of a buffer that comes before its scales.
static inline int wt_loaded_bytes(const wt_plan *plan) {
    int bytes = 0;
    for (int i = 0; i < plan->operand_count; i++)
        bytes += plan->operands[i].lds_bytes;
    return bytes;
}

// The k of a row in LDS.
static inline int wt_slab_k(const wt_gemm *gemm) {
    return WT_SWIZZLED_BYTES / wt_type_bytes(gemm->element);
}

// Whether each k tile is summed apart.
static inline bool wt_wgmma_folds(const wt_gemm *gemm) {
    return gemm->folds || wt_is_fp8(gemm->element);
}

// The lines of a side, of both operands if it has two.
static inline int wt_side_lines(const wt_plan *plan, wt_side side) {
    return plan->tiling.tile[side] * (1 + wt_is_paired(&plan->gemm, side));
}

// Whether narrow rows meet so few columns that mma.sync multiplies them sooner.
static inline bool wt_has_few_columns(const wt_plan *plan) {
    enum { FEW = 32 };
    return wt_wgmma_widens(&plan->gemm) && plan->tiling.tile[WT_COLUMNS] == FEW;
}

// The lines that the copy engine loads at once. The thinnest tiles are often mostly outside.
static inline int wt_box_lines(const wt_plan *plan, const wt_operand *operand) {
    enum { THIN_BOX_LINES = 16 };
    bool is_thin = operand->side == WT_COLUMNS
                       ? wt_has_few_columns(plan)
                       : !wt_wgmma_widens(&plan->gemm) && operand->lines == WT_WARPGROUP_ROWS;
    return !operand->along_k ? operand->panel_lines : is_thin ? THIN_BOX_LINES : operand->lines;
}

#endif
