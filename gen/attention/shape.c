// From a tiling to the operands, LDS and registers of attention.
#include "gen/attention/attention.h"
#include "gen/culprits.h"

enum { ELEMENT_BITS = 16, MOST_FRAGMENT_K = 8 };

// LDS has k in panels of a power of two of columns, one after another, as if they were more lines.
static void shape_keys(wt_plan *plan, wt_operand *keys) {
    int tile_keys = plan->tiling.tile[WT_COLUMNS], padded = wt_padded_d(plan);
    keys->depth = wt_min(wt_lowest_bit(padded), 8 * WT_CACHE_LINE_BYTES / ELEMENT_BITS);
    keys->lines = tile_keys * (padded / keys->depth);
    keys->fragments = tile_keys / plan->tiling.instruction->m;
    keys->along_k = !plan->attention.keys_last[WT_KEYS];
    wt_operand_choose_path(plan, keys);
    // So that a lane's scores are the keys of its fragment in the second product.
    keys->vector = wt_fragment_k(plan);
}

static void shape_values(wt_plan *plan, wt_operand *values) {
    int edge = plan->tiling.instruction->m;
    values->depth = plan->tiling.tile[WT_COLUMNS];
    values->lines = wt_round_up(plan->attention.widths[WT_VALUES], edge);
    values->fragments = values->lines / edge;
    values->along_k = plan->attention.keys_last[WT_VALUES];
    wt_operand_choose_path(plan, values);
    values->vector = 2 * WT_LEAST_VECTOR;
    if (values->staging == WT_TRANSPOSED_READS ||
        values->lines % wt_run_lines(plan, values->vector))
        values->vector = WT_LEAST_VECTOR;
    plan->vector = values->vector;
}

static void shape_operands(wt_plan *plan) {
    plan->operand_count = 2;
    plan->buffer_bytes = 0;
    for (int i = 0; i < plan->operand_count; i++) {
        wt_operand *operand = &plan->operands[i];
        *operand = (wt_operand){.parameter = plan->attention.parameters[i],
                                .side = WT_COLUMNS,
                                .bits = ELEMENT_BITS,
                                .waves = 1,
                                .lds_start = plan->buffer_bytes};
        (i == WT_KEYS ? shape_keys : shape_values)(plan, operand);
        operand->group_lines = wt_run_lines(plan, operand->vector);
        wt_operand_cut(plan, operand, 0);
        plan->buffer_bytes += operand->lds_bytes;
    }
    plan->lds_bytes = plan->buffer_bytes * wt_attention_buffers(plan);
}

bool wt_attention_loads_directly(const wt_plan *plan) {
    const wt_attention_problem *problem = &plan->attention;
    bool can = plan->target->direct_to_lds && !problem->paged;
    for (int i = 0; i < WT_COUNT_OF(problem->parameters); i++)
        can &= problem->stored_bits[i] == ELEMENT_BITS && !problem->keys_last[i];
    return can;
}

int wt_read_ahead(const wt_plan *plan) {
    enum { LDS_LATENCY = 192, LEAST = 3, MOST = 6 };
    const wt_tiling *tiling = &plan->tiling;
    int cycles =
        wt_row_fragments(plan) * tiling->k_pack * tiling->instruction->cycles[plan->target->id];
    return wt_max(LEAST, wt_min(MOST, LDS_LATENCY / cycles));
}

static int count_registers(const wt_plan *plan) {
    enum { OTHERS = 30, FOR_EACH_ROW = 6 };
    int rows = plan->tiling.tile[WT_ROWS] / plan->waves, lanes = plan->target->wave_size;
    int scores = rows * plan->tiling.tile[WT_COLUMNS] / lanes;
    int sums = rows * plan->operands[WT_VALUES].lines / lanes + scores;
    int working = rows * wt_padded_d(plan) / lanes / 2 + scores / 2 + OTHERS +
                  FOR_EACH_ROW * wt_row_fragments(plan) +
                  wt_read_ahead(plan) * wt_fragment_k(plan) / 2;
    for (int i = 0; i < plan->operand_count; i++)
        working += plan->operands[i].passes * plan->operands[i].loads_per_pass *
                   (plan->tiling.stages > 1 ? 1 : plan->attention.stored_bits[i] / 4 + 1);
    // Scores are made in one file, and worked on in the other.
    return plan->target->split_registers ? wt_max(sums, working + scores) : sums + working;
}

// The search keeps one tile's refusal, so this has to hold for all of them.
static bool refuse_listed_tiles(wt_diagnostic *diagnostic) {
    return wt_refuse_own_choice(diagnostic, "each needs too much LDS or too many registers");
}

