// The few plans that are worth timing. The cost model is only roughly right, so the list trades
// some of its favourites for plans that differ from those already taken.
#include <stdlib.h>
#include <string.h>

#include "gen/arithmetic.h"
#include "gen/family.h"

// A plan's cost counts this much more for each one taken that has its pipeline and shares k as it
// does; that has its pipeline and tile; and that differs only in how k is shared.
static const double SAME_METHOD = 1.03, SAME_TILE = 1.04, SAME_TILING = 1.04;

// A kind of plan keeps its place unless its best is this many times slower than the default.
static const double HOPELESS = 4;

enum { PLACES_PER_OTHER_INSTRUCTION = 8 };

typedef struct {
    wt_plan plan;
    double cost, handicap;
    bool taken;
} entrant;

typedef struct {
    const int64_t *sizes;
    int cus;
    entrant *entrants;
    int count, capacity;
    bool out_of_memory;
    wt_plan *list;
    int listed, most;
} field;

static void enter(const wt_plan *plan, void *context) {
    field *all = context;
    if (all->count == all->capacity) {
        int capacity = wt_max(256, 2 * all->capacity);
        entrant *grown = reallocarray(all->entrants, capacity, sizeof *grown);
        all->out_of_memory |= !grown;
        if (!grown)
            return;
        all->entrants = grown;
        all->capacity = capacity;
    }
    all->entrants[all->count++] =
        (entrant){.plan = *plan, .cost = wt_plan_cost(plan, all->sizes, all->cus), .handicap = 1};
}

static bool agree(const wt_schedule *a, const wt_schedule *b, unsigned ignored_settings) {
    for (int setting = 0; setting < WT_SETTING_COUNT; setting++)
        if (!(ignored_settings >> setting & 1) &&
            memcmp(a->value[setting], b->value[setting], sizeof a->value[setting]) != 0)
            return false;
    return true;
}

static void take(field *all, const wt_plan *plan) {
    all->list[all->listed] = *plan;
    wt_plan_lay_out(&all->list[all->listed++]);
    wt_schedule taken = wt_plan_schedule(plan);
    for (entrant *other = all->entrants; other < all->entrants + all->count; other++) {
        const wt_tiling *own = &other->plan.tiling;
        if (own->pipeline != plan->tiling.pipeline)
            continue;
        if (own->stream_k == plan->tiling.stream_k &&
            (own->split_k > 1) == (plan->tiling.split_k > 1))
            other->handicap *= SAME_METHOD;
        if (memcmp(own->tile, plan->tiling.tile, sizeof own->tile) != 0)
            continue;
        wt_schedule schedule = wt_plan_schedule(&other->plan);
        other->handicap *= SAME_TILE;
        if (agree(&schedule, &taken, 1U << WT_SET_SPLIT_K | 1U << WT_SET_STREAM_K))
            other->handicap *= SAME_TILING;
        other->taken |= agree(&schedule, &taken, 0);
    }
}

// What is left 0 may be anything.
typedef struct {
    int pipeline;
    const wt_instruction *instruction;
    bool unshared;
} kind;

static bool is_of(const wt_plan *plan, kind wanted) {
    return (!wanted.pipeline || (int)plan->tiling.pipeline == wanted.pipeline) &&
           (!wanted.instruction || plan->tiling.instruction == wanted.instruction) &&
           !(wanted.unshared && wt_plan_shares_k(plan));
}

// Takes the best of a kind until the list holds `places` of them.
static void fill(field *all, kind wanted, int places) {
    for (int i = 0; i < all->listed; i++)
        places -= is_of(&all->list[i], wanted);
    double limit = HOPELESS * wt_plan_cost(&all->list[0], all->sizes, all->cus);
    for (; places > 0 && all->listed < all->most; places--) {
        const entrant *best = NULL;
        for (const entrant *each = all->entrants; each < all->entrants + all->count; each++)
            if (!each->taken && each->cost <= limit && is_of(&each->plan, wanted) &&
                (!best || each->cost * each->handicap < best->cost * best->handicap))
                best = each;
        if (!best)
            return;
        take(all, &best->plan);
    }
}

// For a GEMM the planner only tries one instruction. This enters the plans of the first with
// another size.
static const wt_instruction *enter_other_instruction(field *all, const wt_spec *spec,
                                                     const wt_plan *usual, wt_schedule pinned) {
    // A pinned tile keeps its instruction, and so its order of summing.
    if (usual->is_attention || pinned.value[WT_SET_MFMA][0] || pinned.value[WT_SET_TILE][0])
        return NULL;
    for (const wt_instruction *row = wt_instructions; row < wt_instructions + wt_instruction_count;
         row++) {
        if (row->type != usual->tiling.instruction->type || !row->cycles[usual->target->id] ||
            row->m == usual->tiling.instruction->m)
            continue;
        memcpy(pinned.value[WT_SET_MFMA], (int[]){row->m, row->n, row->k}, sizeof(int[3]));
        wt_diagnostic none_fits;
        return wt_family_of(spec, usual->target)
                       ->candidates(spec, usual->target, &pinned, enter, all, &none_fits)
                   ? row
                   : NULL;
    }
    return NULL;
}

int wt_plan_shortlist(const wt_spec *spec, const wt_target *target, int cus,
                      const int64_t sizes[WT_INDEX_COUNT], wt_plan *plans, int most,
                      wt_diagnostic *diagnostic) {
    wt_request request = wt_request_at(spec, target, cus, sizes);
    wt_schedule pinned = wt_spec_schedule(spec, target->id);
    field all = {.sizes = sizes, .cus = cus, .list = plans, .most = most};
    wt_plan usual;
    if (!wt_plan_best(&request, &usual, diagnostic) ||
        !wt_family_of(spec, target)->candidates(spec, target, &pinned, enter, &all, diagnostic))
        return 0;
    const wt_instruction *instruction = usual.is_attention ? NULL : usual.tiling.instruction;
    const wt_instruction *other = enter_other_instruction(&all, spec, &usual, pinned);
    if (all.out_of_memory) {
        wt_out_of_memory(diagnostic);
    } else {
        take(&all, &usual);
        for (int pipeline = WT_INTERLEAVE; pipeline <= WT_STREAMING; pipeline++)
            fill(&all, (kind){.pipeline = pipeline, .instruction = instruction}, 1);
        fill(&all, (kind){.unshared = true, .instruction = instruction}, 1);
        if (other)
            fill(&all, (kind){.instruction = other}, most / PLACES_PER_OTHER_INSTRUCTION);
        fill(&all, (kind){.instruction = instruction}, most);
    }
    free(all.entrants);
    return all.listed;
}
