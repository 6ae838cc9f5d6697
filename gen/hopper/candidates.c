// The wgmma tilings that are worth trying, and when to leave a GEMM to the other pipelines.
#include "gen/hopper/hopper.h"

// Rows, then columns. Two dots have half the lines on the side of their pair.
static const int tiles[][WT_SIDES] = {
    {128, 256}, {256, 128}, {128, 192}, {128, 160}, {128, 128}, {128, 96},
    {128, 64},  {128, 32},  {256, 64},  {256, 32},  {64, 256},  {64, 224},
    {64, 192},  {64, 128},  {64, 96},   {64, 64},   {64, 32},
};
static const int splits[] = {1, 2, 3, 4, 6, 8, 12, 16};
enum { ON = 2 };

typedef struct {
    const wt_schedule *pinned;
    wt_visitor visit;
    void *context;
    wt_diagnostic *refusal;
    wt_plan plan;
    int found;
} search;

static int pin(const search *s, wt_setting setting) {
    return s->pinned->value[setting][0];
}

// A schedule gives m first, then n.
static int pin_or(const search *s, wt_setting setting, wt_side side, int otherwise) {
    return pin(s, setting) ? s->pinned->value[setting][s->plan.gemm.index[side] == WT_N]
                           : otherwise;
}

static void offer(const wt_plan *plan, void *context) {
    search *s = context;
    wt_plan paced = *plan;
    wt_hopper_pace(&paced);
    s->visit(&paced, s->context);
    s->found++;
}

static void try_tile(search *s, const int lines[WT_SIDES]) {
    wt_tiling *tiling = &s->plan.tiling;
    for (wt_side side = 0; side < WT_SIDES; side++)
        tiling->tile[side] =
            pin_or(s, WT_SET_TILE, side, lines[side] / (1 + wt_is_paired(&s->plan.gemm, side)));
    int warpgroups = tiling->tile[WT_ROWS] % (2 * WT_WARPGROUP_ROWS) == 0 ? 2 : 1;
    tiling->waves[WT_ROWS] = pin_or(s, WT_SET_WAVES, WT_ROWS, warpgroups * WT_WARPGROUP_WAVES);
    tiling->waves[WT_COLUMNS] = pin_or(s, WT_SET_WAVES, WT_COLUMNS, 1);
    if (!wt_wgmma_shape(&s->plan, s->pinned, s->refusal))
        return;
    int split_k = pin(s, WT_SET_SPLIT_K);
    for (int i = 0; i < (split_k ? 1 : WT_COUNT_OF(splits)); i++) {
        tiling->split_k = split_k ? split_k : splits[i];
        offer(&s->plan, s);
    }
}

const wt_instruction *wt_wgmma_instruction(const wt_target *target, wt_type element) {
    const wt_instruction *row = wt_instructions;
    while (row->type != element || !row->cycles[target->id])
        row++;
    return row;
}

// Only the rows can come from registers. If that makes the output's last index the rows, its
// elements are stored one by one.
static void make_narrow_operand_the_rows(wt_gemm *gemm) {
    const wt_gemm given = *gemm;
    if (!given.formats[WT_COLUMNS].widened)
        return;
    for (wt_side side = 0; side < WT_SIDES; side++) {
        gemm->index[side] = given.index[!side];
        gemm->sources[side] = given.sources[!side];
        gemm->formats[side] = given.formats[!side];
    }
    for (int i = 0; i < gemm->operand_count; i++)
        gemm->sources[i].side = !gemm->sources[i].side;
}

