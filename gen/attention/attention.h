// Plans attention. Scores are made transposed, as k times q, so that a lane holds keys of one
// query. They then already are an operand of the second product, whose other operand is v.
#ifndef WT_GEN_ATTENTION_ATTENTION_H
#define WT_GEN_ATTENTION_ATTENTION_H

#include "gen/family.h"
#include "gen/gemm/cost.h"
#include "gen/tile/operand.h"

// The plan's operands.
enum { WT_KEYS, WT_VALUES };

// A partial result has a row's values, and this many more numbers.
enum { WT_PARTIAL_EXTRAS = 4 };

// A part of the keys is at least this many tiles, or merging it would cost more.
enum { WT_LEAST_PART_TILES = 4 };

wt_attention_problem wt_attention_problem_of(const wt_spec *spec);

// Derives counts and resources from the tiling, or says why it cannot be.
bool wt_attention_shape(wt_plan *plan, const wt_schedule *pinned, wt_diagnostic *diagnostic);

// Visits a shaped plan once for each way to share its keys that a checked schedule leaves open.
void wt_attention_offer_splits(wt_plan *plan, const wt_schedule *pinned, wt_visitor visit,
                               void *context);
bool wt_attention_check_splits(const wt_schedule *pinned, wt_diagnostic *diagnostic);

// The members of wt_attention_family.
bool wt_attention_candidates(const wt_spec *spec, const wt_target *target,
                             const wt_schedule *pinned, wt_visitor visit, void *context,
                             wt_diagnostic *diagnostic);
double wt_attention_fitted_cost(const wt_plan *plan, const int64_t sizes[WT_INDEX_COUNT], int cus);
void wt_attention_launches(wt_launches *b);

double wt_attention_cost(const wt_plan *plan, const wt_cost_model *model,
                         const int64_t sizes[WT_INDEX_COUNT], int cus);

// The fragments of queries that a wave has.
static inline int wt_row_fragments(const wt_plan *plan) {
    return plan->tiling.tile[WT_ROWS] / plan->waves / plan->tiling.instruction->n;
}

// The head size of q and k, padded to whole slices.
static inline int wt_padded_d(const wt_plan *plan) {
    return wt_round_up(plan->attention.widths[WT_KEYS], wt_slice_k(&plan->tiling));
}

static inline int wt_attention_buffers(const wt_plan *plan) {
    return plan->tiling.pipeline == WT_PING_PONG ? 2 : plan->tiling.stages;
}

// Whether k and v can go from memory straight to LDS.
bool wt_attention_loads_directly(const wt_plan *plan);

// How many fragments' reads are under way.
int wt_read_ahead(const wt_plan *plan);

// Whether a workgroup finds its work by going through the sequences' lengths.
static inline bool wt_scans_lengths(const wt_plan *plan) {
    return plan->attention.packed || plan->tiling.stream_k;
}

#endif
