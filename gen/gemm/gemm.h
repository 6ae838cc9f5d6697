// The steps that plan a GEMM. Each fills in a part of the plan from the parts before.
#ifndef WT_GEN_GEMM_GEMM_H
#define WT_GEN_GEMM_GEMM_H

#include "gen/family.h"
#include "gen/tile/operand.h"

// A Stream-K worker takes at least this many k tiles, or its partial sums would cost more.
enum { WT_LEAST_SHARE = 4 };

bool wt_gemm_of(const wt_spec *spec, const wt_target *target, wt_gemm *gemm,
                wt_diagnostic *diagnostic);

// Chooses the formats and the instruction's type, once the sources are known.
bool wt_gemm_choose_formats(const wt_spec *spec, const wt_target *target, wt_gemm *gemm,
                            wt_diagnostic *diagnostic);

// Why a tiling cannot be. They are checked in this order, so a later one is nearer to working.
typedef enum {
    WT_FITS,
    WT_BAD_STAGES,
    WT_BAD_WAVES,
    WT_BAD_K_PACK,
    WT_SPANS_GROUPS,
    WT_BAD_TILE_K,
    WT_BAD_TILE,
    WT_CANNOT_STREAM,
    WT_CANNOT_REALIGN,
    WT_CANNOT_HALVE,
    WT_TOO_MUCH_LDS,
    WT_TOO_MANY_REGISTERS,
} wt_misfit;

// The most that a lane holds of one fragment, as the matrix unit takes it.
enum { WT_MAX_FRAGMENT_BYTES = 64 };

// The least and the most k_pack that the plan's instruction and pipeline allow.
int wt_least_k_pack(const wt_plan *plan);
int wt_most_k_pack(const wt_plan *plan);

// The most k_pack with which nothing that shares a scale spans two of its groups. It may be 0.
int wt_k_pack_within_groups(const wt_plan *plan);

// Derives counts and resources from the target, the GEMM and the tiling. A plan that only has too
// many registers is whole.
wt_misfit wt_gemm_shape(wt_plan *plan);

// Parts of that which hold for any pipeline.
void wt_gemm_shape_epilogue(wt_plan *plan);
int wt_gemm_band(const wt_plan *plan);
int wt_cut_vector_bytes(const wt_plan *plan); // in LDS

// Estimates the plan's registers, once it has its counts. Returns whether they fit.
bool wt_gemm_count_registers(wt_plan *plan);

// The registers that hold a lane's sums.
int wt_sum_registers(const wt_plan *plan);

// Words a misfit that wt_gemm_shape found. Returns false.
bool wt_gemm_refuse(const wt_plan *plan, wt_misfit misfit, const wt_schedule *pinned,
                    wt_diagnostic *diagnostic);

// The members of wt_gemm_family.
bool wt_gemm_candidates(const wt_spec *spec, const wt_target *target, const wt_schedule *pinned,
                        wt_visitor visit, void *context, wt_diagnostic *diagnostic);
double wt_gemm_fitted_cost(const wt_plan *plan, const int64_t sizes[WT_INDEX_COUNT], int cus);
void wt_gemm_launches(wt_launches *b);

static inline const wt_dot_operand *wt_dot_operand_of(const wt_spec *spec, const wt_gemm *gemm,
                                                      const wt_source *source) {
    return &spec->dots[source->dot].operands[gemm->index[source->side] == WT_N];
}

static inline int wt_dots(const wt_gemm *gemm) {
    return gemm->operand_count - 1;
}

// Whether this side has an operand for each dot.
static inline bool wt_is_paired(const wt_gemm *gemm, wt_side side) {
    return gemm->operand_count > WT_SIDES && gemm->sources[WT_SIDES].side == side;
}

// Of one line of a side, for each k.
static inline double wt_stored_bytes(const wt_gemm *gemm, wt_side side) {
    return wt_types[gemm->formats[side].stored].bits / 8.0 * (1 + wt_is_paired(gemm, side));
}

