// From a tiling to counts and resources: fragments, passes, LDS and occupancy.
#include "gen/gemm/gemm.h"

enum { MAX_STAGES = 8 };

// What can be

// A fragment is whole registers in LDS. If it is streamed, it is whole loads too.
int wt_least_k_pack(const wt_plan *plan) {
    int elements = 1;
    for (const wt_format *format = plan->gemm.formats; format < plan->gemm.formats + WT_SIDES;
         format++) {
        int bits = wt_types[format->stored].bits;
        elements = wt_max(elements, 8 * WT_REGISTER_BYTES / wt_staged_bits(format));
        if (plan->tiling.pipeline == WT_STREAMING)
            elements = wt_max(elements, wt_is_power_of_two(bits) ? 16 / bits : 16);
    }
    return wt_max(1, elements / wt_operand_elements(plan->tiling.instruction, plan->target));
}

int wt_most_k_pack(const wt_plan *plan) {
    if (wt_is_microscaled(&plan->gemm))
        return 1;
    return 8 * WT_MAX_FRAGMENT_BYTES / wt_types[plan->gemm.element].bits /
           wt_operand_elements(plan->tiling.instruction, plan->target);
}

// A lane dequantises its own k, and a fold takes those of all lanes.
int wt_k_pack_within_groups(const wt_plan *plan) {
    const wt_instruction *instruction = plan->tiling.instruction;
    int most = WT_MAX_GROUP;
    for (const wt_format *format = plan->gemm.formats; format < plan->gemm.formats + WT_SIDES;
         format++) {
        if (format->scaling == WT_DEQUANTISED)
            most = wt_min(most, format->group_k / wt_operand_elements(instruction, plan->target));
        if (format->scaling == WT_FOLDED)
            most = wt_min(most, format->group_k / instruction->k);
    }
    return most;
}

static bool allows_stages(const wt_plan *plan) {
    const wt_tiling *tiling = &plan->tiling;
    bool direct = plan->target->direct_to_lds && tiling->pipeline != WT_STREAMING;
    for (int i = 0; i < plan->gemm.operand_count; i++)
        direct &= !wt_is_recoded(&plan->gemm.formats[plan->operands[i].side]) &&
                  plan->operands[i].staging != WT_TRANSPOSED_WRITES;
    return tiling->stages <= (direct ? MAX_STAGES : 1);
}

static wt_misfit check_choices(const wt_plan *plan) {
    const wt_tiling *tiling = &plan->tiling;
    bool streaming = tiling->pipeline == WT_STREAMING;
    int line_bits =
        tiling->tile_k * wt_min(plan->operands[WT_ROWS].bits, plan->operands[WT_COLUMNS].bits);
    if (!allows_stages(plan))
        return WT_BAD_STAGES;
    if (plan->waves > plan->target->max_waves_per_workgroup ||
        (tiling->pipeline == WT_PING_PONG && plan->waves != 2 * plan->target->simds_per_cu))
        return WT_BAD_WAVES;
    if (!wt_is_power_of_two(tiling->k_pack) || tiling->k_pack < wt_least_k_pack(plan) ||
        tiling->k_pack > wt_most_k_pack(plan))
        return WT_BAD_K_PACK;
    if (tiling->k_pack > wt_k_pack_within_groups(plan))
        return WT_SPANS_GROUPS;
    if (!wt_is_power_of_two(tiling->tile_k) ||
        tiling->tile_k % (wt_slice_k(tiling) * (streaming ? plan->waves : 1)) != 0 ||
        line_bits < 8 * WT_PIECE_BYTES)
        return WT_BAD_TILE_K;
    for (int side = 0; side < WT_SIDES; side++)
        if (tiling->tile[side] % (wt_waves_along(tiling, side) * tiling->instruction->m) != 0)
            return WT_BAD_TILE;
    if (streaming && !wt_all_along_k(&plan->gemm))
        return WT_CANNOT_STREAM;
    if (tiling->realign && (tiling->pipeline != WT_PING_PONG || tiling->stages != 2 ||
                            !wt_all_along_k(&plan->gemm) || wt_has_scales(&plan->gemm) ||
                            wt_any_blocked(&plan->gemm) || line_bits < 8 * WT_CACHE_LINE_BYTES))
        return WT_CANNOT_REALIGN;
    return WT_FITS;
}

// Operands

static void start_operand(const wt_plan *plan, const wt_source *source, wt_operand *operand) {
    operand->parameter = source->parameter;
    operand->side = source->side;
    operand->lines = plan->tiling.tile[source->side];
    operand->depth = plan->tiling.tile_k;
    operand->along_k = source->along_k;
    operand->bits = wt_staged_bits(&plan->gemm.formats[source->side]);
    operand->waves = wt_waves_along(&plan->tiling, source->side);
    wt_operand_choose_path(plan, operand);
    // A fold sums its slice in any order, so lanes take turns and a streamed load has no gaps.
    if (plan->tiling.pipeline == WT_STREAMING && plan->gemm.folds)
        operand->run_k =
            wt_min(operand->run_k, 8 * WT_PIECE_BYTES / wt_narrowest_bits(&plan->gemm));
}