// Hopper has arithmetic on pairs of bf16, so 4-bit types become those as quickly as f16.
static void widen_by_nibbles(wt_format *rows, wt_type element) {
    enum { INTEGER = 2, E2M1 = 6, NF4 = 8, THROUGH_F32 = 6 };
    if (element == WT_BF16 && rows->bf16_is_exact)
        rows->scale_type = rows->zero_type = WT_BF16;
    bool in_f32 = rows->scaling == WT_DEQUANTISED && rows->scale_type == WT_F32;
    int widening = rows->stored == WT_NF4
                       ? NF4
                       : (rows->stored == WT_E2M1 ? E2M1 : INTEGER) + in_f32 * THROUGH_F32;
    rows->by_nibbles = true;
    rows->recode_steps = 0;
    rows->widen_steps = widening + (in_f32 ? 4 : 2) * (rows->has_scale + rows->has_zero);
}

static bool try_wgmma(search *s) {
    wt_gemm *gemm = &s->plan.gemm;
    make_narrow_operand_the_rows(gemm);
    wt_format *rows = &gemm->formats[WT_ROWS];
    if (rows->widened && wt_types[rows->stored].bits == 4)
        widen_by_nibbles(rows, gemm->element);
    const char *obstacle = wt_wgmma_obstacle(gemm);
    if (obstacle)
        return wt_refuse(s->refusal, wt_blame(s->pinned, WT_SET_PIPELINE),
                         "wgmma cannot take %s; use pipeline=interleave, which has one stage",
                         obstacle);
    if (pin(s, WT_SET_MFMA) || pin(s, WT_SET_K_PACK) || pin(s, WT_SET_STREAM_K) == ON ||
        pin(s, WT_SET_REALIGN) == ON)
        return wt_refuse(s->refusal, wt_blame(s->pinned, WT_SET_PIPELINE),
                         "wgmma has no mfma, k_pack, stream_k or realign; it takes tile, waves, "
                         "stages and split_k");
    wt_tiling *tiling = &s->plan.tiling;
    *tiling = (wt_tiling){.pipeline = WT_WGMMA,
                          .instruction = wt_wgmma_instruction(s->plan.target, gemm->element),
                          .k_pack = 1};
    tiling->tile_k = s->pinned->value[WT_SET_TILE][2];
    if (tiling->tile_k) {
        try_tile(s, tiles[0]);
        return s->found > 0;
    }
    for (tiling->tile_k = wt_deepest_tile_k(gemm); tiling->tile_k >= wt_slab_k(gemm);
         tiling->tile_k /= 2)
        for (int i = 0; i < WT_COUNT_OF(tiles); i++)
            try_tile(s, tiles[i]);
    // Any operands can have this tile, so its refusal is the schedule's own fault.
    tiling->tile_k = wt_slab_k(gemm);
    if (s->found == 0)
        try_tile(s, (const int[]){128, 128});
    return s->found > 0;
}

bool wt_hopper_candidates(const wt_spec *spec, const wt_target *target, const wt_schedule *pinned,
                          wt_visitor visit, void *context, wt_diagnostic *diagnostic) {
    search s = {pinned, visit, context, diagnostic, .plan = {.target = target}};
    int pipeline = pin(&s, WT_SET_PIPELINE);
    bool needs_wgmma = pipeline == WT_WGMMA || pin(&s, WT_SET_STAGES) > 1;
    if (!wt_gemm_of(spec, target, &s.plan.gemm, diagnostic))
        return false;
    for (int i = 0; i < s.plan.gemm.operand_count; i++) {
        const wt_parameter *tensor = &spec->parameters[s.plan.gemm.sources[i].parameter];
        if (tensor->is_blocked)
            return wt_refuse(diagnostic, tensor->at,
                             "%s has no kernel for layout=blocked_v1; leave '%s' in rows",
                             target->name, tensor->name);
    }
    if (needs_wgmma && pipeline && pipeline != WT_WGMMA)
        return wt_refuse(diagnostic, pinned->at[WT_SET_PIPELINE],
                         "on %s only pipeline=wgmma has more than one stage", target->name);
    if ((!pipeline || needs_wgmma) && try_wgmma(&s))
        return true;
    return !needs_wgmma && wt_gemm_candidates(spec, target, pinned, offer, &s, diagnostic);
}
