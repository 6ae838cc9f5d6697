// From a tiling to counts and resources: fragments, passes, LDS, registers and occupancy.
#include "gen/gemm/gemm.h"

enum {
    REGISTER_BYTES = 4,
    CACHE_LINE_BYTES = 128,
    TRANSPOSED_READ_BYTES = 8,
    LEAST_VECTOR = 4,
    MAX_STAGES = 8,
    MAX_FRAGMENT_BYTES = 64,
    MAX_PLANNED_WAVES_PER_SIMD = 4,
};

static wt_misfit check_choices(const wt_plan *plan) {
    const wt_tiling *tiling = &plan->tiling;
    bool streaming = tiling->pipeline == WT_STREAMING;
    if (tiling->stages > (plan->target->direct_to_lds && !streaming ? MAX_STAGES : 1))
        return WT_BAD_STAGES;
    if (plan->waves > plan->target->max_waves_per_workgroup ||
        (tiling->pipeline == WT_PING_PONG && plan->waves != 2 * plan->target->simds_per_cu))
        return WT_BAD_WAVES;
    if (!wt_is_power_of_two(tiling->k_pack) || wt_fragment_bytes(plan) > MAX_FRAGMENT_BYTES ||
        (streaming && wt_fragment_bytes(plan) != WT_PIECE_BYTES))
        return WT_BAD_K_PACK;
    if (!wt_is_power_of_two(tiling->tile_k) ||
        tiling->tile_k % (wt_slice_k(tiling) * (streaming ? plan->waves : 1)) != 0 ||
        tiling->tile_k * wt_element_bytes(plan) < WT_PIECE_BYTES)
        return WT_BAD_TILE_K;
    for (int side = 0; side < WT_SIDES; side++)
        if (tiling->tile[side] % (wt_waves_along(tiling, side) * tiling->instruction->m) != 0)
            return WT_BAD_TILE;
    if (streaming && !(plan->gemm.along_k[WT_ROWS] && plan->gemm.along_k[WT_COLUMNS]))
        return WT_CANNOT_STREAM;
    return WT_FITS;
}

static wt_staging staging_of(const wt_plan *plan, wt_side side) {
    if (plan->gemm.along_k[side])
        return WT_AS_IS;
    return plan->target->transposing_reads && wt_element_bytes(plan) <= 2 &&
                   wt_fragment_bytes(plan) >= TRANSPOSED_READ_BYTES
               ? WT_TRANSPOSED_READS
               : WT_TRANSPOSED_WRITES;
}

// Cuts `lines` lines into panels and passes.
static void shape_staging(const wt_plan *plan, wt_operand *operand, int lines, int first_half) {
    int element = wt_element_bytes(plan), line_bytes = plan->tiling.tile_k * element;
    int pass_bytes = plan->threads * WT_PIECE_BYTES;
    operand->panel_lines = wt_min(wt_lowest_bit(lines | first_half), CACHE_LINE_BYTES / element);
    operand->loads_per_pass = 1;
    if (operand->staging == WT_TRANSPOSED_WRITES) {
        // The deepest block that leaves no thread idle, since it makes the widest writes.
        int loads = WT_PIECE_BYTES / element;
        while (loads * element > REGISTER_BYTES && loads > 1 &&
               wt_lowest_bit(lines | first_half) * line_bytes % (loads * pass_bytes) != 0)
            loads /= 2;
        operand->loads_per_pass = loads;
        pass_bytes *= loads;
    }
    operand->passes = wt_divide_up(lines * line_bytes, pass_bytes);
    operand->half_passes =
        first_half * line_bytes % pass_bytes ? 0 : first_half * line_bytes / pass_bytes;
    // A last pass that overhangs the tile writes zeros, so it needs room too.
    operand->lds_bytes = operand->passes * pass_bytes;
    if (operand->staging == WT_TRANSPOSED_WRITES)
        operand->lds_bytes = wt_round_up(operand->lds_bytes, operand->panel_lines * line_bytes);
}

