// Chooses plans for hinted sizes. It samples the hints, finds each sample's best plan by the cost
// model, and keeps as few of those as serve all samples well.
#include <math.h>
#include <stdlib.h>

#include "gen/arithmetic.h"
#include "gen/culprits.h"
#include "gen/family.h"

enum { UNHINTED_SIZE = 4096, UNHINTED_HEADS = 32, MAX_SAMPLES = 64 };

// Callers who give a workspace, and those who do not. Each kind may add `most` variants, until all
// samples have one that is at most `tolerance` times as slow as the best plan of that kind.
typedef enum { WITH_WORKSPACE, WITHOUT_WORKSPACE, CALLER_KINDS } caller;
static const struct {
    int most;
    double tolerance;
} covers[CALLER_KINDS] = {{8, 1.06}, {3, 1.25}};

typedef struct {
    wt_plan plan;
    double cost; // 0 while there is no plan
} leader;

typedef struct {
    int64_t sizes[WT_INDEX_COUNT];
    leader best[CALLER_KINDS];
} sample;

typedef struct {
    int cus, count;
    sample samples[MAX_SAMPLES];
} survey;

// A spec without hints counts as having one that is empty.
static int hint_count(const wt_request *request) {
    return wt_max(request->spec->hint_count, 1);
}

// An index's range under one of the spec's hints. If it is not given, it holds a typical size.
static wt_range range_of(const wt_request *request, int hint, wt_index index) {
    const wt_spec *spec = request->spec;
    wt_range ranges[] = {spec->fixed.size[index], request->hint.size[index],
                         hint < spec->hint_count ? spec->hints[hint].size[index] : (wt_range){0}};
    for (int i = 0; i < WT_COUNT_OF(ranges) && spec->indices >> index & 1; i++)
        if (ranges[i].given)
            return (wt_range){true, ranges[i].low > 0 ? ranges[i].low : 1,
                              ranges[i].high > 0 ? ranges[i].high : 1};
    int64_t size = index == WT_BATCH || !(spec->indices >> index & 1) ? 1
                   : index == WT_H                                    ? UNHINTED_HEADS
                                                                      : UNHINTED_SIZE;
    return (wt_range){false, size, size};
}

wt_request wt_request_at(const wt_spec *spec, const wt_target *target, int cus,
                         const int64_t sizes[WT_INDEX_COUNT]) {
    wt_request request = {.spec = spec, .target = target, .cus = cus};
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        request.hint.size[index] = (wt_range){true, sizes[index], sizes[index]};
    return request;
}

bool wt_request_is_exact(const wt_request *request, int64_t sizes[WT_INDEX_COUNT]) {
    for (int index = 0; index < WT_INDEX_COUNT; index++) {
        sizes[index] = range_of(request, 0, index).low;
        for (int hint = 0; hint < hint_count(request); hint++) {
            wt_range range = range_of(request, hint, index);
            if (range.low != sizes[index] || range.high != sizes[index])
                return false;
        }
    }
    return true;
}

bool wt_request_covers(const wt_request *request, const int64_t sizes[WT_INDEX_COUNT]) {
    bool covered = false;
    for (int hint = 0; hint < hint_count(request) && !covered; hint++) {
        covered = true;
        for (int index = 0; index < WT_INDEX_COUNT; index++) {
            wt_range range = range_of(request, hint, index);
            covered &= !range.given || (range.low <= sizes[index] && sizes[index] <= range.high);
        }
    }
    return covered;
}

// A range is sampled at its ends, and between them at the powers of 2 to the `step`.
static int64_t next_size(int64_t size, wt_range range, int step) {
    int exponent = ((63 - __builtin_clzll((uint64_t)size)) / step + 1) * step;
    return exponent < 63 && INT64_C(1) << exponent < range.high ? INT64_C(1) << exponent
                                                                : range.high;
}

// Counts through every combination. Fails once there are too many.
static bool sample_hint(survey *s, const wt_request *request, int hint, int step) {
    wt_range ranges[WT_INDEX_COUNT];
    sample next = {0};
    for (int index = 0; index < WT_INDEX_COUNT; index++) {
        ranges[index] = range_of(request, hint, index);
        next.sizes[index] = ranges[index].low;
    }
    while (s->count < MAX_SAMPLES) {
        s->samples[s->count++] = next;
        int index = 0;
        for (; index < WT_INDEX_COUNT && next.sizes[index] == ranges[index].high; index++)
            next.sizes[index] = ranges[index].low;
        if (index == WT_INDEX_COUNT)
            return true;
        next.sizes[index] = next_size(next.sizes[index], ranges[index], step);
    }
    return false;
}