static bool shape_operand(const wt_plan *plan, wt_operand *operand, int vector) {
    int lines = operand->lines, edge = plan->tiling.instruction->m, waves = operand->waves;
    int group_lines = wt_run_lines(plan, vector), turn = waves * group_lines;
    operand->vector = vector;
    operand->group_lines = group_lines;
    operand->fragments = lines / (waves * edge);
    operand->half_fragments = 0;
    if (lines % turn != 0)
        return false;
    if (plan->tiling.pipeline != WT_PING_PONG || wt_is_paired(&plan->gemm, operand->side)) {
        wt_operand_cut(plan, operand, 0);
        return true;
    }
    // The most even cut that falls between turns of the waves and between passes.
    int turns = lines / turn;
    for (int i = 0; i < turns; i++) {
        int first = (turns + 1) / 2 + (i % 2 ? -(i + 1) / 2 : i / 2);
        wt_operand_cut(plan, operand, first * turn);
        operand->half_fragments = first * group_lines / edge;
        if (operand->half_passes > 0 && first < turns)
            return true;
    }
    return false;
}

// The operands of a pair are its halves.
static bool shape_side(wt_plan *plan, wt_side side, int vector) {
    wt_operand *first = &plan->operands[side], *second = &plan->operands[WT_SIDES];
    if (!shape_operand(plan, first, vector))
        return false;
    int loads = first->passes * first->loads_per_pass;
    plan->shares[side] = (wt_share){first->fragments, loads, first->half_fragments,
                                    first->half_passes * first->loads_per_pass};
    if (wt_is_paired(&plan->gemm, side) && shape_operand(plan, second, vector))
        plan->shares[side] =
            (wt_share){2 * first->fragments, loads + second->passes * second->loads_per_pass,
                       first->fragments, loads};
    return true;
}

// Prefers vectors that fill a 16-byte store. That spreads a wave's columns, which would make
// transposing reads conflict.
static bool shape_columns(wt_plan *plan) {
    int widest = wt_max(WT_LEAST_VECTOR, WT_PIECE_BYTES / wt_type_bytes(plan->gemm.output));
    for (int i = 0; i < plan->gemm.operand_count; i++)
        if (plan->operands[i].side == WT_COLUMNS &&
            plan->operands[i].staging == WT_TRANSPOSED_READS)
            widest = WT_LEAST_VECTOR;
    for (plan->vector = widest; plan->vector >= WT_LEAST_VECTOR; plan->vector /= 2)
        if (shape_side(plan, WT_COLUMNS, plan->vector))
            return true;
    return false;
}

wt_scale_table wt_scale_table_of(const wt_plan *plan, wt_side side) {
    const wt_format *format = &plan->gemm.formats[side];
    if (!format->scaling)
        return (wt_scale_table){.lines = 1, .k = 1};
    bool counts = wt_counts_depth(&plan->gemm);
    int fields = format->has_scale + format->has_zero + format->has_offset + (counts && !side);
    bool by_sum = format->scaling == WT_FOLDED && side == WT_COLUMNS;
    wt_scale_table table = {
        .lines = wt_min(format->group_lines, plan->operands[side].group_lines),
        .k = counts ? wt_slice_k(&plan->tiling) : wt_min(format->group_k, plan->tiling.tile_k),
        .entry_bytes = wt_type_bytes(format->scale_type) * (fields == 3 ? 4 : fields),
        .per_fragment = by_sum ? wt_result_sums(plan->tiling.instruction, plan->target) : 1,
    };
    table.line_registers = format->scales_as_stored
                               ? wt_divide_up(plan->tiling.tile_k / table.k, WT_REGISTER_BYTES)
                               : plan->tiling.tile_k / table.k * format->scale_loads;
    table.passes =
        wt_divide_up(plan->chunk_tiles * plan->tiling.tile[side] / table.lines, plan->threads);
    return table;
}

// The whole

// Returns where they end.
static int place_scales(wt_plan *plan, int start) {
    for (int i = 0; i < plan->gemm.operand_count; i++) {
        wt_operand *operand = &plan->operands[i];
        wt_scale_table table = wt_scale_table_of(plan, operand->side);
        operand->scales_start = start;
        start += wt_round_up(2 * plan->chunk_tiles * plan->tiling.tile[operand->side] /
                                 table.lines * (plan->tiling.tile_k / table.k) * table.entry_bytes,
                             WT_PIECE_BYTES);
    }
    return start;
}

static int pending_registers(const wt_plan *plan) {
    int registers = 0;
    for (int i = 0; i < plan->gemm.operand_count; i++) {
        wt_scale_table table = wt_scale_table_of(plan, plan->operands[i].side);
        registers += table.passes * table.line_registers;
    }
    return registers;
}

