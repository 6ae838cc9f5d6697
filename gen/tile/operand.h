// One operand's tile, as every family of kernels moves it: from memory, through LDS, to fragments.
// These take a plan for its target, its instruction and its threads.
#ifndef WT_GEN_TILE_OPERAND_H
#define WT_GEN_TILE_OPERAND_H

#include "gen/arithmetic.h"
#include "gen/generate.h"

enum { WT_CACHE_LINE_BYTES = 128, WT_REGISTER_BYTES = 4 };

// The least neighbouring columns that a lane's sums are dealt as.
enum { WT_LEAST_VECTOR = 4 };

// Chooses how it is staged and read, from its bits and whether it lies along k.
void wt_operand_choose_path(const wt_plan *plan, wt_operand *operand);

// Cuts its lines into panels and passes. `first_half` lines are to be whole passes, if they can be.
void wt_operand_cut(const wt_plan *plan, wt_operand *operand, int first_half);

// Lays out lanes and LDS. Only a chosen plan needs it.
void wt_operand_lay_out(const wt_plan *plan, wt_operand *operand);

// A wave's first read from LDS, before the swizzle.
wt_access wt_operand_read(const wt_plan *plan, const wt_operand *operand);

static inline int wt_slice_k(const wt_tiling *tiling) {
    return tiling->instruction->k * tiling->k_pack;
}

// The elements that a lane holds of one fragment.
static inline int wt_fragment_k(const wt_plan *plan) {
    return wt_operand_elements(plan->tiling.instruction, plan->target) * plan->tiling.k_pack;
}

// The lines of a run in which each lane's sums are `vector` neighbours.
static inline int wt_run_lines(const wt_plan *plan, int vector) {
    int edge = plan->tiling.instruction->m;
    return edge * wt_max(1, vector * plan->target->wave_size / (edge * edge));
}

// The contiguous bytes of an operand in LDS: a line, or one k of a panel.
static inline int wt_lds_row_bytes(const wt_operand *operand) {
    bool by_panel = operand->staging == WT_TRANSPOSED_READS;
    return (by_panel ? operand->panel_lines : operand->depth) * operand->bits / 8;
}

// The blocks in one panel of an operand with transposed writes.
static inline int wt_panel_blocks(const wt_operand *operand) {
    return operand->panel_lines * operand->depth * operand->bits /
           (8 * WT_PIECE_BYTES * operand->loads_per_pass);
}

#endif
