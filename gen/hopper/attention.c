// Plans attention for sm_90, on wgmma. Its problem, costs and grids are those of every target.
#include "gen/attention/attention.h"

#include <string.h>

#include "gen/hopper/hopper.h"

enum { WAVE_ROWS = 16, PANEL = 64, ELEMENT_BYTES = 2, VECTOR = 8, OTHER_REGISTERS = 48 };
enum { LEAST_STAGES = 2 };

static int pin(const wt_schedule *pinned, wt_setting setting) {
    return pinned->value[setting][0];
}

static bool check_choices(const wt_plan *plan, const wt_schedule *pinned,
                          wt_diagnostic *diagnostic) {
    const int *tile = plan->tiling.tile;
    int pipeline = pin(pinned, WT_SET_PIPELINE);
    if ((pipeline && pipeline != WT_WGMMA) || pin(pinned, WT_SET_MFMA) ||
        pin(pinned, WT_SET_K_PACK))
        return wt_refuse(diagnostic, wt_blame(pinned, WT_SET_PIPELINE),
                         "on sm_90 attention has only pipeline=wgmma, and no mfma or k_pack");
    for (int side = 0; side < WT_SIDES; side++)
        if (tile[side] != PANEL && tile[side] != 2 * PANEL)
            return wt_refuse(diagnostic, wt_blame(pinned, WT_SET_TILE),
                             "on sm_90 a tile of attention has 64 or 128 queries, and 64 or 128 "
                             "keys");
    int waves = pin(pinned, WT_SET_WAVES);
    return !waves || waves * WAVE_ROWS == tile[WT_ROWS] ||
           wt_refuse(diagnostic, pinned->at[WT_SET_WAVES],
                     "on sm_90 attention takes 4 waves with 64 queries, or 8 with 128");
}

// LDS holds k and v as they are stored, with their head size padded to whole panels.
static void shape_operand(wt_plan *plan, int which) {
    int keys = plan->tiling.tile[WT_COLUMNS];
    int width = wt_round_up(plan->attention.widths[which], PANEL);
    bool along_k = plan->attention.keys_last[which] == (which == WT_VALUES);
    int lines = which == WT_KEYS ? keys : width;
    plan->operands[which] = (wt_operand){
        .parameter = plan->attention.parameters[which],
        .side = WT_COLUMNS,
        .lines = lines,
        .depth = along_k ? PANEL : keys + width - lines,
        .along_k = along_k,
        .bits = 8 * ELEMENT_BYTES,
        .waves = 1,
        .fragments = lines / plan->tiling.instruction->m,
        .staging = along_k ? WT_AS_IS : WT_TRANSPOSED_READS,
        .panel_lines = PANEL,
        .lds_start = plan->buffer_bytes,
        .lds_bytes = keys * width * ELEMENT_BYTES,
        .read_ways = 1,
        .write_ways = 1,
    };
    plan->buffer_bytes += plan->operands[which].lds_bytes;
}

// The signals come first, then the queries, then the ring.
static bool place_ring(wt_plan *plan, const wt_schedule *pinned, wt_diagnostic *diagnostic) {
    int start = WT_RING_ALIGNMENT + plan->tiling.tile[WT_ROWS] * ELEMENT_BYTES *
                                        wt_round_up(plan->attention.widths[WT_KEYS], PANEL);
    return wt_place_ring(plan, start, LEAST_STAGES, pinned, diagnostic);
}

// A lane has its sums, its scores, and half as many registers again of weights.
static bool count_registers(wt_plan *plan, const wt_schedule *pinned, wt_diagnostic *diagnostic) {
    int scores = plan->tiling.tile[WT_COLUMNS] / 2, limit = wt_split_registers(plan).consumer;
    plan->registers = plan->operands[WT_VALUES].lines / 2 + scores + scores / 2 + OTHER_REGISTERS;
    return plan->registers <= limit ||
           wt_refuse(diagnostic, wt_blame(pinned, WT_SET_TILE),
                     "this tile needs about %d registers a lane, and wgmma has %d; use 64 keys",
                     plan->registers, limit);
}

static bool shape(wt_plan *plan, const wt_schedule *pinned, wt_diagnostic *diagnostic) {
    if (!check_choices(plan, pinned, diagnostic))
        return false;
    plan->waves = plan->tiling.waves[WT_ROWS] = plan->tiling.tile[WT_ROWS] / WAVE_ROWS;
    plan->threads = plan->waves * plan->target->wave_size;
    plan->operand_count = 2;
    plan->vector = VECTOR;
    plan->occupancy = 1;
    plan->buffer_bytes = 0;
    shape_operand(plan, WT_KEYS);
    shape_operand(plan, WT_VALUES);
    return count_registers(plan, pinned, diagnostic) && place_ring(plan, pinned, diagnostic);
}

static bool candidates(const wt_spec *spec, const wt_target *target, const wt_schedule *pinned,
                       wt_visitor visit, void *context, wt_diagnostic *diagnostic) {
    static const int tiles[][WT_SIDES] = {{128, 128}, {128, 64}, {64, 128}, {64, 64}};
    wt_plan plan = {.target = target,
                    .is_attention = true,
                    .attention = wt_attention_problem_of(spec),
                    .tiling = {.pipeline = WT_WGMMA, .waves = {1, 1}, .k_pack = 1}};
    plan.tiling.instruction = wt_wgmma_instruction(target, plan.attention.element);
    if (!wt_attention_check_splits(pinned, diagnostic))
        return false;
    bool is_pinned = pin(pinned, WT_SET_TILE), found = false;
    for (int i = 0; i < (is_pinned ? 1 : WT_COUNT_OF(tiles)); i++) {
        memcpy(plan.tiling.tile, is_pinned ? pinned->value[WT_SET_TILE] : tiles[i], sizeof *tiles);
        wt_diagnostic why;
        if (shape(&plan, pinned, &why)) {
            wt_attention_offer_splits(&plan, pinned, visit, context);
            found = true;
        } else if (i == 0 || why.lacks_culprit) { // other tiles may have other waves
            *diagnostic = why;
        }
    }
    return found;
}

static double cost(const wt_plan *plan, const int64_t sizes[WT_INDEX_COUNT], int cus) {
    wt_cost_model model = wt_hopper_model();
    return wt_attention_cost(plan, &model, sizes, cus);
}

static wt_schedule schedule_of(const wt_plan *plan) {
    wt_schedule schedule = wt_attention_family.schedule(plan);
    memset(schedule.value[WT_SET_MFMA], 0, sizeof *schedule.value);
    memset(schedule.value[WT_SET_K_PACK], 0, sizeof *schedule.value);
    return schedule;
}

static int facts_of(const wt_plan *plan, wt_fact facts[WT_MAX_FACTS]) {
    int count = wt_attention_family.facts(plan, facts);
    for (wt_fact *fact = facts; fact < facts + count; fact++)
        if (strcmp(fact->name, "mfma") == 0)
            wt_say(fact, "mfma", "%dx%dx%d", WT_WARPGROUP_ROWS, plan->tiling.tile[WT_COLUMNS],
                   plan->tiling.instruction->k);
    return count;
}

static void launches(wt_launches *b) {
    wt_attention_launches(b);
    b->record->launches[0].block += WT_PRODUCERS;
}

const wt_family wt_hopper_attention_family = {.candidates = candidates,
                                              .cost = cost,
                                              .schedule = schedule_of,
                                              .facts = facts_of,
                                              .launches = launches};