static bool check_choices(const wt_plan *plan, const wt_schedule *pinned,
                          wt_diagnostic *diagnostic) {
    const wt_tiling *tiling = &plan->tiling;
    const wt_instruction *mfma = tiling->instruction;
    int pairs = 2 * plan->target->simds_per_cu, keys = tiling->tile[WT_COLUMNS];
    int per_pack = wt_operand_elements(mfma, plan->target), fragment_k = wt_fragment_k(plan);
    int least_keys = wt_max(mfma->m, wt_slice_k(tiling));
    if (tiling->pipeline == WT_STREAMING)
        return wt_refuse(diagnostic, pinned->at[WT_SET_PIPELINE],
                         "attention has no streaming pipeline; use interleave or ping_pong");
    if (tiling->stages > 1 && (tiling->stages > 2 || tiling->pipeline != WT_INTERLEAVE ||
                               !wt_attention_loads_directly(plan)))
        return wt_refuse(diagnostic, pinned->at[WT_SET_STAGES],
                         "attention takes stages=1, or stages=2 on gfx950 with pipeline=interleave "
                         "and a 16-bit k and v that have no pages and the head size last");
    if (!wt_is_power_of_two(plan->waves) || plan->waves > pairs ||
        (tiling->pipeline == WT_PING_PONG && plan->waves != pairs))
        return wt_refuse(
            diagnostic, wt_blame(pinned, WT_SET_WAVES),
            "attention takes a power of two of waves up to %d, and ping_pong takes %d, "
            "not %d",
            pairs, pairs, plan->waves);
    if (!wt_is_power_of_two(tiling->k_pack) || fragment_k < WT_LEAST_VECTOR ||
        fragment_k > MOST_FRAGMENT_K)
        return wt_refuse(
            diagnostic, wt_blame(pinned, WT_SET_K_PACK),
            "k_pack=%d does not suit this instruction; use a power of two from %d up to %d",
            tiling->k_pack, wt_max(1, WT_LEAST_VECTOR / per_pack), MOST_FRAGMENT_K / per_pack);
    bool suits = tiling->tile[WT_ROWS] % (plan->waves * mfma->n) == 0 && wt_is_power_of_two(keys) &&
                 keys >= least_keys;
    if (!suits && !pinned->value[WT_SET_TILE][0])
        return refuse_listed_tiles(diagnostic);
    if (!suits)
        return wt_refuse(
            diagnostic, pinned->at[WT_SET_TILE],
            "a tile of %dx%d does not suit %d waves of %dx%d instructions; its queries "
            "must be a multiple of %d, and its keys a power of two, at least %d",
            tiling->tile[WT_ROWS], keys, plan->waves, mfma->m, mfma->n, plan->waves * mfma->n,
            least_keys);
    return true;
}

static bool refuse_resources(const wt_plan *plan, const wt_schedule *pinned,
                             wt_diagnostic *diagnostic) {
    const wt_target *target = plan->target;
    const int *tile = plan->tiling.tile;
    wt_location at = pinned->at[WT_SET_TILE];
    if (!pinned->value[WT_SET_TILE][0])
        return refuse_listed_tiles(diagnostic);
    // A second buffer counts against the tile only if the schedule asks for it.
    bool asks =
        pinned->value[WT_SET_PIPELINE][0] == WT_PING_PONG || pinned->value[WT_SET_STAGES][0] > 1;
    int bytes = asks ? plan->lds_bytes : plan->buffer_bytes;
    if (bytes > target->lds_bytes)
        return wt_refuse(diagnostic, at,
                         "a tile of %dx%d needs %d bytes of LDS, and %s has %d; use fewer keys%s",
                         tile[0], tile[1], bytes, target->name, target->lds_bytes,
                         plan->buffer_bytes <= target->lds_bytes
                             ? ", or pipeline=interleave with stages=1"
                             : "");
    if (plan->registers <= wt_plan_register_limit(plan))
        return wt_refuse(
            diagnostic, at,
            "a tile of %dx%d needs too many of %s's registers with one buffer, and too much of its LDS with two; use a smaller tile",
            tile[0], tile[1], target->name);
    return wt_refuse(diagnostic, at,
                     "a tile of %dx%d on %d waves needs about %d registers a lane, and %s has %d "
                     "for each; use a smaller tile",
                     tile[0], tile[1], plan->waves, plan->registers, target->name,
                     wt_plan_register_limit(plan));
}

bool wt_attention_shape(wt_plan *plan, const wt_schedule *pinned, wt_diagnostic *diagnostic) {
    plan->waves = plan->tiling.waves[WT_ROWS];
    plan->threads = plan->waves * plan->target->wave_size;
    plan->registers = 0;
    if (!check_choices(plan, pinned, diagnostic))
        return false;
    shape_operands(plan);
    plan->registers = count_registers(plan);
    if (plan->lds_bytes > plan->target->lds_bytes || plan->registers > wt_plan_register_limit(plan))
        return refuse_resources(plan, pinned, diagnostic);
    plan->occupancy = wt_plan_occupancy(plan);
    return true;
}
