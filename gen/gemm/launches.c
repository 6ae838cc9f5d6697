// A GEMM's launch record: the formulas for its grids, its workspace and the counts it is passed.
#include <string.h>

#include "gen/arguments.h"
#include "gen/gemm/gemm.h"

enum { WORKSPACE_ALIGNMENT = 16 };

typedef struct {
    const wt_plan *plan;
    wt_record *record;
    wt_fields *fields;
    int tiles, k_tiles;
    int workgroups, shared_tiles, slots;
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
    wt_fields_add_term(b->fields, name, value);
    return value;
}

static void count_tiles(builder *b, const wt_spec *spec) {
    const wt_tiling *tiling = &b->plan->tiling;
    const wt_index *index = b->plan->gemm.index;
    int sizes[WT_INDEX_COUNT] = {0};
    for (int i = 0, slot = 0; i < WT_INDEX_COUNT; i++) {
        if (spec->indices >> i & 1)
            sizes[i] = term(b, WT_TERM_SIZE, slot++, 0);
        if (i != WT_BATCH && !spec->fixed.size[i].given)
            pass(b, wt_index_names[i], sizes[i]);
    }
    int down = with_constant(b, WT_TERM_DIVIDE_UP, sizes[index[WT_ROWS]], tiling->tile[WT_ROWS]);
    int across =
        with_constant(b, WT_TERM_DIVIDE_UP, sizes[index[WT_COLUMNS]], tiling->tile[WT_COLUMNS]);
    pass(b, "tiles_down", down);
    pass(b, "tiles_across", across);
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
    if (wt_plan_uses_workspace(plan)) {
        int parts = with_constant(&b, WT_TERM_MULTIPLY, b.shared_tiles, wt_finish_parts(plan));
        add_launch(&b, "wtf_", spec->name, parts, 0);
        int slot_bytes = tiling->tile[0] * tiling->tile[1] * wt_type_bytes(plan->gemm.sum);
        record->workspace_bytes = with_constant(&b, WT_TERM_MULTIPLY, b.slots, slot_bytes);
    } else {
        record->workspace_bytes = constant(&b, 0);
    }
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
