// Attention's launch record. Lengths are known only on the device, so grids are upper bounds.
#include "gen/attention/attention.h"

void wt_attention_launches(wt_launches *b) {
    const wt_plan *plan = b->plan;
    const wt_tiling *tiling = &plan->tiling;
    int batches = wt_pass(b, "batches", b->sizes[WT_BATCH]);
    int heads =
        wt_pass(b, "kv_heads",
                wt_with_constant(b, WT_TERM_DIVIDE_UP, b->sizes[WT_H], plan->attention.group));
    int rows = wt_with_constant(b, WT_TERM_MULTIPLY, b->sizes[WT_SQ], plan->attention.group);
    // Positions are added to each other and to a tile's size.
    wt_count_in_32_bits(b, wt_with_constant(b, WT_TERM_MULTIPLY,
                                            wt_term_of(b, WT_TERM_MAX, rows, b->sizes[WT_SK]), 2));
    wt_count_in_32_bits(b, batches);

    // Of one head. Each packed sequence may end in a tile that is not full.
    int tiles = wt_with_constant(b, WT_TERM_DIVIDE_UP, rows, tiling->tile[WT_ROWS]);
    tiles = wt_term_of(b, plan->attention.packed ? WT_TERM_ADD : WT_TERM_MULTIPLY, tiles, batches);
    int items = wt_with_constant(b, WT_TERM_MULTIPLY, tiles, tiling->split_k), slots = items;
    if (tiling->stream_k) {
        int places = wt_with_constant(b, WT_TERM_MULTIPLY, wt_term_of(b, WT_TERM_CUS, 0, 0),
                                      plan->occupancy);
        int budget = wt_pass(b, "budget", wt_term_of(b, WT_TERM_DIVIDE_UP, places, heads));
        items = wt_term_of(b, WT_TERM_ADD, tiles, budget);
        slots = wt_with_constant(b, WT_TERM_MULTIPLY, budget, 2);
    }
    int workgroups = wt_term_of(b, WT_TERM_MULTIPLY, wt_pass(b, "items", items), heads);
    wt_add_launch(b, "wtk", workgroups, plan->lds_bytes);
    if (!wt_plan_shares_k(plan))
        return;
    wt_add_launch(b, "wtf", workgroups, 0);
    int slot_bytes = tiling->tile[WT_ROWS] *
                     (plan->attention.widths[WT_VALUES] + WT_PARTIAL_EXTRAS) * (int)sizeof(float);
    b->record->workspace_bytes = wt_with_constant(
        b, WT_TERM_MULTIPLY, wt_term_of(b, WT_TERM_MULTIPLY, slots, heads), slot_bytes);
}
