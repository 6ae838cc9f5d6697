// Which lane holds which element, and where it lies in LDS.
#include "gen/tile/operand.h"

enum { TRANSPOSING_LANES = 16 };

// The column operand is the instruction's first, so a lane's sums lie along its lines. Those lines
// may be dealt in any order, and this order makes each `vector` sums of a lane neighbours.
// Returns the line that each of the instruction's m stands for.
static wt_bit_map deal_columns(const wt_plan *plan, wt_operand *columns) {
    const wt_instruction *instruction = plan->tiling.instruction;
    int edge_bits = wt_log2(instruction->n), vector_bits = wt_log2(columns->vector);
    int lane_bits = wt_log2(plan->target->wave_size) - edge_bits;
    int sum_bits = wt_log2(wt_result_sums(instruction, plan->target));
    wt_bit_map line_of_m = {0};
    for (int bit = 0; bit < lane_bits; bit++)
        wt_bits_move(&line_of_m, wt_log2(instruction->result->m_of_lane.image[edge_bits + bit]),
                     vector_bits + bit, 1);
    for (int bit = 0; bit < wt_log2(columns->group_lines) - lane_bits; bit++) {
        int to = bit < vector_bits ? bit : bit + lane_bits;
        if (bit < sum_bits)
            wt_bits_move(&line_of_m, wt_log2(instruction->result->m_of_sum.image[bit]), to, 1);
        else
            wt_bits_move(&columns->line_of_fragment, bit - sum_bits, to, 1);
    }
    return line_of_m;
}

// A lane's line of the instruction, and its first k if lanes take turns at runs of `run_k`.
static wt_place_map lanes_in_runs(const wt_plan *plan, int run_k) {
    int edge_bits = wt_log2(plan->tiling.instruction->m);
    wt_place_map holder = {0};
    wt_bits_move(&holder.line, 0, 0, edge_bits);
    wt_bits_move(&holder.k, edge_bits, wt_log2(run_k),
                 wt_log2(plan->target->wave_size) - edge_bits);
    return holder;
}

// Those whose address it gives to a read.
static wt_place_map reader_of(const wt_plan *plan, const wt_operand *operand) {
    wt_place_map reader = lanes_in_runs(plan, operand->run_k);
    if (operand->staging == WT_TRANSPOSED_READS) {
        // Each lane names several lines of one k, and its group trades them for one line each.
        int named_bits = wt_log2(8 * operand->read_bytes / operand->bits);
        int line_bits = wt_log2(TRANSPOSING_LANES) - named_bits;
        wt_bits_move(&reader.line, 0, named_bits, line_bits);
        wt_bits_move(&reader.k, line_bits, 0, named_bits);
        for (int bit = line_bits; bit < line_bits + named_bits; bit++)
            reader.line.image[bit] = 0;
    }
    return reader;
}

// Neighbouring threads take blocks that are neighbours in memory.
static wt_place_map block_of(const wt_operand *operand) {
    int line_bits = wt_log2(8 * WT_PIECE_BYTES / operand->bits);
    int k_bits = wt_log2(operand->loads_per_pass);
    int across_bits = wt_log2(operand->panel_lines) - line_bits;
    wt_place_map block = {0};
    wt_bits_move(&block.line, 0, line_bits, across_bits);
    wt_bits_move(&block.k, across_bits, k_bits, wt_log2(operand->depth) - k_bits);
    return block;
}

// Before the swizzle.
static int lds_offset(const wt_operand *operand, int line, int k) {
    int panel = operand->panel_lines;
    if (operand->staging == WT_TRANSPOSED_READS)
        return ((line / panel * operand->depth + k) * panel + line % panel) * operand->bits / 8;
    return (line * operand->depth + k) * operand->bits / 8;
}

wt_access wt_operand_read(const wt_plan *plan, const wt_operand *operand) {
    wt_access read = {.phases = plan->target->lds[WT_LDS_READ_4 + wt_log2(operand->read_bytes / 4)],
                      .bytes = operand->read_bytes};
    for (int lane = 0; lane < plan->target->wave_size; lane++)
        read.offsets[lane] = lds_offset(operand, wt_bits_apply(&operand->reader.line, lane),
                                        wt_bits_apply(&operand->reader.k, lane));
    return read;
}

static wt_access write_access(const wt_plan *plan, const wt_operand *operand) {
    int bytes = operand->loads_per_pass * operand->bits / 8;
    wt_access write = {.phases = plan->target->lds[WT_LDS_WRITE_4 + wt_log2(bytes / 4)],
                       .bytes = bytes};
    for (int lane = 0; lane < plan->target->wave_size; lane++) {
        int panel = lane / wt_panel_blocks(operand) * operand->panel_lines;
        write.offsets[lane] = lds_offset(operand, panel + wt_bits_apply(&operand->block.line, lane),
                                         wt_bits_apply(&operand->block.k, lane));
    }
    return write;
}

// A lane's place and a constant have no bits in common, if the waves are a power of two. Otherwise
// their sum may carry, so every bit that could carry into a swizzled one counts as swizzled.
static void find_swizzled_bits(const wt_plan *plan, wt_operand *operand) {
    int row_bytes = wt_lds_row_bytes(operand);
    int touched = wt_bits_sources(&operand->swizzle) | wt_bits_targets(&operand->swizzle);
    int rows = touched / row_bytes, in_row = touched % row_bytes * 8 / operand->bits;
    bool by_panel = operand->staging == WT_TRANSPOSED_READS;
    operand->swizzled_line = by_panel ? in_row : rows;
    operand->swizzled_k = by_panel ? rows : in_row;
    if (!wt_is_power_of_two(plan->waves))
        operand->swizzled_line = by_panel ? operand->panel_lines - 1 : (2 << wt_log2(rows | 1)) - 1;
}

// Pieces that are written as they come land in order, so only transposed writes can conflict.
static void solve_swizzle(const wt_plan *plan, wt_operand *operand) {
    int row_bytes = wt_lds_row_bytes(operand), count = 1;
    wt_access accesses[WT_MAX_ACCESSES] = {wt_operand_read(plan, operand)};
    if (operand->staging == WT_TRANSPOSED_WRITES) {
        operand->block = block_of(operand);
        accesses[count++] = write_access(plan, operand);
    }
    operand->swizzle = wt_swizzle_solve(accesses, count, row_bytes);
    operand->read_ways = wt_conflict_ways(&accesses[0], &operand->swizzle);
    operand->write_ways = count > 1 ? wt_conflict_ways(&accesses[1], &operand->swizzle) : 1;
    find_swizzled_bits(plan, operand);
}

void wt_operand_lay_out(const wt_plan *plan, wt_operand *operand) {
    // The instruction takes a lane's scale for a whole fragment's worth of neighbouring k, even
    // where the lane's own elements lie in two runs.
    operand->holder = lanes_in_runs(plan, wt_fragment_k(plan));
    operand->reader = reader_of(plan, operand);
    operand->read_ways = operand->write_ways = 1;
    if (operand->vector) {
        wt_bit_map line_of_m = deal_columns(plan, operand);
        operand->holder.line = wt_bits_then(&operand->holder.line, &line_of_m);
        operand->reader.line = wt_bits_then(&operand->reader.line, &line_of_m);
    }
    if (plan->tiling.pipeline != WT_STREAMING)
        solve_swizzle(plan, operand);
}