static bool shape_operand(wt_plan *plan, wt_side side, int group_lines) {
    wt_operand *operand = &plan->operands[side];
    int lines = plan->tiling.tile[side], edge = plan->tiling.instruction->m;
    int waves = wt_waves_along(&plan->tiling, side), turn = waves * group_lines;
    operand->group_lines = group_lines;
    operand->fragments = lines / (waves * edge);
    operand->half_fragments = 0;
    if (lines % turn != 0)
        return false;
    if (plan->tiling.pipeline != WT_PING_PONG) {
        shape_staging(plan, operand, lines, 0);
        return true;
    }
    // The most even cut that falls between turns of the waves and between passes.
    int turns = lines / turn;
    for (int i = 0; i < turns; i++) {
        int first = (turns + 1) / 2 + (i % 2 ? -(i + 1) / 2 : i / 2);
        shape_staging(plan, operand, lines, first * turn);
        operand->half_fragments = first * group_lines / edge;
        if (operand->half_passes > 0 && first < turns)
            return true;
    }
    return false;
}

// Prefers vectors that fill a 16-byte store. That spreads a wave's columns, which would make
// transposing reads conflict.
static bool shape_columns(wt_plan *plan) {
    int edge = plan->tiling.instruction->m, lanes_per_row = plan->target->wave_size / edge;
    int widest = wt_max(LEAST_VECTOR, WT_PIECE_BYTES / wt_type_bytes(plan->gemm.output));
    if (plan->operands[WT_COLUMNS].staging == WT_TRANSPOSED_READS)
        widest = LEAST_VECTOR;
    for (plan->vector = widest; plan->vector >= LEAST_VECTOR; plan->vector /= 2)
        if (shape_operand(plan, WT_COLUMNS, wt_max(edge, plan->vector * lanes_per_row)))
            return true;
    return false;
}

static int sum_registers(const wt_plan *plan) {
    return plan->operands[WT_ROWS].fragments * plan->operands[WT_COLUMNS].fragments *
           wt_result_sums(plan->tiling.instruction, plan->target) * wt_type_bytes(plan->gemm.sum) /
           REGISTER_BYTES;
}

static void place_in_lds(wt_plan *plan) {
    wt_operand *rows = &plan->operands[WT_ROWS], *columns = &plan->operands[WT_COLUMNS];
    columns->lds_start = rows->lds_bytes;
    plan->buffer_bytes = rows->lds_bytes + columns->lds_bytes;
    int main_loop = plan->tiling.stages * plan->buffer_bytes;
    if (plan->tiling.pipeline == WT_STREAMING)
        main_loop =
            (plan->threads - plan->target->wave_size) * sum_registers(plan) * REGISTER_BYTES;
    int cut_vectors = plan->tiling.tile[WT_ROWS] * plan->vector * wt_type_bytes(plan->gemm.sum);
    plan->lds_bytes = wt_max(main_loop, cut_vectors);
}

// All that the main loop keeps beside the sums.
static int working_registers(const wt_plan *plan) {
    enum { ADDRESSES = 16, TRANSPOSING_ADDRESSES = 8 };
    const wt_tiling *tiling = &plan->tiling;
    const wt_operand *rows = &plan->operands[WT_ROWS], *columns = &plan->operands[WT_COLUMNS];
    int slices = tiling->tile_k / wt_slice_k(tiling), both = rows->fragments + columns->fragments;
    int per_fragment = wt_fragment_bytes(plan) / REGISTER_BYTES;
    if (tiling->pipeline == WT_STREAMING)
        return both * (slices / plan->waves * per_fragment + 2) + ADDRESSES;

    int larger_half = wt_max(rows->half_fragments, rows->fragments - rows->half_fragments);
    int fragments =
        tiling->pipeline == WT_PING_PONG ? slices * (larger_half + columns->fragments) : 2 * both;
    int registers = fragments * per_fragment + ADDRESSES;
    for (const wt_operand *operand = rows; operand <= columns; operand++) {
        registers += operand->passes + (operand->staging == WT_AS_IS ? 0 : TRANSPOSING_ADDRESSES);
        if (tiling->stages == 1)
            registers +=
                operand->passes * operand->loads_per_pass * WT_PIECE_BYTES / REGISTER_BYTES;
    }
    return registers;
}

