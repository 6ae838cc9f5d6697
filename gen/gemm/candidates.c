// The tilings that are worth trying. A pinned setting replaces the list that it would come from.
#include <string.h>

#include "gen/gemm/cost.h"
#include "gen/gemm/gemm.h"

typedef struct {
    wt_pipeline pipeline;
    int tile[WT_SIDES], waves[WT_SIDES];
} outline;

// Each is also tried on its side.
// clang-format off
static const outline outlines[] = {
    {WT_PING_PONG, {288, 256}, {2, 4}},
    {WT_PING_PONG, {256, 256}, {2, 4}},  {WT_PING_PONG, {224, 256}, {2, 4}},
    {WT_PING_PONG, {192, 256}, {2, 4}},  {WT_PING_PONG, {160, 256}, {2, 4}},
    {WT_PING_PONG, {128, 256}, {2, 4}},  {WT_PING_PONG, {192, 192}, {2, 4}},
    {WT_PING_PONG, {192, 128}, {2, 4}},  {WT_PING_PONG, {128, 128}, {2, 4}},

    {WT_INTERLEAVE, {128, 256}, {2, 4}}, {WT_INTERLEAVE, {128, 128}, {2, 4}},
    {WT_INTERLEAVE, {96, 128}, {2, 4}},  {WT_INTERLEAVE, {64, 128}, {2, 4}},
    {WT_INTERLEAVE, {128, 192}, {2, 2}}, {WT_INTERLEAVE, {160, 128}, {2, 2}},
    {WT_INTERLEAVE, {128, 128}, {2, 2}}, {WT_INTERLEAVE, {96, 128}, {2, 2}},
    {WT_INTERLEAVE, {96, 96}, {2, 2}},   {WT_INTERLEAVE, {64, 128}, {2, 2}},
    {WT_INTERLEAVE, {96, 64}, {2, 2}},   {WT_INTERLEAVE, {64, 64}, {2, 2}},
    {WT_INTERLEAVE, {32, 64}, {2, 2}},   {WT_INTERLEAVE, {32, 32}, {2, 2}},
    {WT_INTERLEAVE, {64, 256}, {1, 4}},  {WT_INTERLEAVE, {80, 64}, {1, 4}},
    {WT_INTERLEAVE, {48, 64}, {1, 4}},   {WT_INTERLEAVE, {32, 128}, {1, 4}},
    {WT_INTERLEAVE, {16, 128}, {1, 4}},  {WT_INTERLEAVE, {16, 64}, {1, 4}},
    {WT_INTERLEAVE, {16, 32}, {1, 2}},

    {WT_STREAMING, {16, 16}, {1, 4}},    {WT_STREAMING, {16, 16}, {1, 8}},
    {WT_STREAMING, {16, 32}, {1, 4}},    {WT_STREAMING, {16, 32}, {1, 8}},
    {WT_STREAMING, {16, 64}, {1, 4}},    {WT_STREAMING, {32, 32}, {1, 4}},
    {WT_STREAMING, {32, 64}, {1, 4}},
};
// clang-format on

// For a pinned tile.
static const int wave_grids[][WT_SIDES] = {{2, 2}, {2, 4}, {4, 2}, {1, 4}, {4, 1},
                                           {1, 8}, {8, 1}, {1, 2}, {2, 1}, {1, 1}};
static const int splits[] = {1, 2, 3, 4, 6, 8, 12, 16, 32};
enum { MOST_STAGES_TRIED = 4 };
enum { OFF = 1, ON };

typedef struct {
    const wt_schedule *pinned;
    wt_visitor visit;
    void *context;
    wt_plan plan;
    int found;
    wt_plan nearest; // of those that do not fit
    wt_misfit misfit;
} search;

static int pin(const search *s, wt_setting setting) {
    return s->pinned->value[setting][0];
}

// A schedule gives m first, then n.
static void pin_sides(const search *s, wt_setting setting, int values[WT_SIDES]) {
    for (int side = 0; side < WT_SIDES && pin(s, setting); side++)
        values[side] = s->pinned->value[setting][s->plan.gemm.index[side] == WT_N];
}

