// From a wgmma tiling to its operands' places, its ring in LDS and its registers.
#include "gen/culprits.h"
#include "gen/hopper/hopper.h"

// A lane stores 8 neighbouring columns, so four lanes have a run of 32.
enum { VECTOR = 8, RUN_COLUMNS = 32, WAVE_ROWS = 16, PANEL_LINES = 64 };
enum { MOST_LINES = 256, MOST_WARPGROUPS = 2 };
enum { OTHER_REGISTERS = 32 };

static const char *widening_obstacle(const wt_gemm *gemm) {
    int bits = wt_types[gemm->formats[WT_ROWS].stored].bits;
    if (gemm->formats[WT_COLUMNS].widened)
        return "two operands that have to be converted";
    if (bits != 4 && bits != 8)
        return "operands of 1, 2 or 6 bits";
    if (!wt_all_along_k(gemm))
        return "operands of two widths whose last index is not k";
    if (gemm->folds)
        return "scales along k on the wider operand";
    return wt_is_paired(gemm, WT_COLUMNS) ? "two dots that share the narrower operand" : NULL;
}

const char *wt_wgmma_obstacle(const wt_gemm *gemm) {
    const wt_format *rows = &gemm->formats[WT_ROWS], *columns = &gemm->formats[WT_COLUMNS];
    const wt_source *second = &gemm->sources[WT_SIDES];
    if (wt_any_batch_last(gemm))
        return "an operand whose last index is batch";
    if (wt_type_bytes(gemm->element) > 2)
        return "f32 or f64 operands";
    if (wt_wgmma_widens(gemm))
        return widening_obstacle(gemm);
    if (gemm->shifted)
        return "u8, or a zero point that applies to sums";
    if (wt_is_recoded(rows) || wt_is_recoded(columns))
        return "an operand under 8 bits, unless the other has 16";
    if (wt_type_bytes(gemm->element) == 1 && !wt_all_along_k(gemm))
        return "8-bit operands whose last index is not k";
    if (wt_dots(gemm) > 1 && second->along_k != gemm->sources[second->side].along_k)
        return "two dots whose second operands differ in their last index";
    if (wt_min(rows->group_k, columns->group_k) < wt_slab_k(gemm))
        return "scales on sums whose groups along k are no multiple of 128 bytes";
    return NULL;
}

// A line of the rows is one row in LDS.
int wt_deepest_tile_k(const wt_gemm *gemm) {
    return 8 * WT_SWIZZLED_BYTES / wt_types[gemm->formats[WT_ROWS].stored].bits;
}

static bool check_tile_k(const wt_plan *plan, const wt_schedule *pinned,
                         wt_diagnostic *diagnostic) {
    int tile_k = plan->tiling.tile_k, least = wt_slab_k(&plan->gemm);
    int most = wt_deepest_tile_k(&plan->gemm);
    return (wt_is_power_of_two(tile_k) && tile_k >= least && tile_k <= most) ||
           wt_refuse(diagnostic, wt_blame(pinned, WT_SET_TILE),
                     least == most
                         ? "with wgmma, this tile's k must be %d"
                         : "with wgmma, this tile's k must be a power of two from %d to %d",
                     least, most);
}

static bool check_choices(const wt_plan *plan, const wt_schedule *pinned,
                          wt_diagnostic *diagnostic) {
    const wt_tiling *tiling = &plan->tiling;
    const wt_gemm *gemm = &plan->gemm;
    const char *rows = wt_index_names[gemm->index[WT_ROWS]];
    const char *columns = wt_index_names[gemm->index[WT_COLUMNS]];
    int waves = tiling->waves[WT_ROWS];
    int column_step = gemm->sources[WT_COLUMNS].along_k ? RUN_COLUMNS : PANEL_LINES;
    int most_columns = MOST_LINES / (1 + wt_is_paired(gemm, WT_COLUMNS));
    if (tiling->waves[WT_COLUMNS] != 1 || waves % WT_WARPGROUP_WAVES != 0 ||
        waves > MOST_WARPGROUPS * WT_WARPGROUP_WAVES)
        return wt_refuse(diagnostic, wt_blame(pinned, WT_SET_WAVES),
                         "wgmma takes 4 or 8 waves along %s, and 1 along %s", rows, columns);
    if (tiling->tile[WT_ROWS] % (waves * WAVE_ROWS) != 0 || tiling->tile[WT_ROWS] > MOST_LINES ||
        tiling->tile[WT_COLUMNS] % column_step != 0 || tiling->tile[WT_COLUMNS] > most_columns)
        return wt_refuse(
            diagnostic, wt_blame(pinned, WT_SET_TILE),
            "with wgmma, this tile's %s must be a multiple of %d up to %d, and its %s a multiple "
            "of %d up to %d",
            rows, waves * WAVE_ROWS, MOST_LINES, columns, column_step, most_columns);
    return check_tile_k(plan, pinned, diagnostic);
}

