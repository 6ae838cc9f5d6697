// A GEMM's launch record: the formulas for its grids, its workspace and the counts it is passed.
#include <string.h>

#include "gen/arguments.h"
#include "gen/gemm/reductions.h"

enum { WORKSPACE_ALIGNMENT = 16 };

typedef struct {
    const wt_plan *plan;
    wt_record *record;
    wt_fields *fields;
    int sizes[WT_INDEX_COUNT], tiles_along[WT_SIDES];
    int tiles, k_tiles;
    int workgroups, shared_tiles, slots;
    int workspace_bytes;
    int largest; // of all that the kernel counts in 32 bits
} builder;

static int term(builder *b, wt_term_kind kind, int left, int right) {
    wt_record *record = b->record;
    for (int i = 0; i < record->term_count; i++)
        if (!memcmp(&record->terms[i], &(wt_term){kind, left, right}, sizeof(wt_term)))
            return i;
    record->terms[record->term_count] = (wt_term){kind, left, right};
    return record->term_count++;
}

static int constant(builder *b, int value) {
    return term(b, WT_TERM_CONSTANT, value, 0);
}

static int with_constant(builder *b, wt_term_kind kind, int left, int value) {
    return term(b, kind, left, constant(b, value));
}

static int pass(builder *b, const char *name, int value) {
    wt_fields_add_term(b->fields, name, -1, value);
    return value;
}

static void count_tiles(builder *b, const wt_spec *spec) {
    const wt_tiling *tiling = &b->plan->tiling;
    const wt_index *index = b->plan->gemm.index;
    int *sizes = b->sizes;
    for (int i = 0, slot = 0; i <= WT_K; i++) {
        if (spec->indices >> i & 1)
            sizes[i] = term(b, WT_TERM_SIZE, slot++, 0);
        if (i != WT_BATCH && !spec->fixed.size[i].given)
            pass(b, wt_index_names[i], sizes[i]);
    }
    int down = with_constant(b, WT_TERM_DIVIDE_UP, sizes[index[WT_ROWS]], tiling->tile[WT_ROWS]);
    int across =
        with_constant(b, WT_TERM_DIVIDE_UP, sizes[index[WT_COLUMNS]], tiling->tile[WT_COLUMNS]);
    b->tiles_along[WT_ROWS] = pass(b, "tiles_down", down);
    b->tiles_along[WT_COLUMNS] = pass(b, "tiles_across", across);
    b->tiles = term(b, WT_TERM_MULTIPLY, down, across);
    if (b->plan->gemm.batched)
        b->tiles = term(b, WT_TERM_MULTIPLY, b->tiles, sizes[WT_BATCH]);
    b->workgroups = pass(b, "tiles", b->tiles);
    b->largest = b->k_tiles = with_constant(b, WT_TERM_DIVIDE_UP, sizes[WT_K], tiling->tile_k);
}

static void split_k(builder *b) {
    int parts = constant(b, b->plan->tiling.split_k);
    pass(b, "share", term(b, WT_TERM_DIVIDE_UP, b->k_tiles, parts));
    b->slots = b->workgroups = term(b, WT_TERM_MULTIPLY, b->tiles, parts);
    b->shared_tiles = b->tiles;
}

static void stream_k(builder *b) {
    int round = with_constant(b, WT_TERM_MULTIPLY, term(b, WT_TERM_CUS, 0, 0), b->plan->occupancy);
    // With k = 0 the shared tiles still need a worker, to write their zeros.
    int k_tiles = pass(b, "k_tiles", with_constant(b, WT_TERM_MAX, b->k_tiles, 1));
    b->shared_tiles = pass(b, "shared_tiles", term(b, WT_TERM_REMAINDER, b->tiles, round));
    int steps = term(b, WT_TERM_MULTIPLY, b->shared_tiles, k_tiles);
    int even = term(b, WT_TERM_DIVIDE_UP, steps, round);
    int least = with_constant(b, WT_TERM_MIN, k_tiles, WT_LEAST_SHARE);
    int share = pass(b, "share", term(b, WT_TERM_MAX, even, least));
    // It is never more than a round. Saying so tightens the bound over a range of sizes.
    int workers = term(b, WT_TERM_MIN, term(b, WT_TERM_DIVIDE_UP, steps, share), round);
    pass(b, "workers", workers);
    int whole = term(b, WT_TERM_SUBTRACT, b->tiles, b->shared_tiles);
    b->workgroups = term(b, WT_TERM_ADD, whole, workers);
    b->slots = term(b, WT_TERM_ADD, workers, b->shared_tiles);
    b->largest = term(b, WT_TERM_MAX, k_tiles, steps);
}

static void add_launch(builder *b, const char *prefix, const char *name, int workgroups, int lds) {
    wt_record_launch *launch = &b->record->launches[b->record->launch_count++];
    snprintf(launch->entry, sizeof launch->entry, "%s%s", prefix, name);
    launch->block = b->plan->threads;
    launch->lds_bytes = lds;
    launch->grid[0] = with_constant(b, WT_TERM_MIN, workgroups, WT_GRID_WIDTH);
    launch->grid[1] = with_constant(b, WT_TERM_DIVIDE_UP, workgroups, WT_GRID_WIDTH);
    launch->grid[2] = constant(b, 1);
    b->largest = term(b, WT_TERM_MAX, b->largest, workgroups);
}

