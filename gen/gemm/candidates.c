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
    enum { OFF = 1, ON };
    int split_k = pin(s, WT_SET_SPLIT_K), stream_k = pin(s, WT_SET_STREAM_K);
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
           s->plan.registers * wt_gemm_register_limit(&s->nearest) <
               s->nearest.registers * wt_gemm_register_limit(&s->plan);
}

// Compilers handle more registers than one file has badly, so only a pinned tile may have them.
static bool is_cramped(const search *s) {
    return s->plan.registers > s->plan.target->vector_registers && !pin(s, WT_SET_TILE);
}

static void try_stages(search *s) {
    int pinned = pin(s, WT_SET_STAGES);
    for (int stages = pinned ? pinned : 1; stages <= (pinned ? pinned : MOST_STAGES_TRIED);
         stages++) {
        s->plan.tiling.stages = stages;
        wt_misfit misfit = wt_gemm_shape(&s->plan);
        if (misfit == WT_FITS && is_cramped(s))
            continue;
        if (misfit == WT_FITS) {
            wt_gemm_pace(&s->plan, &wt_cost_models[s->plan.target->id]);
            try_splits(s);
        } else if (is_nearer(s, misfit)) {
            s->nearest = s->plan;
            s->misfit = misfit;
        }
        if (misfit != WT_FITS && misfit != WT_TOO_MANY_REGISTERS)
            return;
    }
}

static bool is_offered(const search *s, const wt_instruction *instruction) {
    const int *mfma = s->pinned->value[WT_SET_MFMA];
    return instruction->type == s->plan.gemm.element && instruction->cycles[s->plan.target->id] &&
           (!mfma[0] ||
            (mfma[0] == instruction->m && mfma[1] == instruction->n && mfma[2] == instruction->k));
}

// The first that the pinned depth has room for. Neither it nor k_pack depends on the sizes, so a
// pinned tile sums in one order.
static const wt_instruction *choose_instruction(const search *s) {
    int tile_k = s->pinned->value[WT_SET_TILE][2], k_pack = wt_max(pin(s, WT_SET_K_PACK), 1);
    const wt_instruction *first = NULL;
    for (const wt_instruction *row = wt_instructions; row < wt_instructions + wt_instruction_count;
         row++) {
        if (is_offered(s, row) && (!tile_k || row->k * k_pack <= tile_k))
            return row;
        if (is_offered(s, row) && !first)
            first = row;
    }
    return first;
}

static int choose_k_pack(const search *s) {
    const wt_instruction *instruction = s->plan.tiling.instruction;
    int tile_k = s->pinned->value[WT_SET_TILE][2];
    int filling = WT_PIECE_BYTES / wt_element_bytes(&s->plan) /
                  wt_operand_elements(instruction, s->plan.target);
    if (pin(s, WT_SET_K_PACK))
        return pin(s, WT_SET_K_PACK);
    return tile_k ? wt_min(filling, 1 << wt_log2(wt_max(1, tile_k / instruction->k))) : filling;
}

// A line of a tile is one to four cache lines long, for each wave if they stream.
static void try_depths(search *s) {
    enum { LEAST_BYTES = 128, MOST_BYTES = 512 };
    wt_tiling *tiling = &s->plan.tiling;
    tiling->tile_k = s->pinned->value[WT_SET_TILE][2];
    if (tiling->tile_k) {
        try_stages(s);
        return;
    }
    int waves = tiling->pipeline == WT_STREAMING ? tiling->waves[0] * tiling->waves[1] : 1;
    for (int bytes = LEAST_BYTES; bytes <= MOST_BYTES; bytes *= 2) {
        tiling->tile_k = bytes / wt_element_bytes(&s->plan) * wt_min(waves, WT_MAX_LANES);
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

static void try_listed_tiles(search *s) {
    for (const outline *row = outlines; row < outlines + WT_COUNT_OF(outlines); row++) {
        try_outline(s, *row);
        if (row->tile[0] != row->tile[1])
            try_outline(s, (outline){row->pipeline,
                                     {row->tile[1], row->tile[0]},
                                     {row->waves[1], row->waves[0]}});
    }
}

static bool refuse_instruction(const wt_spec *spec, const search *s, wt_diagnostic *diagnostic) {
    const wt_target *target = s->plan.target;
    const char *type = wt_types[s->plan.gemm.element].name;
    char shapes[160] = "";
    for (const wt_instruction *row = wt_instructions; row < wt_instructions + wt_instruction_count;
         row++)
        if (row->type == s->plan.gemm.element && row->cycles[target->id])
            snprintf(shapes + strlen(shapes), sizeof shapes - strlen(shapes), "%s%dx%dx%d",
                     shapes[0] ? ", " : "", row->m, row->n, row->k);
    if (!shapes[0])
        return wt_refuse(
            diagnostic, spec->nodes[spec->dots[0].node].at,
            "%s has no matrix instruction for %s; use f32, or gfx90a or a later target",
            target->name, type);
    const int *mfma = s->pinned->value[WT_SET_MFMA];
    return wt_refuse(diagnostic, s->pinned->at[WT_SET_MFMA],
                     "%s has no %dx%dx%d instruction for %s; it has %s", target->name, mfma[0],
                     mfma[1], mfma[2], type, shapes);
}

bool wt_gemm_candidates(const wt_spec *spec, const wt_target *target, const wt_schedule *pinned,
                        wt_visitor visit, void *context, wt_diagnostic *diagnostic) {
    if (!wt_gemm_is_supported(spec, diagnostic))
        return false;
    search s = {.pinned = pinned, .visit = visit, .context = context};
    s.plan = (wt_plan){.target = target, .gemm = wt_gemm_of(spec)};
    wt_tiling *tiling = &s.plan.tiling;
    if (pin(&s, WT_SET_SPLIT_K) > 1 && pin(&s, WT_SET_STREAM_K) > 1)
        return wt_refuse(diagnostic, pinned->at[WT_SET_STREAM_K],
                         "stream_k and split_k are two ways to share k; keep one of them");
    tiling->instruction = choose_instruction(&s);
    if (!tiling->instruction)
        return refuse_instruction(spec, &s, diagnostic);
    tiling->k_pack = choose_k_pack(&s);
    tiling->wave_order =
        pin(&s, WT_SET_WAVE_ORDER) == (int)s.plan.gemm.index[WT_ROWS] ? WT_ROWS : WT_COLUMNS;
    if (pin(&s, WT_SET_TILE))
        try_pinned_tile(&s);
    else
        try_listed_tiles(&s);
    return s.found > 0 || wt_gemm_refuse(&s.nearest, s.misfit, pinned, diagnostic);
}