// LDS holds it as it is stored, with the copy engine's swizzle.
static void shape_operand(wt_plan *plan, int number) {
    const wt_source *source = &plan->gemm.sources[number];
    bool for_rows = source->side == WT_ROWS;
    int lines = plan->tiling.tile[source->side], waves = plan->tiling.waves[source->side];
    int edge = plan->tiling.instruction->m;
    int bits = wt_types[plan->gemm.formats[source->side].stored].bits;
    wt_operand *operand = &plan->operands[number];
    *operand = (wt_operand){
        .parameter = source->parameter,
        .side = source->side,
        .lines = lines,
        .depth =
            plan->gemm.formats[source->side].widened ? plan->tiling.tile_k : wt_slab_k(&plan->gemm),
        .along_k = source->along_k,
        .bits = bits,
        .waves = waves,
        .vector = for_rows ? 0 : VECTOR,
        .fragments = lines / (waves * edge),
        .group_lines = for_rows ? WAVE_ROWS : RUN_COLUMNS,
        .run_k = wt_fragment_k(plan),
        .staging = source->along_k ? WT_AS_IS : WT_TRANSPOSED_READS,
        .panel_lines = PANEL_LINES,
        .lds_bytes = lines * plan->tiling.tile_k * bits / 8,
        .read_ways = 1,
        .write_ways = 1,
    };
    wt_bits_move(&operand->line_of_fragment, 0, wt_log2(edge),
                 wt_log2(operand->group_lines / edge));
}

// The second operand of a pair follows the first, and so do its scales.
static void place_in_buffer(wt_plan *plan) {
    int tiles = 0, scales = 0;
    for (wt_side side = 0; side < WT_SIDES; side++) {
        wt_scale_table table = wt_scale_table_of(plan, side);
        scales = wt_round_up(wt_max(scales, wt_loaded_bytes(plan)), WT_PIECE_BYTES);
        for (wt_operand *at = plan->operands; at < plan->operands + plan->operand_count; at++) {
            if (at->side != side)
                continue;
            at->lds_start = tiles;
            at->scales_start = scales;
            tiles += at->lds_bytes;
            scales += at->lines / table.lines * (plan->tiling.tile_k / table.k) * table.entry_bytes;
        }
    }
    plan->buffer_bytes = wt_round_up(scales, WT_RING_ALIGNMENT);
}

bool wt_place_ring(wt_plan *plan, int start, int least_stages, const wt_schedule *pinned,
                   wt_diagnostic *diagnostic) {
    int most = wt_min((plan->target->lds_bytes - start) / plan->buffer_bytes, WT_MOST_WGMMA_STAGES);
    int stages = pinned->value[WT_SET_STAGES][0] ? pinned->value[WT_SET_STAGES][0] : most;
    plan->tiling.stages = stages;
    plan->lds_bytes = start + stages * plan->buffer_bytes;
    if (stages >= least_stages && stages <= most)
        return true;
    if (!pinned->value[WT_SET_TILE][0])
        return wt_refuse_own_choice(diagnostic,
                                    stages < least_stages ? "wgmma needs at least %d stages here"
                                                          : "none has room for %d stages",
                                    wt_max(stages, least_stages));
    return wt_refuse(diagnostic, wt_blame(pinned, WT_SET_STAGES),
                     "wgmma needs at least %d stages here, and has room for %d of this tile",
                     least_stages, most);
}