// Of an element in memory.
static inline int wt_narrowest_bits(const wt_gemm *gemm) {
    int bits = wt_min(wt_types[gemm->formats[WT_ROWS].stored].bits,
                      wt_types[gemm->formats[WT_COLUMNS].stored].bits);
    return wt_is_power_of_two(bits) ? bits : 8;
}

static inline bool wt_any_blocked(const wt_gemm *gemm) {
    bool any = false;
    for (int i = 0; i < gemm->operand_count; i++)
        any |= gemm->sources[i].is_blocked;
    return any;
}

static inline bool wt_any_batch_last(const wt_gemm *gemm) {
    bool any = false;
    for (int i = 0; i < gemm->operand_count; i++)
        any |= gemm->sources[i].batch_last;
    return any;
}

static inline bool wt_all_along_k(const wt_gemm *gemm) {
    bool all = true;
    for (int i = 0; i < gemm->operand_count; i++)
        all &= gemm->sources[i].along_k;
    return all;
}

static inline bool wt_is_fp8(wt_type type) {
    return wt_types[type].largest > 0;
}

static inline bool wt_is_native_fp8(wt_type type, const wt_target *target) {
    return wt_is_fp8(type) && target->fp8 == (wt_types[type].fnuz ? WT_FNUZ_FP8 : WT_OCP_FP8);
}

static inline bool wt_is_recoded(const wt_format *format) {
    return format->stored != format->staged || format->stored == WT_NF4;
}

// A recoded element has a byte to itself.
static inline int wt_staged_bits(const wt_format *format) {
    return wt_is_recoded(format) ? 8 : wt_types[format->staged].bits;
}

static inline bool wt_has_scales(const wt_gemm *gemm) {
    return gemm->formats[WT_ROWS].scaling || gemm->formats[WT_COLUMNS].scaling;
}

static inline bool wt_is_microscaled(const wt_gemm *gemm) {
    return gemm->formats[WT_ROWS].scaling == WT_MICROSCALED ||
           gemm->formats[WT_COLUMNS].scaling == WT_MICROSCALED;
}

// Whether slices are summed with the product of both sides' zero points, and so with their depth.
static inline bool wt_counts_depth(const wt_gemm *gemm) {
    const wt_format *x = &gemm->formats[WT_ROWS], *y = &gemm->formats[WT_COLUMNS];
    return (x->has_zero || x->has_offset) && (y->has_zero || y->has_offset);
}

// That an instruction holds the matrix unit for. Two 4-bit operands halve it.
static inline int wt_mfma_cycles(const wt_plan *plan) {
    bool nibbles = plan->operands[WT_ROWS].bits + plan->operands[WT_COLUMNS].bits == 8;
    return plan->tiling.instruction->cycles[plan->target->id] / (nibbles ? 2 : 1);
}

// The waves that a side of the tile is dealt to. Streaming waves share k instead.
static inline int wt_waves_along(const wt_tiling *tiling, wt_side side) {
    return tiling->pipeline == WT_STREAMING ? 1 : tiling->waves[side];
}

// The waves that hand in partial results along a side. Streaming waves count as lying down the
// rows, though only the first has any.
static inline int wt_reducing_waves(const wt_plan *plan, wt_side side) {
    bool stacked = plan->tiling.pipeline == WT_STREAMING && side == WT_ROWS;
    return stacked ? plan->waves : wt_waves_along(&plan->tiling, side);
}

// How a side's scales are kept: an entry for so many lines and so many k.
typedef struct {
    int lines, k;
    int entry_bytes;
    int passes;         // of all threads over a chunk, in each of which one loads a line of a tile
    int line_registers; // that this takes
    int per_fragment;   // entries that a lane needs
} wt_scale_table;

wt_scale_table wt_scale_table_of(const wt_plan *plan, wt_side side);

// The workgroups that finish one shared tile.
static inline int wt_finish_parts(const wt_plan *plan) {
    if (plan->gemm.tiled_reductions > 0)
        return 1;
    return wt_divide_up(plan->tiling.tile[WT_ROWS] * plan->tiling.tile[WT_COLUMNS],
                        plan->threads * plan->finish_vector);
}

#endif
