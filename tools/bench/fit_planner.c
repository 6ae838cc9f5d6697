// Fits the planner's cost model to what `wavetile tune --json` reported for the plain bf16 GEMM:
//
//     fit-planner REPORT.json... > gen/gemm/cost_fitted.def
//
// It prints how well each target's model ranks its reports to standard error. A target without
// reports keeps the parameters that it has.
#include <err.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "gen/gemm/cost.h"
#include "gen/gemm/gemm.h"

enum { PARAMETERS = sizeof(wt_cost_model) / sizeof(double), MAX_TIMINGS = 1 << 15, STEPS = 40000 };

#define NAME(name, start) #name,
#define START(name, start) start,
static const char *const names[] = {WT_COST_PARAMETERS(NAME)};
static const double starts[] = {WT_COST_PARAMETERS(START)};

typedef union {
    wt_cost_model model;
    double values[PARAMETERS];
} parameters;

// Those of one problem lie together.
typedef struct {
    wt_plan plan;
    int64_t sizes[WT_INDEX_COUNT];
    int cus;
    bool starts_problem;
    double cycles;
} timing;

static timing timings[MAX_TIMINGS];
static int timing_count;

static bool plan_schedule(const char *schedule, const wt_target *target, wt_plan *plan) {
    char text[512];
    snprintf(text, sizeof text, "in a bf16[m,k]; in b bf16[n,k]; out d bf16[m,n] = dot(a, b); %s%s",
             strncmp(schedule, "schedule", 8) ? "schedule " : "", schedule);
    wt_spec spec;
    wt_diagnostic diagnostic;
    if (!wt_spec_parse(text, strlen(text), NULL, &spec, &diagnostic))
        errx(2, "%s: %s", schedule, diagnostic.message);
    bool planned = wt_plan_best(&(wt_request){.spec = &spec, .target = target}, plan, &diagnostic);
    wt_spec_free(&spec);
    return planned;
}

static void read_problem(json_t *problem, const wt_target *target, int cus) {
    size_t i = 0;
    json_t *candidate = NULL;
    timing next = {.sizes = {1}, .cus = cus, .starts_problem = true};
    for (int index = WT_M; index <= WT_K; index++)
        next.sizes[index] = json_integer_value(
            json_object_get(json_object_get(problem, "sizes"), wt_index_names[index]));
    json_array_foreach(json_object_get(problem, "candidates"), i, candidate) {
        const char *schedule = NULL;
        double us = 0;
        if (json_unpack(candidate, "{ss sF}", "schedule", &schedule, "us", &us) != 0 ||
            !plan_schedule(schedule, target, &next.plan))
            continue;
        if (timing_count == MAX_TIMINGS)
            errx(2, "the reports hold more than %d timings", MAX_TIMINGS);
        next.cycles = us * 1000 * target->gigahertz;
        timings[timing_count++] = next;
        next.starts_problem = false;
    }
}

static void read_report(const char *path) {
    json_error_t error;
    json_t *report = json_load_file(path, 0, &error), *problems = NULL, *problem = NULL;
    const char *arch = NULL;
    int cus = 0;
    if (!report || json_unpack_ex(report, &error, 0, "{ss si so}", "arch", &arch, "cus", &cus,
                                  "shapes", &problems) != 0)
        errx(2, "%s is no report of `wavetile tune --json`: %s", path, error.text);
    wt_diagnostic diagnostic;
    const wt_target *target = wt_target_find(arch, &diagnostic);
    if (!target)
        errx(2, "%s: %s", path, diagnostic.message);
    size_t i = 0;
    json_array_foreach(problems, i, problem) read_problem(problem, target, cus);
    json_decref(report);
}

typedef struct {
    int problems;
    double loss, mean_regret, worst_regret; // a regret is the chosen plan's time over the best
} score;

// Errors that all plans of a problem share cost little, since they change no choice. Those of
// plans that are, or seem, far from the best count for less.
static void score_problem(timing *first, const timing *end, const wt_cost_model *model,
                          score *sum) {
    static double costs[MAX_TIMINGS];
    int count = (int)(end - first), chosen = 0, best = 0;
    for (int i = 0; i < count; i++) {
        wt_gemm_pace(&first[i].plan, model);
        costs[i] = wt_gemm_cost(&first[i].plan, model, first[i].sizes, first[i].cus);
        chosen = costs[i] < costs[chosen] ? i : chosen;
        best = first[i].cycles < first[best].cycles ? i : best;
    }
    double weights = 0, errors = 0, squares = 0;
    for (int i = 0; i < count; i++) {
        double near = fmax(first[best].cycles / first[i].cycles, costs[chosen] / costs[i]);
        double weight = near * near * near * near, error = log(costs[i] / first[i].cycles);
        weights += weight;
        errors += weight * error;
        squares += weight * error * error;
    }
    double shared = errors / weights, regret = first[chosen].cycles / first[best].cycles;
    sum->problems++;
    sum->loss += squares / weights - 0.9 * shared * shared + 0.25 * log(regret) * log(regret);
    sum->mean_regret += regret;
    sum->worst_regret = fmax(sum->worst_regret, regret);
}

static score score_of(const wt_target *target, const parameters *tried) {
    score sum = {0};
    for (timing *first = timings, *end = NULL; first < timings + timing_count; first = end) {
        for (end = first + 1; end < timings + timing_count && !end->starts_problem;)
            end++;
        if (first->plan.target == target)
            score_problem(first, end, &tried->model, &sum);
    }
    // A slight pull to the start settles the parameters that the reports leave open.
    for (int i = 0; i < PARAMETERS; i++)
        sum.loss += 3e-4 * pow(log(tried->values[i] / starts[i]), 2);
    sum.mean_regret /= sum.problems;
    return sum;
}

// A random walk that only goes downhill, in steps that shrink.
static score fit(const wt_target *target, parameters *best) {
    unsigned short seed[3] = {1, 2, 3};
    memcpy(best->values, starts, sizeof starts);
    score least = score_of(target, best);
    for (int step = 0; step < STEPS; step++) {
        parameters tried = *best;
        for (int moved = 0; moved <= step % 3; moved++)
            tried.values[nrand48(seed) % PARAMETERS] *=
                exp((erand48(seed) - 0.5) * erand48(seed) * (1.05 - (double)step / STEPS));
        score now = score_of(target, &tried);
        if (now.loss < least.loss) {
            least = now;
            *best = tried;
        }
    }
    return least;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        read_report(argv[i]);
    printf("// Written by tools/bench/fit_planner.c.\n");
    for (const wt_target *target = wt_targets; target < wt_targets + WT_AMD_TARGET_COUNT;
         target++) {
        parameters fitted = {.model = wt_cost_models[target->id]};
        score before = score_of(target, &fitted);
        if (before.problems > 0) {
            score after = fit(target, &fitted);
            fprintf(
                stderr,
                "%s, %d problems: the chosen plan took %.3f of the best time (at worst %.3f), and now %.3f (%.3f); the error is %.3f\n",
                target->name, after.problems, before.mean_regret, before.worst_regret,
                after.mean_regret, after.worst_regret, sqrt(after.loss / after.problems));
        }
        printf("{ // %s\n", target->name);
        for (int i = 0; i < PARAMETERS; i++)
            printf("%s.%s = %.4g,%s", i % 3 ? " " : "    ", names[i], fitted.values[i],
                   i % 3 == 2 || i == PARAMETERS - 1 ? "\n" : "");
        printf("},\n");
    }
    return 0;
}