// The cut vectors come first and keep their place, since the ring is never idle. Three waves take
// turns to fetch scales, and none may fall a whole lap behind.
static bool place_ring(wt_plan *plan, const wt_schedule *pinned, wt_diagnostic *diagnostic) {
    int start = wt_round_up(wt_cut_vector_bytes(plan) + WT_SIGNALS_BYTES, WT_RING_ALIGNMENT);
    return wt_place_ring(plan, start, wt_has_scales(&plan->gemm) ? 3 : 2, pinned, diagnostic);
}

// For one block of rows.
static int block_registers(const wt_plan *plan) {
    return wt_side_lines(plan, WT_COLUMNS) * WAVE_ROWS / plan->target->wave_size;
}

static int sum_registers(const wt_plan *plan) {
    return block_registers(plan) * wt_side_lines(plan, WT_ROWS) / (plan->waves * WAVE_ROWS);
}

// Two warpgroups can each have all that a lane can, and three have to share. Producers that
// fetch scales or gather keys need more than those that only drive the copy engine.
wt_register_split wt_split_registers(const wt_plan *plan) {
    enum { MOST = 248, A_THIRD = 168, PRODUCING = 40, FETCHING = 56 };
    if (plan->waves == WT_WARPGROUP_WAVES)
        return (wt_register_split){MOST, MOST};
    int producer = plan->is_attention           ? FETCHING
                   : wt_has_few_columns(plan)   ? A_THIRD
                   : wt_has_scales(&plan->gemm) ? FETCHING
                                                : PRODUCING;
    return (wt_register_split){producer, (3 * A_THIRD - producer) / 2};
}

static int register_limit(const wt_plan *plan) {
    return wt_split_registers(plan).consumer;
}

static bool count_registers(wt_plan *plan, const wt_schedule *pinned, wt_diagnostic *diagnostic) {
    enum { WIDENED_REGISTERS = 32 };
    plan->registers = sum_registers(plan) + wt_wgmma_folds(&plan->gemm) * block_registers(plan) +
                      wt_wgmma_widens(&plan->gemm) * WIDENED_REGISTERS + OTHER_REGISTERS;
    if (plan->registers <= register_limit(plan))
        return true;
    if (!pinned->value[WT_SET_TILE][0])
        return wt_refuse_own_choice(diagnostic, "each needs too much LDS or too many registers");
    return wt_refuse(diagnostic, wt_blame(pinned, WT_SET_TILE),
                     "this tile needs about %d registers a lane on %d waves, and wgmma has %d; use "
                     "a smaller tile",
                     plan->registers, plan->waves, register_limit(plan));
}

// A vector's inputs are taken to be one f32 for each column and each row, and those that have both.
int wt_vectors_ahead(const wt_plan *plan) {
    int by_row = VECTOR * plan->gemm.input_bytes / WT_REGISTER_BYTES + 1;
    int spare = register_limit(plan) - OTHER_REGISTERS - sum_registers(plan);
    return wt_max(spare / (VECTOR + plan->operands[WT_ROWS].fragments * by_row) - 1, 0);
}

bool wt_wgmma_shape(wt_plan *plan, const wt_schedule *pinned, wt_diagnostic *diagnostic) {
    if (!check_choices(plan, pinned, diagnostic))
        return false;
    plan->operand_count = plan->gemm.operand_count;
    plan->waves = plan->tiling.waves[WT_ROWS];
    plan->threads = plan->waves * plan->target->wave_size;
    plan->vector = VECTOR;
    plan->occupancy = plan->chunk_tiles = 1;
    for (int i = 0; i < plan->operand_count; i++)
        shape_operand(plan, i);
    place_in_buffer(plan);
    wt_gemm_shape_epilogue(plan);
    plan->band = wt_gemm_band(plan);
    return count_registers(plan, pinned, diagnostic) && place_ring(plan, pinned, diagnostic);
}
