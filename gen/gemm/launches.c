// A GEMM's launch record: the formulas for its grids, its workspace and the counts it is passed.
#include "gen/gemm/reductions.h"

// The numbers of terms.
typedef struct {
    int tiles_along[WT_SIDES], tiles, k_tiles;
    int workgroups, shared_tiles, slots;
} counts;

static counts count_tiles(wt_launches *b) {
    static const char *const names[WT_SIDES] = {"tiles_down", "tiles_across"};
    const wt_tiling *tiling = &b->plan->tiling;
    counts c = {0};
    for (int side = 0; side < WT_SIDES; side++)
        c.tiles_along[side] =
            wt_pass(b, names[side],
                    wt_with_constant(b, WT_TERM_DIVIDE_UP, b->sizes[b->plan->gemm.index[side]],
                                     tiling->tile[side]));
    c.tiles = wt_term_of(b, WT_TERM_MULTIPLY, c.tiles_along[WT_ROWS], c.tiles_along[WT_COLUMNS]);
    if (b->plan->gemm.batched)
        c.tiles = wt_term_of(b, WT_TERM_MULTIPLY, c.tiles, b->sizes[WT_BATCH]);
    c.workgroups = wt_pass(b, "tiles", c.tiles);
    c.k_tiles = wt_with_constant(b, WT_TERM_DIVIDE_UP, b->sizes[WT_K], tiling->tile_k);
    wt_count_in_32_bits(b, c.k_tiles);
    return c;
}

static void split_k(wt_launches *b, counts *c) {
    int parts = wt_constant(b, b->plan->tiling.split_k);
    wt_pass(b, "share", wt_term_of(b, WT_TERM_DIVIDE_UP, c->k_tiles, parts));
    c->slots = c->workgroups = wt_term_of(b, WT_TERM_MULTIPLY, c->tiles, parts);
    c->shared_tiles = c->tiles;
}

static void stream_k(wt_launches *b, counts *c) {
    int round =
        wt_with_constant(b, WT_TERM_MULTIPLY, wt_term_of(b, WT_TERM_CUS, 0, 0), b->plan->occupancy);
    // With k = 0 the shared tiles still need a worker, to write their zeros.
    int k_tiles = wt_pass(b, "k_tiles", wt_with_constant(b, WT_TERM_MAX, c->k_tiles, 1));
    c->shared_tiles = wt_pass(b, "shared_tiles", wt_term_of(b, WT_TERM_REMAINDER, c->tiles, round));
    int steps = wt_term_of(b, WT_TERM_MULTIPLY, c->shared_tiles, k_tiles);
    int even = wt_term_of(b, WT_TERM_DIVIDE_UP, steps, round);
    int least = wt_with_constant(b, WT_TERM_MIN, k_tiles, WT_LEAST_SHARE);
    int share = wt_pass(b, "share", wt_term_of(b, WT_TERM_MAX, even, least));
    // It is never more than a round. Saying so tightens the bound over a range of sizes.
    int workers = wt_term_of(b, WT_TERM_MIN, wt_term_of(b, WT_TERM_DIVIDE_UP, steps, share), round);
    wt_pass(b, "workers", workers);
    int whole = wt_term_of(b, WT_TERM_SUBTRACT, c->tiles, c->shared_tiles);
    c->workgroups = wt_term_of(b, WT_TERM_ADD, whole, workers);
    c->slots = wt_term_of(b, WT_TERM_ADD, workers, c->shared_tiles);
    wt_count_in_32_bits(b, steps);
}

// How many partial results a reduction has along an axis.
static int partial_extent(wt_launches *b, const counts *c, const wt_reducer *reducer,
                          wt_axis_name axis) {
    if (reducer->indices[axis] == WT_INDEX_COUNT)
        return wt_constant(b, 1);
    int size = b->sizes[reducer->indices[axis]];
    if (reducer->keeps[axis] || axis == WT_BATCH_AXIS)
        return size;
    wt_side side = axis == WT_ROW_AXIS ? WT_ROWS : WT_COLUMNS;
    if (reducer->tiled)
        return wt_with_constant(b, WT_TERM_MULTIPLY, c->tiles_along[side],
                                wt_reducing_waves(b->plan, side));
    if (side == WT_ROWS && !reducer->keeps[WT_COLUMN_AXIS])
        return size;
    return wt_with_constant(b, WT_TERM_DIVIDE_UP, size,
                            WT_SIDE_STEPS * (side == WT_ROWS ? 1 : b->plan->target->wave_size));
}