static void offer(search *s, int split_k, bool stream_k) {
    s->plan.tiling.split_k = split_k;
    s->plan.tiling.stream_k = stream_k;
    s->visit(&s->plan, s->context);
    s->found++;
}

static void try_splits(search *s) {
    int split_k = pin(s, WT_SET_SPLIT_K), stream_k = pin(s, WT_SET_STREAM_K);
    wt_gemm_pace(&s->plan, &wt_cost_models[s->plan.target->id]);
    if (stream_k == ON || split_k) {
        offer(s, wt_max(split_k, 1), stream_k == ON);
        return;
    }
    for (int i = 0; i < WT_COUNT_OF(splits); i++)
        offer(s, splits[i], false);
    if (stream_k != OFF && s->plan.tiling.pipeline != WT_STREAMING)
        offer(s, 1, true);
}

static bool is_nearer(const search *s, wt_misfit misfit) {
    if (misfit != s->misfit)
        return misfit > s->misfit;
    if (misfit == WT_TOO_MUCH_LDS)
        return s->plan.lds_bytes < s->nearest.lds_bytes;
    return misfit == WT_TOO_MANY_REGISTERS &&
           s->plan.registers * wt_plan_register_limit(&s->nearest) <
               s->nearest.registers * wt_plan_register_limit(&s->plan);
}

// Compilers handle more registers than one file has badly, so only a pinned tile may have them.
static bool is_cramped(const search *s) {
    return s->plan.registers > s->plan.target->vector_registers && !pin(s, WT_SET_TILE);
}

static void try_shape(search *s, wt_misfit misfit) {
    if (misfit == WT_FITS && is_cramped(s))
        misfit = WT_TOO_MANY_REGISTERS;
    if (misfit == WT_FITS) {
        try_splits(s);
    } else if (is_nearer(s, misfit)) {
        s->nearest = s->plan;
        s->misfit = misfit;
    }
}

// So that a plan's schedule need not mention it, a pinned tile is realigned only if it asks.
static void try_stages(search *s) {
    wt_tiling *tiling = &s->plan.tiling;
    int pinned = pin(s, WT_SET_STAGES);
    for (int stages = pinned ? pinned : 1; stages <= (pinned ? pinned : MOST_STAGES_TRIED);
         stages++) {
        tiling->stages = stages;
        tiling->realign = pin(s, WT_SET_REALIGN) == ON;
        wt_misfit misfit = wt_gemm_shape(&s->plan);
        try_shape(s, misfit);
        if (misfit == WT_TOO_MUCH_LDS)
            return;
        tiling->realign = !pin(s, WT_SET_REALIGN) && !pin(s, WT_SET_TILE);
        if (tiling->realign && wt_gemm_shape(&s->plan) == WT_FITS)
            try_shape(s, WT_FITS);
    }
}

static bool is_possible(const wt_plan *plan, const wt_instruction *instruction) {
    const wt_gemm *gemm = &plan->gemm;
    bool needs_codes = wt_is_microscaled(gemm) || gemm->formats[WT_ROWS].staged == WT_E2M1 ||
                       gemm->formats[WT_COLUMNS].staged == WT_E2M1;
    return instruction->type == gemm->element && instruction->cycles[plan->target->id] &&
           (!needs_codes || instruction->formats == WT_CODED_FORMATS);
}

// The first that the pinned depth and the groups have room for. Neither it nor k_pack depends on
// the sizes, so a pinned tile sums in one order.
static void choose_instruction(search *s) {
    int tile_k = s->pinned->value[WT_SET_TILE][2], k_pack = wt_max(pin(s, WT_SET_K_PACK), 1);
    const wt_instruction *first = NULL;
    for (const wt_instruction *row = wt_instructions; row < wt_instructions + wt_instruction_count;
         row++) {
        if (!is_possible(&s->plan, row) || !wt_schedule_allows(s->pinned, row))
            continue;
        s->plan.tiling.instruction = row;
        if ((!tile_k || row->k * k_pack <= tile_k) && k_pack <= wt_k_pack_within_groups(&s->plan))
            return;
        first = first ? first : row;
    }
    s->plan.tiling.instruction = first;
}