// How many partial results a reduction has along an axis.
static int partial_extent(builder *b, const wt_reducer *reducer, wt_axis_name axis) {
    if (reducer->indices[axis] == WT_INDEX_COUNT)
        return constant(b, 1);
    int size = b->sizes[reducer->indices[axis]];
    if (reducer->keeps[axis] || axis == WT_BATCH_AXIS)
        return size;
    wt_side side = axis == WT_ROW_AXIS ? WT_ROWS : WT_COLUMNS;
    if (reducer->tiled)
        return with_constant(b, WT_TERM_MULTIPLY, b->tiles_along[side],
                             wt_reducing_waves(b->plan, side));
    if (side == WT_ROWS && !reducer->keeps[WT_COLUMN_AXIS])
        return size;
    return with_constant(b, WT_TERM_DIVIDE_UP, size,
                         WT_SIDE_STEPS * (side == WT_ROWS ? 1 : b->plan->target->wave_size));
}

// Gives a reduction its part of the workspace, and raises the waves that each of its launches
// needs.
static void place_reduction(builder *b, const wt_reducer *reducer, int *starting, int *finishing) {
    static const char *const names[WT_AXIS_COUNT] = {"batches", "rows", "columns"};
    int all = constant(b, 1), kept = all, waves = all;
    wt_fields_add_term(b->fields, "partials", reducer->output, b->workspace_bytes);
    for (int axis = 0; axis < WT_AXIS_COUNT; axis++) {
        int extent = partial_extent(b, reducer, axis);
        wt_fields_add_term(b->fields, names[axis], reducer->output, extent);
        all = term(b, WT_TERM_MULTIPLY, all, extent);
        if (reducer->keeps[axis])
            kept = term(b, WT_TERM_MULTIPLY, kept, extent);
        if (reducer->keeps[axis] && axis == WT_COLUMN_AXIS && !reducer->tiled)
            extent = with_constant(b, WT_TERM_DIVIDE_UP, extent, b->plan->target->wave_size);
        waves = term(b, WT_TERM_MULTIPLY, waves, extent);
    }
    int pieces = with_constant(b, WT_TERM_DIVIDE_UP, all,
                               WORKSPACE_ALIGNMENT / wt_type_bytes(reducer->type));
    b->workspace_bytes = term(b, WT_TERM_ADD, b->workspace_bytes,
                              with_constant(b, WT_TERM_MULTIPLY, pieces, WORKSPACE_ALIGNMENT));
    if (!reducer->tiled)
        *starting = term(b, WT_TERM_MAX, *starting, waves);
    *finishing = term(b, WT_TERM_MAX, *finishing,
                      with_constant(b, WT_TERM_DIVIDE_UP, kept, reducer->wave_outputs));
}

// All reductions share their launches.
static void add_reductions(builder *b, const wt_spec *spec) {
    const wt_gemm *gemm = &b->plan->gemm;
    wt_reducer reducers[WT_MAX_REDUCTIONS];
    int count = wt_gemm_reducers(spec, gemm, reducers);
    int starting = constant(b, 0), finishing = starting;
    for (int i = 0; i < count; i++)
        place_reduction(b, &reducers[i], &starting, &finishing);
    if (count > gemm->tiled_reductions)
        add_launch(b, "wts_", spec->name,
                   with_constant(b, WT_TERM_DIVIDE_UP, starting, b->plan->waves), 0);
    add_launch(b, "wtr_", spec->name,
               with_constant(b, WT_TERM_DIVIDE_UP, finishing, b->plan->waves), 0);
}

void wt_gemm_launches(const wt_spec *spec, const wt_plan *plan, wt_record *record,
                      wt_fields *fields) {
    const wt_tiling *tiling = &plan->tiling;
    memset(record, 0, sizeof *record);
    fields->count = fields->bytes = 0;
    builder b = {.plan = plan, .record = record, .fields = fields};
    count_tiles(&b, spec);
    if (tiling->stream_k)
        stream_k(&b);
    else if (tiling->split_k > 1)
        split_k(&b);
    add_launch(&b, "wtk_", spec->name, b.workgroups, plan->lds_bytes);
    b.workspace_bytes = constant(&b, 0);
    if (wt_plan_shares_k(plan)) {
        int parts = with_constant(&b, WT_TERM_MULTIPLY, b.shared_tiles, wt_finish_parts(plan));
        add_launch(&b, "wtf_", spec->name, parts,
                   plan->gemm.tiled_reductions > 0 ? plan->lds_bytes : 0);
        int slot_bytes = wt_dots(&plan->gemm) * tiling->tile[0] * tiling->tile[1] *
                         wt_type_bytes(plan->gemm.sum);
        b.workspace_bytes = with_constant(&b, WT_TERM_MULTIPLY, b.slots, slot_bytes);
    }
    if (plan->gemm.reductions > 0)
        add_reductions(&b, spec);
    record->workspace_bytes = b.workspace_bytes;
    record->workspace_alignment = WORKSPACE_ALIGNMENT;
    record->limited_term = b.largest;
    record->limit = INT32_MAX;
    wt_fields_add_parameters(fields, spec, wt_plan_uses_workspace(plan));
}

void wt_record_make(const wt_spec *spec, const wt_plan *plan, wt_record *record) {
    wt_fields fields;
    wt_gemm_launches(spec, plan, record, &fields);
    record->version = WT_RECORD_VERSION;
    record->argument_count = fields.count;
    record->argument_bytes = fields.bytes;
    for (int i = 0; i < fields.count; i++)
        record->arguments[i] = fields.fields[i].place;
    wt_signature_make(spec, &record->signature);
}
