// Hands each question about a plan to its family, and holds what the families have in common.
#include "gen/family.h"

#include <stdarg.h>

#include "gen/text.h"
#include "gen/tile/operand.h"

const char *const wt_pipeline_names[] = {[WT_INTERLEAVE] = "interleave",
                                         [WT_PING_PONG] = "ping_pong",
                                         [WT_STREAMING] = "streaming",
                                         [WT_WGMMA] = "wgmma"};

static const wt_family *family_for(bool is_attention, const wt_target *target) {
    if (target->id == WT_SM_90)
        return is_attention ? &wt_hopper_attention_family : &wt_hopper_family;
    return is_attention ? &wt_attention_family : &wt_gemm_family;
}

const wt_family *wt_family_of(const wt_spec *spec, const wt_target *target) {
    return family_for(wt_spec_is_attention(spec), target);
}

static const wt_family *family_of_plan(const wt_plan *plan) {
    return family_for(plan->is_attention, plan->target);
}

double wt_plan_cost(const wt_plan *plan, const int64_t sizes[WT_INDEX_COUNT], int cus) {
    return family_of_plan(plan)->cost(plan, sizes, cus);
}

wt_schedule wt_plan_schedule(const wt_plan *plan) {
    return family_of_plan(plan)->schedule(plan);
}

int wt_plan_facts(const wt_plan *plan, wt_fact facts[WT_MAX_FACTS]) {
    return family_of_plan(plan)->facts(plan, facts);
}

// Resources and layouts

int wt_plan_register_limit(const wt_plan *plan) {
    const wt_target *target = plan->target;
    int file = target->split_registers ? target->registers / 2 : target->registers;
    int share = file / wt_divide_up(plan->waves, target->simds_per_cu);
    return wt_min(share - share % target->register_granule, target->wave_registers);
}

int wt_plan_occupancy(const wt_plan *plan) {
    enum { MOST_WAVES_PER_SIMD = 4 };
    int most = MOST_WAVES_PER_SIMD * plan->target->simds_per_cu / plan->waves;
    int fitting = wt_target_occupancy(plan->target, plan->waves, plan->registers, plan->lds_bytes);
    return wt_max(1, wt_min(most, fitting));
}

void wt_plan_lay_out(wt_plan *plan) {
    for (int i = 0; i < plan->operand_count && plan->tiling.pipeline != WT_WGMMA; i++)
        wt_operand_lay_out(plan, &plan->operands[i]);
}

int wt_plan_operands(const wt_plan *plan, wt_operand_view views[WT_MAX_OPERANDS]) {
    for (int i = 0; i < plan->operand_count; i++) {
        const wt_operand *operand = &plan->operands[i];
        views[i] = (wt_operand_view){.parameter = operand->parameter,
                                     .operand = operand,
                                     .lines = operand->lines,
                                     .depth = operand->depth,
                                     .fragment_k = wt_fragment_k(plan),
                                     .in_lds = plan->tiling.pipeline != WT_STREAMING};
        if (wt_lanes_stage(plan))
            views[i].read = wt_operand_read(plan, operand);
    }
    return plan->operand_count;
}

// Refusals

bool wt_target_allows(const wt_target *target, const wt_schedule *pinned,
                      wt_diagnostic *diagnostic) {
    return target->id == WT_SM_90 || pinned->value[WT_SET_PIPELINE][0] != WT_WGMMA ||
           wt_refuse(diagnostic, pinned->at[WT_SET_PIPELINE],
                     "%s has no wgmma; give that setting a line with arch=sm_90", target->name);
}

bool wt_schedule_allows(const wt_schedule *pinned, const wt_instruction *instruction) {
    const int *mfma = pinned->value[WT_SET_MFMA];
    return !mfma[0] ||
           (mfma[0] == instruction->m && mfma[1] == instruction->n && mfma[2] == instruction->k);
}

bool wt_refuse_instruction(const wt_plan *plan, wt_type type, const wt_schedule *pinned,
                           bool (*is_possible)(const wt_plan *, const wt_instruction *),
                           wt_diagnostic *diagnostic) {
    const int *mfma = pinned->value[WT_SET_MFMA];
    char shapes[160] = "";
    for (const wt_instruction *row = wt_instructions; row < wt_instructions + wt_instruction_count;
         row++)
        if (is_possible(plan, row))
            wt_append(shapes, sizeof shapes, ", ", "%dx%dx%d", row->m, row->n, row->k);
    return wt_refuse(diagnostic, pinned->at[WT_SET_MFMA],
                     "%s has no %dx%dx%d instruction for %s; it has %s", plan->target->name,
                     mfma[0], mfma[1], mfma[2], wt_types[type].name, shapes);
}

wt_location wt_blame(const wt_schedule *pinned, wt_setting setting) {
    for (int other = 0; !pinned->value[setting][0] && other < WT_SETTING_COUNT; other++)
        if (pinned->value[other][0])
            setting = other;
    return pinned->at[setting];
}

// Facts

void wt_say(wt_fact *fact, const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    *fact = (wt_fact){.name = name};
    vsnprintf(fact->value, sizeof fact->value, format, arguments);
    va_end(arguments);
}

void wt_say_number(wt_fact *fact, const char *name, int number) {
    wt_say(fact, name, "%d", number);
    fact->is_number = true;
}

int wt_say_conflicts(wt_fact *facts, const wt_plan *plan) {
    int read_ways = 1, write_ways = 1;
    for (int i = 0; i < plan->operand_count; i++) {
        read_ways = wt_max(read_ways, plan->operands[i].read_ways);
        write_ways = wt_max(write_ways, plan->operands[i].write_ways);
    }
    wt_say_number(&facts[0], "lds_read_ways", read_ways);
    wt_say_number(&facts[1], "lds_write_ways", write_ways);
    return 2;
}

const char *wt_path_of(const wt_plan *plan, const wt_operand *operand) {
    bool direct = plan->tiling.stages > 1;
    if (plan->tiling.pipeline == WT_STREAMING)
        return "straight to registers";
    if (operand->staging == WT_TRANSPOSED_WRITES)
        return "transposed in registers, then to LDS";
    if (operand->staging == WT_TRANSPOSED_READS)
        return direct ? "straight to LDS, read transposed"
                      : "through registers to LDS, read transposed";
    return direct ? "straight to LDS" : "through registers to LDS";
}