// A fragment fills a piece, or if it is streamed, the loads of both sides do. Folds are kept rare.
static int choose_k_pack(const search *s) {
    enum { FOLDED_K = 128 };
    const wt_plan *plan = &s->plan;
    const wt_instruction *instruction = plan->tiling.instruction;
    if (pin(s, WT_SET_K_PACK))
        return pin(s, WT_SET_K_PACK);
    bool streaming = plan->tiling.pipeline == WT_STREAMING;
    int bits = streaming ? wt_narrowest_bits(&plan->gemm) : wt_types[plan->gemm.element].bits;
    int k_pack = 8 * WT_PIECE_BYTES / bits / wt_operand_elements(instruction, plan->target);
    if (plan->gemm.folds)
        k_pack = wt_max(k_pack, FOLDED_K / instruction->k);
    k_pack = wt_min(k_pack, wt_min(wt_most_k_pack(plan), wt_k_pack_within_groups(plan)));
    int tile_k = s->pinned->value[WT_SET_TILE][2], waves = streaming ? plan->waves : 1;
    if (tile_k)
        k_pack = wt_min(k_pack, 1 << wt_log2(wt_max(1, tile_k / waves / instruction->k)));
    return wt_max(k_pack, wt_least_k_pack(plan));
}

// A line of a tile is one to four cache lines long, for each wave if they stream.
static void try_depths(search *s) {
    enum { MOST_BYTES = 512, MOST_K = 1024 };
    const wt_gemm *gemm = &s->plan.gemm;
    wt_tiling *tiling = &s->plan.tiling;
    s->plan.waves = tiling->waves[0] * tiling->waves[1];
    tiling->k_pack = choose_k_pack(s);
    tiling->tile_k = s->pinned->value[WT_SET_TILE][2];
    if (tiling->tile_k) {
        try_stages(s);
        return;
    }
    int waves = tiling->pipeline == WT_STREAMING ? s->plan.waves : 1;
    int widest = wt_max(wt_staged_bits(&gemm->formats[0]), wt_staged_bits(&gemm->formats[1]));
    int most = wt_min(8 * MOST_BYTES / wt_narrowest_bits(gemm), MOST_K);
    for (int k = 8 * WT_CACHE_LINE_BYTES / widest; k <= most; k *= 2) {
        tiling->tile_k = k * wt_min(waves, WT_MAX_LANES);
        try_stages(s);
    }
}

static void try_outline(search *s, outline shape) {
    // Streaming sums in another order and reads the waves another way, so a schedule that pins
    // either has to ask for it.
    bool unasked = pin(s, WT_SET_PIPELINE) ? pin(s, WT_SET_PIPELINE) != (int)shape.pipeline
                                           : shape.pipeline == WT_STREAMING &&
                                                 (pin(s, WT_SET_TILE) || pin(s, WT_SET_WAVES));
    if (unasked)
        return;
    wt_tiling *tiling = &s->plan.tiling;
    pin_sides(s, WT_SET_TILE, shape.tile);
    pin_sides(s, WT_SET_WAVES, shape.waves);
    tiling->pipeline = shape.pipeline;
    memcpy(tiling->tile, shape.tile, sizeof shape.tile);
    memcpy(tiling->waves, shape.waves, sizeof shape.waves);
    try_depths(s);
}

static void try_pinned_tile(search *s) {
    int grids = pin(s, WT_SET_WAVES) ? 1 : WT_COUNT_OF(wave_grids);
    for (int pipeline = WT_INTERLEAVE; pipeline <= WT_STREAMING; pipeline++)
        for (int i = 0; i < grids; i++)
            try_outline(s, (outline){pipeline, {0}, {wave_grids[i][0], wave_grids[i][1]}});
}

// Two dots have twice the sums, so their tile is halved where that leaves whole instructions.
static void try_listed_tile(search *s, outline shape) {
    wt_side side = s->plan.gemm.sources[WT_SIDES].side;
    int least =
        s->plan.tiling.instruction->m * (shape.pipeline == WT_STREAMING ? 1 : shape.waves[side]);
    if (wt_dots(&s->plan.gemm) > 1 && shape.tile[side] % (2 * least) == 0)
        shape.tile[side] /= 2;
    try_outline(s, shape);
}

