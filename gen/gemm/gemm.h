// The steps that plan a GEMM. Each fills in a part of the plan from the parts before.
#ifndef WT_GEN_GEMM_GEMM_H
#define WT_GEN_GEMM_GEMM_H

#include "gen/arithmetic.h"
#include "gen/generate.h"
#include "gen/swizzle.h"

// Workgroups beyond this many go on along y, since HIP counts an axis's threads in 32 bits.
enum { WT_GRID_WIDTH = 1 << 21 };

// A Stream-K worker takes at least this many k tiles, or its partial sums would cost more.
enum { WT_LEAST_SHARE = 4 };

bool wt_gemm_is_supported(const wt_spec *spec, wt_diagnostic *diagnostic);

wt_gemm wt_gemm_of(const wt_spec *spec);

// Why a tiling cannot be. They are checked in this order, so a later one is nearer to working.
typedef enum {
    WT_FITS,
    WT_BAD_STAGES,
    WT_BAD_WAVES,
    WT_BAD_K_PACK,
    WT_BAD_TILE_K,
    WT_BAD_TILE,
    WT_CANNOT_STREAM,
    WT_CANNOT_HALVE,
    WT_TOO_MUCH_LDS,
    WT_TOO_MANY_REGISTERS,
} wt_misfit;

// Derives counts and resources from the target, the GEMM and the tiling.
wt_misfit wt_gemm_shape(wt_plan *plan);

// The registers that each wave of the plan may have.
int wt_gemm_register_limit(const wt_plan *plan);

// Words a misfit that wt_gemm_shape found. Returns false.
bool wt_gemm_refuse(const wt_plan *plan, wt_misfit misfit, const wt_schedule *pinned,
                    wt_diagnostic *diagnostic);

// Lays out lanes and LDS. Only a chosen plan needs it.
void wt_gemm_lay_out(wt_plan *plan);

// Shows `visit` every plan worth trying that keeps to the pinned settings, not yet laid out.
typedef void (*wt_visitor)(const wt_plan *plan, void *context);
bool wt_gemm_candidates(const wt_spec *spec, const wt_target *target, const wt_schedule *pinned,
                        wt_visitor visit, void *context, wt_diagnostic *diagnostic);

static inline int wt_element_bytes(const wt_plan *plan) {
    return wt_type_bytes(plan->gemm.element);
}

static inline int wt_slice_k(const wt_tiling *tiling) {
    return tiling->instruction->k * tiling->k_pack;
}

static inline int wt_fragment_bytes(const wt_plan *plan) {
    return wt_operand_elements(plan->tiling.instruction, plan->target) * plan->tiling.k_pack *
           wt_element_bytes(plan);
}

// The waves that a side of the tile is dealt to. Streaming waves share k instead.
static inline int wt_waves_along(const wt_tiling *tiling, wt_side side) {
    return tiling->pipeline == WT_STREAMING ? 1 : tiling->waves[side];
}

// The contiguous bytes of an operand in LDS: a line, or one k of a panel.
static inline int wt_lds_row_bytes(const wt_plan *plan, const wt_operand *operand) {
    bool by_panel = operand->staging == WT_TRANSPOSED_READS;
    return (by_panel ? operand->panel_lines : plan->tiling.tile_k) * wt_element_bytes(plan);
}

// The blocks in one panel of an operand with transposed writes.
static inline int wt_panel_blocks(const wt_plan *plan, const wt_operand *operand) {
    return operand->panel_lines * plan->tiling.tile_k * wt_element_bytes(plan) /
           (WT_PIECE_BYTES * operand->loads_per_pass);
}

// The workgroups that finish one shared tile.
static inline int wt_finish_parts(const wt_plan *plan) {
    return wt_divide_up(plan->tiling.tile[WT_ROWS] * plan->tiling.tile[WT_COLUMNS],
                        plan->threads * plan->finish_vector);
}

#endif