// Samples as finely as there is room for. If even the ends are too many, the first hints count.
static void sample_hints(survey *s, const wt_request *request) {
    bool complete = false;
    for (int step = 1; step < 64 && !complete; step++) {
        s->count = 0;
        complete = true;
        for (int hint = 0; hint < hint_count(request) && complete; hint++)
            complete = sample_hint(s, request, hint, step);
    }
}

static void challenge(leader *best, const wt_plan *plan, double cost) {
    if (best->cost == 0 || cost < best->cost)
        *best = (leader){*plan, cost};
}

static void visit(const wt_plan *plan, void *context) {
    survey *s = context;
    for (sample *at = s->samples; at < s->samples + s->count; at++) {
        double cost = wt_plan_cost(plan, at->sizes, s->cus);
        challenge(&at->best[WITH_WORKSPACE], plan, cost);
        if (!wt_plan_shares_k(plan))
            challenge(&at->best[WITHOUT_WORKSPACE], plan, cost);
    }
}

// The caller frees the result.
static survey *take_survey(const wt_request *request, wt_diagnostic *diagnostic) {
    survey *s = calloc(1, sizeof *s);
    if (!s) {
        wt_out_of_memory(diagnostic);
        return NULL;
    }
    s->cus = request->cus > 0 ? request->cus : request->target->default_cus;
    sample_hints(s, request);
    wt_schedule pinned = wt_spec_schedule(request->spec, request->target->id);
    if (wt_target_allows(request->target, &pinned, diagnostic) &&
        wt_family_of(request->spec, request->target)
            ->candidates(request->spec, request->target, &pinned, visit, s, diagnostic))
        return s;
    wt_name_culprits(request->spec, request->target, &pinned, diagnostic);
    free(s);
    return NULL;
}

static double slowdown(const survey *s, caller kind, const wt_plan *plan, int at) {
    if (kind == WITHOUT_WORKSPACE && wt_plan_shares_k(plan))
        return INFINITY;
    return wt_plan_cost(plan, s->samples[at].sizes, s->cus) / s->samples[at].best[kind].cost;
}

// The plan that lowers the samples' slowdowns most. `so_far` holds those of the plans before it.
static const wt_plan *most_helpful(const survey *s, caller kind, const double *so_far) {
    const wt_plan *best = NULL;
    double least = 0;
    for (const sample *from = s->samples; from < s->samples + s->count; from++) {
        double total = 0;
        for (int at = 0; at < s->count; at++) {
            double own = slowdown(s, kind, &from->best[kind].plan, at);
            total += so_far && so_far[at] < own ? so_far[at] : own;
        }
        if (!best || total < least) {
            best = &from->best[kind].plan;
            least = total;
        }
    }
    return best;
}

// Gives each sample's least slowdown among the plans, and returns whether all are tolerable.
static bool is_served(const survey *s, caller kind, const wt_plan *plans, int count,
                      double *least) {
    bool served = true;
    for (int at = 0; at < s->count; at++) {
        least[at] = INFINITY;
        for (int i = 0; i < count; i++) {
            double own = slowdown(s, kind, &plans[i], at);
            least[at] = own < least[at] ? own : least[at];
        }
        served &= least[at] <= covers[kind].tolerance;
    }
    return served;
}

static wt_plan laid_out(const wt_plan *plan) {
    wt_plan whole = *plan;
    wt_plan_lay_out(&whole);
    return whole;
}

bool wt_plan_best(const wt_request *request, wt_plan *plan, wt_diagnostic *diagnostic) {
    survey *s = take_survey(request, diagnostic);
    if (!s)
        return false;
    *plan = laid_out(most_helpful(s, WITH_WORKSPACE, NULL));
    free(s);
    return true;
}

int wt_plan_variants(const wt_request *request, wt_plan plans[WT_MAX_VARIANTS],
                     wt_diagnostic *diagnostic) {
    survey *s = take_survey(request, diagnostic);
    if (!s)
        return 0;
    double so_far[MAX_SAMPLES];
    int count = 0;
    // A schedule that pins a way to share k leaves no plan without a workspace.
    for (caller kind = 0; kind < CALLER_KINDS && s->samples->best[kind].cost > 0; kind++)
        for (int most = count + covers[kind].most;
             count < most && !is_served(s, kind, plans, count, so_far); count++)
            plans[count] = laid_out(most_helpful(s, kind, so_far));
    free(s);
    return count;
}