static void try_listed_tiles(search *s) {
    for (const outline *row = outlines; row < outlines + WT_COUNT_OF(outlines); row++) {
        try_listed_tile(s, *row);
        if (row->tile[0] != row->tile[1])
            try_listed_tile(s, (outline){row->pipeline,
                                         {row->tile[1], row->tile[0]},
                                         {row->waves[1], row->waves[0]}});
    }
    // A tile must be deep enough for every thread to load some of it, so one wave needs least LDS.
    if (s->found == 0 && s->misfit == WT_TOO_MUCH_LDS)
        try_listed_tile(s, (outline){WT_INTERLEAVE, {32, 32}, {1, 1}});
}

static bool refuse_instruction(const wt_spec *spec, const search *s, wt_diagnostic *diagnostic) {
    wt_type type = s->plan.gemm.element;
    for (int i = 0; i < wt_instruction_count; i++)
        if (is_possible(&s->plan, &wt_instructions[i]))
            return wt_refuse_instruction(&s->plan, type, s->pinned, is_possible, diagnostic);
    return wt_refuse(diagnostic, spec->nodes[spec->dots[0].node].at,
                     "%s has no matrix instruction for %s; use f32, or gfx90a or a later target",
                     s->plan.target->name, wt_types[type].name);
}

static void ignore(const wt_plan *plan, void *context) {
    (void)plan;
    (void)context;
}

// Whether no listed tile fits the registers either, or comes nearer than the pinned one.
static bool is_nearest_of_all(const search *s, bool with_any_waves) {
    wt_schedule open = *s->pinned;
    memset(open.value[WT_SET_TILE], 0, sizeof *open.value);
    if (with_any_waves)
        memset(open.value[WT_SET_WAVES], 0, sizeof *open.value);
    search listed = {.pinned = &open, .visit = ignore, .plan = s->plan};
    try_listed_tiles(&listed);
    return listed.found == 0 && listed.misfit == WT_TOO_MANY_REGISTERS &&
           s->nearest.registers <= listed.nearest.registers;
}

// Many scales in small groups may fill the registers of any tile. The one that comes nearest is
// then slow, but right. Its own schedule pins it, whoever chose its waves.
static bool must_spill(const search *s) {
    if (s->found > 0 || s->misfit != WT_TOO_MANY_REGISTERS)
        return false;
    return !pin(s, WT_SET_TILE) ||
           (pin(s, WT_SET_WAVES) && (is_nearest_of_all(s, true) || is_nearest_of_all(s, false)));
}

bool wt_gemm_candidates(const wt_spec *spec, const wt_target *target, const wt_schedule *pinned,
                        wt_visitor visit, void *context, wt_diagnostic *diagnostic) {
    search s = {.pinned = pinned, .visit = visit, .context = context};
    s.plan = (wt_plan){.target = target};
    if (!wt_gemm_of(spec, target, &s.plan.gemm, diagnostic))
        return false;
    wt_tiling *tiling = &s.plan.tiling;
    if (pin(&s, WT_SET_SPLIT_K) > 1 && pin(&s, WT_SET_STREAM_K) > 1)
        return wt_refuse(diagnostic, pinned->at[WT_SET_STREAM_K],
                         "stream_k and split_k are two ways to share k; keep one of them");
    choose_instruction(&s);
    if (!tiling->instruction)
        return refuse_instruction(spec, &s, diagnostic);
    tiling->wave_order =
        pin(&s, WT_SET_WAVE_ORDER) == (int)s.plan.gemm.index[WT_ROWS] ? WT_ROWS : WT_COLUMNS;
    if (pin(&s, WT_SET_TILE))
        try_pinned_tile(&s);
    else
        try_listed_tiles(&s);
    if (must_spill(&s)) {
        s.plan = s.nearest;
        try_splits(&s);
    }
    return s.found > 0 || wt_gemm_refuse(&s.nearest, s.misfit, pinned, diagnostic);
}
