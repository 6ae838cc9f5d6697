// How an operand's tile goes through LDS, and in how many passes.
#include "gen/tile/operand.h"

enum { TRANSPOSED_READ_BYTES = 8 };

void wt_operand_choose_path(const wt_plan *plan, wt_operand *operand) {
    bool coded = plan->tiling.instruction->formats == WT_CODED_FORMATS;
    operand->run_k = coded ? 8 * WT_PIECE_BYTES / operand->bits : wt_fragment_k(plan);
    operand->read_bytes = wt_min(operand->run_k * operand->bits / 8, WT_PIECE_BYTES);
    operand->staging = operand->along_k ? WT_AS_IS : WT_TRANSPOSED_WRITES;
    if (!operand->along_k && plan->target->transposing_reads && operand->bits <= 16 &&
        operand->read_bytes >= TRANSPOSED_READ_BYTES) {
        operand->staging = WT_TRANSPOSED_READS;
        operand->read_bytes = TRANSPOSED_READ_BYTES;
    }
}

void wt_operand_cut(const wt_plan *plan, wt_operand *operand, int first_half) {
    int line_bytes = operand->depth * operand->bits / 8;
    int pass_bytes = plan->threads * WT_PIECE_BYTES;
    int grain = wt_lowest_bit(operand->lines | first_half);
    operand->panel_lines = wt_min(grain, 8 * WT_CACHE_LINE_BYTES / operand->bits);
    operand->loads_per_pass = 1;
    if (operand->staging == WT_TRANSPOSED_WRITES) {
        // The deepest block that leaves no thread idle, since it makes the widest writes.
        int loads = 8 * WT_PIECE_BYTES / operand->bits;
        while (loads * operand->bits > 8 * WT_REGISTER_BYTES && loads > 1 &&
               grain * line_bytes % (loads * pass_bytes) != 0)
            loads /= 2;
        operand->loads_per_pass = loads;
        pass_bytes *= loads;
    }
    operand->passes = wt_divide_up(operand->lines * line_bytes, pass_bytes);
    operand->half_passes =
        first_half * line_bytes % pass_bytes ? 0 : first_half * line_bytes / pass_bytes;
    // A last pass that overhangs the tile writes zeros, so it needs room too.
    operand->lds_bytes = operand->passes * pass_bytes;
    if (operand->staging == WT_TRANSPOSED_WRITES)
        operand->lds_bytes = wt_round_up(operand->lds_bytes, operand->panel_lines * line_bytes);
}
