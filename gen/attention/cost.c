// Ranks plans for attention, from counts of instructions and the rates fitted for GEMM.
#include "gen/attention/attention.h"

// At the power limit every cycle takes this long, in cycles of the peak clock, and one of MFMA
// takes one more, or more still for a 32x32 instruction.
static const double POWER_IDLE = 0.8, POWER_WIDE = 1.3;
static const double SHARING_LATENCIES = 8, UNSHARED_SLOWDOWN = 1.2;

// The cycles of a SIMD that one wave takes for a tile of keys, and those of LDS.
typedef struct {
    double matrix, vector, lds;
} tile_cycles;

static tile_cycles cycles_of(const wt_plan *plan) {
    enum { SLOT = 4, SCORE_SLOTS = 3, ADJUSTING_SLOTS = 10, PIECE_SLOTS = 5, OTHER_SLOTS = 48 };
    const wt_instruction *mfma = plan->tiling.instruction;
    double rows = (double)plan->tiling.tile[WT_ROWS] / plan->waves;
    double keys = plan->tiling.tile[WT_COLUMNS];
    double widths = wt_padded_d(plan) + plan->operands[WT_VALUES].lines, slots = OTHER_SLOTS;
    for (int i = 0; i < plan->operand_count; i++) {
        const wt_operand *operand = &plan->operands[i];
        slots += operand->passes * operand->loads_per_pass *
                 (plan->tiling.stages > 1 ? 1 : PIECE_SLOTS) *
                 (1 + plan->attention.paged + (operand->staging == WT_TRANSPOSED_WRITES) +
                  2 * (plan->attention.stored_bits[i] == 8));
    }
    slots += rows * keys / plan->target->wave_size *
             (SCORE_SLOTS + (double)plan->target->transcendental_cycles / SLOT +
              plan->attention.adjusted * ADJUSTING_SLOTS);
    double sharing_a_read = plan->tiling.pipeline == WT_WGMMA ? 4 : 1; // waves
    return (tile_cycles){
        .matrix =
            rows * keys * widths / (mfma->m * mfma->n * mfma->k) * mfma->cycles[plan->target->id],
        .vector = SLOT * slots,
        .lds = 2 * keys * widths / (4 * plan->target->lds[WT_LDS_READ_16]->banks) *
               (1 / sharing_a_read + 2.0 / plan->waves),
    };
}

// For a CU to take one tile of each of `together` workgroups.
static double step_cycles(const wt_plan *plan, double together, double latency) {
    // Cycles that nothing hides.
    enum { LATENCIES = 300, PHASE_CHANGE = 150, BARRIERS = 60 };
    tile_cycles wave = cycles_of(plan);
    const wt_instruction *mfma = plan->tiling.instruction;
    bool ping_pong =
        plan->tiling.pipeline != WT_INTERLEAVE && plan->waves > plan->target->simds_per_cu;
    double simds = plan->target->simds_per_cu, waves = together * plan->waves;
    // The first cycles of an MFMA are closed to vector instructions.
    double closed =
        wt_smaller(1, plan->target->closed_cycles / (double)mfma->cycles[plan->target->id]);
    double shared = wt_larger(wave.matrix, wave.vector + closed * wave.matrix);
    // Ping-pong's phases wait for the longer one. Waves that drift apart may both want one unit.
    double busy =
        shared + (ping_pong ? PHASE_CHANGE : BARRIERS + 0.03 * (wave.matrix + wave.vector));
    double alone =
        ping_pong ? 2 * busy
                  : wt_larger(1, plan->waves / simds) * (wave.matrix + wave.vector) + LATENCIES;
    return wt_larger(wt_larger(waves / simds * busy, waves * wave.lds), wt_larger(alone, latency));
}

static double round_cycles(const wt_plan *plan, double together, double key_tiles, double latency) {
    enum { ENDS_IN_LATENCIES = 4 };
    return (key_tiles + 1) * step_cycles(plan, together, latency) + ENDS_IN_LATENCIES * latency;
}

