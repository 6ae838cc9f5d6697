// The tilings of attention that are worth trying. A pinned setting replaces its list.
#include "gen/attention/attention.h"

enum { ON = 2 };

typedef struct {
    const wt_schedule *pinned;
    wt_visitor visit;
    void *context;
    wt_plan plan;
    int found;
    wt_diagnostic *refusal; // of the tiling that came nearest to fitting
    int refused_registers;  // that it needed; 0 if it did not get that far, and -1 before any
} search;

static int pin(const search *s, wt_setting setting) {
    return s->pinned->value[setting][0];
}

wt_attention_problem wt_attention_problem_of(const wt_spec *spec) {
    const wt_attention *attention = &spec->attention;
    wt_attention_problem problem = {
        .element = spec->parameters[attention->q].type,
        .parameters = {attention->k, attention->v},
        .widths = {(int)spec->fixed.size[WT_D].low,
                   (int)spec->fixed.size[attention->value_index].low},
        .group = attention->group,
        .causal = attention->causal != WT_NOT_CAUSAL,
        .paged = attention->pages >= 0,
        .packed = attention->q_start >= 0,
        .ragged = attention->k_len >= 0 || attention->k_start >= 0,
        .adjusted = attention->bias >= 0 || attention->softcap != 0,
        .window = attention->window,
    };
    for (int i = 0; i < WT_COUNT_OF(problem.parameters); i++) {
        const wt_parameter *tensor = &spec->parameters[problem.parameters[i]];
        wt_index last = tensor->dims[tensor->rank - 1];
        problem.stored_bits[i] = wt_types[tensor->type].bits;
        problem.keys_last[i] = last == WT_SK || last == WT_SLOT;
    }
    return problem;
}

static void offer(wt_plan *plan, int split_k, bool stream_k, wt_visitor visit, void *context) {
    plan->tiling.split_k = split_k;
    plan->tiling.stream_k = stream_k;
    visit(plan, context);
}

void wt_attention_offer_splits(wt_plan *plan, const wt_schedule *pinned, wt_visitor visit,
                               void *context) {
    enum { SHORT_SPLIT = 4 };
    int split_k = pinned->value[WT_SET_SPLIT_K][0], stream_k = pinned->value[WT_SET_STREAM_K][0];
    if (stream_k != ON)
        offer(plan, wt_max(split_k, 1), false, visit, context);
    if (stream_k != ON && !split_k) // for keys too few to repay reading all lengths
        offer(plan, SHORT_SPLIT, false, visit, context);
    if (stream_k == ON || (!stream_k && !split_k))
        offer(plan, 1, true, visit, context);
}

bool wt_attention_check_splits(const wt_schedule *pinned, wt_diagnostic *diagnostic) {
    return pinned->value[WT_SET_SPLIT_K][0] <= 1 || pinned->value[WT_SET_STREAM_K][0] != ON ||
           wt_refuse(diagnostic, pinned->at[WT_SET_STREAM_K],
                     "stream_k and split_k are two ways to share the keys; keep one of them");
}

static void try_shape(search *s) {
    wt_diagnostic why;
    if (!wt_attention_shape(&s->plan, s->pinned, &why)) {
        int registers = s->plan.registers, before = s->refused_registers;
        if (before < 0 || (registers > 0 && (before == 0 || registers < before))) {
            *s->refusal = why;
            s->refused_registers = registers;
        }
        return;
    }
    // Compilers handle more registers than one file has badly.
    if (s->plan.registers > s->plan.target->vector_registers && !pin(s, WT_SET_TILE))
        return;
    wt_attention_offer_splits(&s->plan, s->pinned, s->visit, s->context);
    s->found++;
}

static void try_tiles(search *s) {
    static const int wave_rows[] = {16, 32, 64}, keys[] = {64, 128, 32, 16};
    wt_tiling *tiling = &s->plan.tiling;
    const int *pinned = s->pinned->value[WT_SET_TILE];
    for (int i = 0; i < (pinned[0] ? 1 : WT_COUNT_OF(wave_rows) * WT_COUNT_OF(keys)); i++) {
        tiling->tile[WT_ROWS] =
            pinned[0] ? pinned[0] : tiling->waves[WT_ROWS] * wave_rows[i / WT_COUNT_OF(keys)];
        tiling->tile[WT_COLUMNS] = pinned[0] ? pinned[1] : keys[i % WT_COUNT_OF(keys)];
        try_shape(s);
    }
}