int wt_gemm_register_limit(const wt_plan *plan) {
    const wt_target *target = plan->target;
    int file = target->split_registers ? target->registers / 2 : target->registers;
    int share = file / wt_divide_up(plan->waves, target->simds_per_cu);
    return share - share % target->register_granule;
}

// Sums that do not fit beside the rest go to a file that only the matrix unit uses, all of them.
static bool count_registers(wt_plan *plan) {
    int sums = sum_registers(plan), working = working_registers(plan);
    int larger = wt_max(sums, working);
    plan->registers = plan->target->split_registers ? larger : sums + working;
    if (larger > plan->target->vector_registers)
        plan->registers = wt_max(plan->registers, plan->target->split_registers
                                                      ? larger
                                                      : larger + plan->target->vector_registers);
    return plan->registers <= wt_gemm_register_limit(plan);
}

static void shape_epilogue(wt_plan *plan) {
    enum { INPUT_REGISTERS = 32 };
    int fragments = plan->operands[WT_ROWS].fragments;
    int per_row = plan->vector * plan->gemm.input_bytes / REGISTER_BYTES + 1;
    plan->rows_at_once = wt_max(1, wt_min(fragments, INPUT_REGISTERS / per_row));
    while (fragments % plan->rows_at_once != 0)
        plan->rows_at_once--;
    plan->finish_vector = WT_PIECE_BYTES / wt_type_bytes(plan->gemm.sum);
}

// The workgroups that share an L2 read least when their tiles make a square.
static int band_of(const wt_plan *plan) {
    int together = plan->target->default_cus / plan->target->dies * plan->occupancy, band = 1;
    while (2 * band * band * plan->tiling.tile[WT_ROWS] < together * plan->tiling.tile[WT_COLUMNS])
        band *= 2;
    return band;
}

wt_misfit wt_gemm_shape(wt_plan *plan) {
    const wt_target *target = plan->target;
    plan->waves = plan->tiling.waves[WT_ROWS] * plan->tiling.waves[WT_COLUMNS];
    wt_misfit misfit = check_choices(plan);
    if (misfit)
        return misfit;
    plan->threads = plan->waves * target->wave_size;
    for (int side = 0; side < WT_SIDES; side++) {
        wt_operand *operand = &plan->operands[side];
        operand->staging = staging_of(plan, side);
        if (operand->staging == WT_TRANSPOSED_WRITES && plan->tiling.stages > 1)
            return WT_BAD_STAGES;
        operand->read_bytes = operand->staging == WT_TRANSPOSED_READS
                                  ? TRANSPOSED_READ_BYTES
                                  : wt_min(wt_fragment_bytes(plan), WT_PIECE_BYTES);
    }
    if (!shape_operand(plan, WT_ROWS, plan->tiling.instruction->m) || !shape_columns(plan))
        return WT_CANNOT_HALVE;
    place_in_lds(plan);
    if (plan->lds_bytes > target->lds_bytes)
        return WT_TOO_MUCH_LDS;
    if (!count_registers(plan))
        return WT_TOO_MANY_REGISTERS;
    int most = MAX_PLANNED_WAVES_PER_SIMD * target->simds_per_cu / plan->waves;
    plan->occupancy =
        wt_min(most, wt_target_occupancy(target, plan->waves, plan->registers, plan->lds_bytes));
    plan->band = band_of(plan);
    shape_epilogue(plan);
    return WT_FITS;
}
