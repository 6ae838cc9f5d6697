// A plan in words: as the schedule that pins it, and as facts for people and for the cache's key.
#include <stdarg.h>

#include "gen/gemm/gemm.h"
#include "gen/text.h"

const char *const wt_pipeline_names[] = {
    [WT_INTERLEAVE] = "interleave", [WT_PING_PONG] = "ping_pong", [WT_STREAMING] = "streaming"};

wt_schedule wt_plan_schedule(const wt_plan *plan) {
    const wt_tiling *tiling = &plan->tiling;
    wt_side m = plan->gemm.index[WT_ROWS] == WT_M ? WT_ROWS : WT_COLUMNS, n = !m;
    return (wt_schedule){.targets = 1U << plan->target->id,
                         .value = {
                             [WT_SET_TILE] = {tiling->tile[m], tiling->tile[n], tiling->tile_k},
                             [WT_SET_WAVES] = {tiling->waves[m], tiling->waves[n]},
                             [WT_SET_MFMA] = {tiling->instruction->m, tiling->instruction->n,
                                              tiling->instruction->k},
                             [WT_SET_K_PACK] = {tiling->k_pack},
                             [WT_SET_SPLIT_K] = {tiling->split_k},
                             [WT_SET_WAVE_ORDER] = {(int)plan->gemm.index[tiling->wave_order]},
                             [WT_SET_PIPELINE] = {(int)tiling->pipeline},
                             [WT_SET_STREAM_K] = {1 + tiling->stream_k},
                             [WT_SET_STAGES] = {tiling->stages},
                             [WT_SET_REALIGN] = {tiling->realign ? 2 : 0},
                         }};
}

__attribute__((format(printf, 3, 4))) static void say(wt_fact *fact, const char *name,
                                                      const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    *fact = (wt_fact){.name = name};
    vsnprintf(fact->value, sizeof fact->value, format, arguments);
    va_end(arguments);
}

static void count(wt_fact *fact, const char *name, int number) {
    say(fact, name, "%d", number);
    fact->is_number = true;
}

static const char *path_of(const wt_plan *plan, const wt_operand *operand) {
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

// Says nothing of an operand that the matrix unit takes as it is stored.
static bool say_conversion(wt_fact *fact, const char *name, const wt_gemm *gemm, wt_side side) {
    static const char *const scalings[] = {[WT_DEQUANTISED] = "scaled as it is widened",
                                           [WT_FOLDED] = "scaled in the sums of each group",
                                           [WT_MICROSCALED] = "scaled by the instruction"};
    const wt_format *format = &gemm->formats[side];
    *fact = (wt_fact){.name = name};
    if (wt_is_recoded(format))
        wt_append(fact->value, sizeof fact->value, "", "%s to bytes of %s as it is loaded",
                  wt_types[format->stored].name, wt_types[format->staged].name);
    if (format->widened)
        wt_append(fact->value, sizeof fact->value, ", ", "widened to %s",
                  wt_types[gemm->element].name);
    if (format->scaling)
        wt_append(fact->value, sizeof fact->value, ", ", "%s", scalings[format->scaling]);
    if (format->recode_steps + format->widen_steps > 0)
        wt_append(fact->value, sizeof fact->value, "; ", "about %d instructions for 4 elements",
                  format->recode_steps + format->widen_steps);
    return fact->value[0];
}

int wt_plan_facts(const wt_plan *plan, wt_fact facts[WT_MAX_FACTS]) {
    const wt_tiling *tiling = &plan->tiling;
    wt_schedule schedule = wt_plan_schedule(plan);
    const int *tile = schedule.value[WT_SET_TILE], *waves = schedule.value[WT_SET_WAVES];
    const int *mfma = schedule.value[WT_SET_MFMA];
    const wt_operand *x = &plan->operands[plan->gemm.index[WT_ROWS] != WT_M];
    const wt_operand *y = &plan->operands[plan->gemm.index[WT_ROWS] == WT_M];
    wt_fact *fact = facts;
    say(fact++, "pipeline", "%s", wt_pipeline_names[tiling->pipeline]);
    say(fact++, "tile", "%dx%dx%d", tile[0], tile[1], tile[2]);
    say(fact++, "waves", "%dx%d", waves[0], waves[1]);
    say(fact++, "mfma", "%dx%dx%d", mfma[0], mfma[1], mfma[2]);
    count(fact++, "k_pack", tiling->k_pack);
    say(fact++, "wave_order", "%s", wt_index_names[plan->gemm.index[tiling->wave_order]]);
    count(fact++, "stages", tiling->stages);
    say(fact++, "realign", "%s", tiling->realign ? "on" : "off");
    count(fact++, "split_k", tiling->split_k);
    say(fact++, "stream_k", "%s", tiling->stream_k ? "on" : "off");
    say(fact++, "first_operand", "%s", path_of(plan, x));
    say(fact++, "second_operand", "%s", path_of(plan, y));
    fact += say_conversion(fact, "first_conversion", &plan->gemm, x->side);
    fact += say_conversion(fact, "second_conversion", &plan->gemm, y->side);
    int read_ways = 1, write_ways = 1;
    for (int i = 0; i < plan->gemm.operand_count; i++) {
        read_ways = wt_max(read_ways, plan->operands[i].read_ways);
        write_ways = wt_max(write_ways, plan->operands[i].write_ways);
    }
    count(fact++, "lds_read_ways", read_ways);
    count(fact++, "lds_write_ways", write_ways);
    count(fact++, "store_bytes", plan->vector * wt_type_bytes(plan->gemm.output));
    return (int)(fact - facts);
}