// The buffers come first. The scales get the longest chunks that add at most half to those, and
// take few registers on their way.
static int place_tiles(wt_plan *plan) {
    enum { MOST_CHUNK_TILES = 8, FEW_REGISTERS = 16 };
    plan->buffer_bytes = 0;
    for (int i = 0; i < plan->gemm.operand_count; i++) {
        plan->operands[i].lds_start = plan->buffer_bytes;
        plan->buffer_bytes += plan->operands[i].lds_bytes;
    }
    int buffers = plan->tiling.stages * plan->buffer_bytes;
    int room = wt_min(buffers + buffers / 2, plan->target->lds_bytes);
    for (plan->chunk_tiles = MOST_CHUNK_TILES;; plan->chunk_tiles /= 2) {
        int end = place_scales(plan, buffers);
        if ((end <= room && pending_registers(plan) <= FEW_REGISTERS) || plan->chunk_tiles == 1)
            return end;
    }
}

int wt_cut_vector_bytes(const wt_plan *plan) {
    const wt_gemm *gemm = &plan->gemm;
    return (wt_dots(gemm) + gemm->tiled_reductions) * plan->tiling.tile[WT_ROWS] * plan->vector *
           wt_type_bytes(gemm->sum);
}

static void place_in_lds(wt_plan *plan) {
    int main_loop = place_tiles(plan);
    if (plan->tiling.pipeline == WT_STREAMING)
        main_loop =
            (plan->threads - plan->target->wave_size) * wt_sum_registers(plan) * WT_REGISTER_BYTES;
    plan->lds_bytes = wt_max(main_loop, wt_cut_vector_bytes(plan));
}

void wt_gemm_shape_epilogue(wt_plan *plan) {
    enum { INPUT_REGISTERS = 32 };
    int fragments = plan->operands[WT_ROWS].fragments;
    int per_row = plan->vector * plan->gemm.input_bytes / WT_REGISTER_BYTES + 1;
    plan->rows_at_once = wt_max(1, wt_min(fragments, INPUT_REGISTERS / per_row));
    while (fragments % plan->rows_at_once != 0)
        plan->rows_at_once--;
    plan->finish_vector = WT_PIECE_BYTES / wt_type_bytes(plan->gemm.sum);
}

// The workgroups that share an L2 read least when their tiles make a square.
int wt_gemm_band(const wt_plan *plan) {
    int together = plan->target->default_cus / plan->target->dies * plan->occupancy, band = 1;
    int bits[WT_SIDES];
    for (int side = 0; side < WT_SIDES; side++)
        bits[side] = plan->tiling.tile[side] * wt_types[plan->gemm.formats[side].stored].bits *
                     (1 + wt_is_paired(&plan->gemm, side));
    while (2 * band * band * bits[WT_ROWS] < together * bits[WT_COLUMNS])
        band *= 2;
    return band;
}

// A large tile is stored through LDS, if that needs no more of it and few registers. Reductions
// need each sum in the lane that made it.
static int stored_vector_of(const wt_plan *plan) {
    enum { SMALL_TILE = 64 * 64, MOST_INPUT_REGISTERS = 48 };
    const wt_gemm *gemm = &plan->gemm;
    const int *tile = plan->tiling.tile;
    if (plan->target->vendor == WT_NVIDIA || plan->tiling.pipeline == WT_STREAMING ||
        gemm->tiled_reductions > 0 || tile[WT_ROWS] * tile[WT_COLUMNS] <= SMALL_TILE)
        return 0;
    int vector = wt_max(WT_LEAST_VECTOR, WT_PIECE_BYTES / wt_type_bytes(gemm->output));
    int rows = tile[WT_ROWS] / plan->operands[WT_ROWS].fragments;
    int pass_rows = plan->threads * vector / tile[WT_COLUMNS];
    int row_bytes = tile[WT_COLUMNS] * wt_type_bytes(gemm->sum) + WT_PIECE_BYTES;
    if (pass_rows == 0 || wt_dots(gemm) * rows * row_bytes > plan->lds_bytes)
        return 0;
    int per_row = vector * gemm->input_bytes / WT_REGISTER_BYTES + 1;
    return wt_divide_up(rows, pass_rows) * per_row <= MOST_INPUT_REGISTERS ? vector : 0;
}

wt_misfit wt_gemm_shape(wt_plan *plan) {
    const wt_target *target = plan->target;
    plan->operand_count = plan->gemm.operand_count;
    plan->waves = plan->tiling.waves[WT_ROWS] * plan->tiling.waves[WT_COLUMNS];
    for (int i = 0; i < plan->gemm.operand_count; i++)
        start_operand(plan, &plan->gemm.sources[i], &plan->operands[i]);
    wt_misfit misfit = check_choices(plan);
    if (misfit)
        return misfit;
    plan->threads = plan->waves * target->wave_size;
    if (!shape_side(plan, WT_ROWS, 0) || !shape_columns(plan))
        return WT_CANNOT_HALVE;
    place_in_lds(plan);
    if (plan->lds_bytes > target->lds_bytes)
        return WT_TOO_MUCH_LDS;
    bool fits = wt_gemm_count_registers(plan);
    plan->occupancy = wt_plan_occupancy(plan);
    plan->band = wt_gemm_band(plan);
    wt_gemm_shape_epilogue(plan);
    plan->stored_vector = stored_vector_of(plan);
    return fits ? WT_FITS : WT_TOO_MANY_REGISTERS;
}