static void try_pipeline(search *s, wt_pipeline pipeline) {
    int stages = pin(s, WT_SET_STAGES);
    s->plan.tiling.pipeline = pipeline;
    s->plan.tiling.stages = stages ? stages : 1;
    try_tiles(s);
    s->plan.tiling.stages = 2;
    if (!stages && pipeline == WT_INTERLEAVE && wt_attention_loads_directly(&s->plan))
        try_tiles(s);
}

static void try_waves(search *s) {
    int pairs = 2 * s->plan.target->simds_per_cu, pinned = pin(s, WT_SET_WAVES);
    int pipeline = pin(s, WT_SET_PIPELINE);
    for (int waves = pinned ? pinned : pairs; waves >= wt_max(pinned, 1); waves /= 2) {
        s->plan.tiling.waves[WT_ROWS] = waves;
        try_pipeline(s, pipeline ? (wt_pipeline)pipeline : WT_INTERLEAVE);
        if (!pipeline && waves == pairs && pin(s, WT_SET_STAGES) <= 1)
            try_pipeline(s, WT_PING_PONG);
    }
}

// Fragments fill a piece, unless that would pad the head size more than the instruction does.
static int choose_k_pack(const search *s) {
    const wt_instruction *mfma = s->plan.tiling.instruction;
    int d = s->plan.attention.widths[WT_KEYS], per_pack = wt_operand_elements(mfma, s->plan.target);
    int k_pack = WT_PIECE_BYTES / 2 / per_pack;
    while (k_pack * per_pack > WT_LEAST_VECTOR && k_pack > 1 &&
           wt_round_up(d, mfma->k * k_pack) > wt_round_up(d, mfma->k))
        k_pack /= 2;
    return pin(s, WT_SET_K_PACK) ? pin(s, WT_SET_K_PACK) : k_pack;
}

static bool is_possible(const wt_plan *plan, const wt_instruction *instruction) {
    return instruction->type == plan->attention.element && instruction->cycles[plan->target->id];
}

// The deepest instruction of each size. A pinned tile keeps to one, and so to one order of summing.
static bool try_instructions(search *s) {
    int edges = 0;
    for (const wt_instruction *row = wt_instructions; row < wt_instructions + wt_instruction_count;
         row++) {
        if (!is_possible(&s->plan, row) || !wt_schedule_allows(s->pinned, row) || edges & row->m ||
            (pin(s, WT_SET_TILE) && s->found > 0))
            continue;
        edges |= row->m;
        s->plan.tiling.instruction = row;
        s->plan.tiling.k_pack = choose_k_pack(s);
        try_waves(s);
    }
    return edges != 0;
}

bool wt_attention_candidates(const wt_spec *spec, const wt_target *target,
                             const wt_schedule *pinned, wt_visitor visit, void *context,
                             wt_diagnostic *diagnostic) {
    wt_diagnostic refusal;
    search s = {pinned, visit, context, .refusal = &refusal, .refused_registers = -1};
    s.plan = (wt_plan){.target = target,
                       .is_attention = true,
                       .attention = wt_attention_problem_of(spec),
                       .tiling = {.pipeline = WT_INTERLEAVE, .waves = {1, 1}, .stages = 1}};
    if (!wt_attention_check_splits(pinned, diagnostic))
        return false;
    wt_refuse(&refusal, wt_blame(pinned, WT_SET_WAVES),
              "no tile fits the registers with these settings; use more waves, or pin a tile");
    if (!try_instructions(&s))
        return wt_refuse_instruction(&s.plan, s.plan.attention.element, pinned, is_possible,
                                     diagnostic);
    if (s.found == 0)
        *diagnostic = refusal;
    return s.found > 0;
}