// It runs as many at once as fit, and then the rest, which go faster.
static double busiest_cu_cycles(const wt_plan *plan, double mean_workgroups, double key_tiles,
                                double latency) {
    int workgroups = (int)wt_smaller(mean_workgroups + 0.98, 1 << 30),
        rest = workgroups % plan->occupancy;
    int rounds = workgroups / plan->occupancy;
    return rounds * round_cycles(plan, plan->occupancy, key_tiles, latency) +
           (rest > 0 || rounds == 0 ? round_cycles(plan, wt_max(rest, 1), key_tiles, latency) : 0);
}

double wt_attention_cost(const wt_plan *plan, const wt_cost_model *model,
                         const int64_t sizes[WT_INDEX_COUNT], int cus) {
    const wt_attention_problem *problem = &plan->attention;
    const int *tile = plan->tiling.tile;
    double batch = wt_larger((double)sizes[WT_BATCH], 1),
           latency = model->near_latency + model->far_latency;
    double heads = batch * wt_larger((double)sizes[WT_H] / problem->group, 1);
    double queries = wt_larger((double)sizes[WT_SQ] / (problem->packed ? batch : 1), 1);
    double keys = wt_larger((double)sizes[WT_SK] /
                                (problem->ragged && !problem->paged && problem->packed ? batch : 1),
                            1);
    double row_tiles =
        wt_divide_up((int)wt_smaller(queries * problem->group, 1 << 30), tile[WT_ROWS]);
    double seen =
        problem->window
            ? wt_smaller(keys, (double)problem->window + wt_smaller(queries, tile[WT_ROWS]))
        : problem->causal ? keys - wt_smaller(keys, queries) * (row_tiles - 1) / (2 * row_tiles)
                          : keys;
    double key_tiles = seen / tile[WT_COLUMNS] + 0.5, places = (double)cus * plan->occupancy;
    double parts = plan->tiling.stream_k ? wt_larger(1, wt_smaller(places / (heads * row_tiles),
                                                                   key_tiles / WT_LEAST_PART_TILES))
                                         : plan->tiling.split_k;
    double workgroups = heads * row_tiles * parts;
    double on_cus = busiest_cu_cycles(plan, workgroups / cus, key_tiles / parts, latency);
    // Unless the lengths share out the work, the longest sequence may well be twice the mean.
    bool uneven = (problem->ragged && batch > 1) || (problem->causal && !problem->window);
    if (uneven && !plan->tiling.stream_k)
        on_cus = wt_larger(on_cus, round_cycles(plan, 1,
                                                wt_smaller(2 * seen, keys * (1 + problem->ragged)) /
                                                    tile[WT_COLUMNS] / parts,
                                                latency));

    double key_bytes = (problem->widths[WT_KEYS] * problem->stored_bits[WT_KEYS] +
                        problem->widths[WT_VALUES] * problem->stored_bits[WT_VALUES]) /
                       8.0;
    double chip = wt_smaller(1, (double)cus / plan->target->default_cus);
    double on_chip = heads * seen * key_bytes / chip *
                     wt_larger(1 / model->memory_rate, row_tiles / model->l2_rate);
    double at_limit = heads * row_tiles * key_tiles * cycles_of(plan).matrix * plan->waves /
                      (plan->target->simds_per_cu * cus) *
                      (plan->tiling.instruction->m > 16 ? POWER_WIDE : 1);
    double cycles = wt_larger(on_cus, on_chip) + 0.1 * wt_smaller(on_cus, on_chip);
    cycles = wt_larger(cycles, at_limit + POWER_IDLE * cycles);
    // Sharing by length takes a while to work out, and spares the wait for the longest sequence.
    if (plan->tiling.stream_k)
        cycles += SHARING_LATENCIES * latency;
    else if (problem->ragged && batch > 1)
        cycles *= UNSHARED_SLOWDOWN;
    double partial_bytes = parts > 1
                               ? workgroups * wt_smaller(tile[WT_ROWS], queries * problem->group) *
                                     problem->widths[WT_VALUES] * 8
                               : 0;
    return model->launch + cycles +
           wt_plan_shares_k(plan) * (model->finish + latency * (2 + parts / 8) +
                                     partial_bytes / (chip * model->store_rate));
}

double wt_attention_fitted_cost(const wt_plan *plan, const int64_t sizes[WT_INDEX_COUNT], int cus) {
    return wt_attention_cost(plan, &wt_cost_models[plan->target->id], sizes, cus);
}
