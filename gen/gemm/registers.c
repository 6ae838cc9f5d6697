// Estimates a plan's registers. The compiler has the last word.
#include "gen/gemm/gemm.h"

enum { REGISTER_BITS = 32 };

static int registers_of(int elements, int bits) {
    return wt_divide_up(elements * bits, REGISTER_BITS);
}

int wt_sum_registers(const wt_plan *plan) {
    return registers_of(plan->shares[WT_ROWS].fragments * plan->shares[WT_COLUMNS].fragments *
                            wt_result_sums(plan->tiling.instruction, plan->target),
                        wt_types[plan->gemm.accumulator].bits);
}

// What one fragment takes at each step of its way.
typedef struct {
    int stored, staged, ready;
} fragment_registers;

static fragment_registers fragment_of(const wt_plan *plan, wt_side side) {
    const wt_format *format = &plan->gemm.formats[side];
    wt_scale_table table = wt_scale_table_of(plan, side);
    int elements = wt_fragment_k(plan), bits = plan->operands[side].bits;
    int entries = wt_divide_up(table.per_fragment, table.lines);
    int scales = entries * registers_of(table.entry_bytes, 8);
    return (fragment_registers){
        .stored = registers_of(elements, wt_types[format->stored].bits) +
                  2 * entries * format->scale_loads,
        .staged = registers_of(elements, bits) + scales,
        .ready = registers_of(elements, format->widened ? 16 : bits) +
                 (format->scaling == WT_DEQUANTISED ? 0 : scales),
    };
}

static int fragments_registers(const wt_plan *plan, wt_side side) {
    const wt_tiling *tiling = &plan->tiling;
    const wt_share *share = &plan->shares[side];
    fragment_registers one = fragment_of(plan, side);
    bool widened = plan->gemm.formats[side].widened;
    int slices = tiling->tile_k / wt_slice_k(tiling);
    int half = wt_max(share->half_fragments, share->fragments - share->half_fragments);
    if (tiling->pipeline == WT_STREAMING)
        return share->fragments * (slices / plan->waves * one.stored + 2) + widened * one.ready;
    if (tiling->pipeline == WT_INTERLEAVE)
        return share->fragments * (one.staged + one.ready);
    return slices * (side == WT_ROWS ? half : share->fragments) * one.ready + widened * one.staged;
}

static int staging_registers(const wt_plan *plan, const wt_operand *operand) {
    enum { TRANSPOSING_ADDRESSES = 8, REALIGNING = 4, SCALE_ADDRESSES = 2 };
    const wt_format *format = &plan->gemm.formats[operand->side];
    int registers = operand->passes + (operand->staging == WT_AS_IS ? 0 : TRANSPOSING_ADDRESSES);
    if (plan->tiling.stages == 1)
        registers +=
            operand->passes * operand->loads_per_pass *
            registers_of(8 * WT_PIECE_BYTES / operand->bits, wt_types[format->stored].bits);
    wt_scale_table table = wt_scale_table_of(plan, operand->side);
    return registers + plan->tiling.realign * REALIGNING +
           table.passes * (table.line_registers + SCALE_ADDRESSES);
}

// All that the main loop keeps beside the sums.
static int working_registers(const wt_plan *plan) {
    enum { ADDRESSES = 16, DIRECT_ADDRESSES = 12, FOLDED_ACCUMULATORS = 2 };
    enum { WHOLE_ADDRESSES = 32 }; // NVIDIA has no windows, and no scalar registers to keep them in
    const wt_gemm *gemm = &plan->gemm;
    int registers = (plan->tiling.stages > 1 ? DIRECT_ADDRESSES : ADDRESSES) +
                    (plan->target->vendor == WT_NVIDIA ? WHOLE_ADDRESSES : 0) +
                    fragments_registers(plan, WT_ROWS) + fragments_registers(plan, WT_COLUMNS);
    for (int i = 0; i < gemm->operand_count && plan->tiling.pipeline != WT_STREAMING; i++)
        registers += staging_registers(plan, &plan->operands[i]);
    int partials = gemm->folds * FOLDED_ACCUMULATORS +
                   gemm->shifted * (plan->shares[WT_COLUMNS].fragments + FOLDED_ACCUMULATORS);
    return registers +
           registers_of(partials * wt_result_sums(plan->tiling.instruction, plan->target),
                        wt_types[gemm->sum].bits);
}

// Sums that do not fit beside the rest go to a file that only the matrix unit uses, all of them.
// Sums that are folded into never go there.
bool wt_gemm_count_registers(wt_plan *plan) {
    const wt_target *target = plan->target;
    int sums = wt_sum_registers(plan), working = working_registers(plan);
    int larger = wt_max(sums, working);
    plan->registers = target->split_registers && !plan->gemm.folds ? larger : sums + working;
    if (larger > target->vector_registers && target->wave_registers > target->vector_registers)
        plan->registers = wt_max(plan->registers, larger + target->vector_registers);
    return plan->registers <= wt_plan_register_limit(plan);
}