// Gives a reduction its part of the workspace, and raises the waves that each of its launches
// needs.
static void place_reduction(wt_launches *b, const counts *c, const wt_reducer *reducer,
                            int *starting, int *finishing) {
    static const char *const names[WT_AXIS_COUNT] = {"batches", "rows", "columns"};
    int all = wt_constant(b, 1), kept = all, waves = all;
    wt_fields_add_term(b->fields, "partials", reducer->output, b->record->workspace_bytes);
    for (int axis = 0; axis < WT_AXIS_COUNT; axis++) {
        int extent = partial_extent(b, c, reducer, axis);
        wt_fields_add_term(b->fields, names[axis], reducer->output, extent);
        all = wt_term_of(b, WT_TERM_MULTIPLY, all, extent);
        if (reducer->keeps[axis])
            kept = wt_term_of(b, WT_TERM_MULTIPLY, kept, extent);
        if (reducer->keeps[axis] && axis == WT_COLUMN_AXIS && !reducer->tiled)
            extent = wt_with_constant(b, WT_TERM_DIVIDE_UP, extent, b->plan->target->wave_size);
        waves = wt_term_of(b, WT_TERM_MULTIPLY, waves, extent);
    }
    int pieces = wt_with_constant(b, WT_TERM_DIVIDE_UP, all,
                                  WT_WORKSPACE_ALIGNMENT / wt_type_bytes(reducer->type));
    b->record->workspace_bytes =
        wt_term_of(b, WT_TERM_ADD, b->record->workspace_bytes,
                   wt_with_constant(b, WT_TERM_MULTIPLY, pieces, WT_WORKSPACE_ALIGNMENT));
    if (!reducer->tiled)
        *starting = wt_term_of(b, WT_TERM_MAX, *starting, waves);
    *finishing = wt_term_of(b, WT_TERM_MAX, *finishing,
                            wt_with_constant(b, WT_TERM_DIVIDE_UP, kept, reducer->wave_outputs));
}

// All reductions share their launches.
static void add_reductions(wt_launches *b, const counts *c) {
    const wt_gemm *gemm = &b->plan->gemm;
    wt_reducer reducers[WT_MAX_REDUCTIONS];
    int count = wt_gemm_reducers(b->spec, gemm, reducers);
    int starting = wt_constant(b, 0), finishing = starting;
    for (int i = 0; i < count; i++)
        place_reduction(b, c, &reducers[i], &starting, &finishing);
    if (count > gemm->tiled_reductions)
        wt_add_launch(b, "wts", wt_with_constant(b, WT_TERM_DIVIDE_UP, starting, b->plan->waves),
                      0);
    wt_add_launch(b, "wtr", wt_with_constant(b, WT_TERM_DIVIDE_UP, finishing, b->plan->waves), 0);
}

void wt_gemm_launches(wt_launches *b) {
    const wt_plan *plan = b->plan;
    const wt_tiling *tiling = &plan->tiling;
    counts c = count_tiles(b);
    if (tiling->stream_k)
        stream_k(b, &c);
    else if (tiling->split_k > 1)
        split_k(b, &c);
    wt_add_launch(b, "wtk", c.workgroups, plan->lds_bytes);
    if (wt_plan_shares_k(plan)) {
        int parts = wt_with_constant(b, WT_TERM_MULTIPLY, c.shared_tiles, wt_finish_parts(plan));
        wt_add_launch(b, "wtf", parts, plan->gemm.tiled_reductions > 0 ? plan->lds_bytes : 0);
        int slot_bytes = wt_dots(&plan->gemm) * tiling->tile[0] * tiling->tile[1] *
                         wt_type_bytes(plan->gemm.sum);
        b->record->workspace_bytes = wt_with_constant(b, WT_TERM_MULTIPLY, c.slots, slot_bytes);
    }
    if (plan->gemm.reductions > 0)
        add_reductions(b, &c);
}
