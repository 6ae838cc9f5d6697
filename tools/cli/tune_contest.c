#include "tools/cli/tune_contest.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "gen/arithmetic.h"
#include "gen/blocked.h"
#include "runtime/parallel.h"
#include "tools/cli/report.h"

// The simulator checks a problem whole if it has at most this many products, padding included.
static const double QUICK_PRODUCTS = 3e8;

// The reference computes a sample of a larger output.
enum { MOST_CHECKED_ELEMENTS = 1 << 20 };

static void show_progress(const tune_contest *contest, const char *step, double fraction) {
    char line[128];
    snprintf(line, sizeof line, "%s: %s", contest->label, step);
    cli_progress(line, fraction);
}

// Compiling

static void compile(const tune_contest *contest, tune_candidate *candidate) {
    wt_error error;
    if (wt_build(contest->device->context, &contest->arguments->spec, &candidate->plan, NULL, NULL,
                 &candidate->binary, &error))
        candidate->failure = error;
}

typedef struct {
    const tune_contest *contest;
    pthread_t reporter;
} compilation;

static void compile_later_one(void *data, int number) {
    const compilation *all = data;
    const tune_contest *contest = all->contest;
    if (pthread_equal(pthread_self(), all->reporter))
        show_progress(contest, "compiling", (1.0 + number) / contest->count);
    compile(contest, &contest->candidates[1 + number]);
}

// The first is compiled alone, so that a missing compiler is found and reported once.
static int compile_all(const tune_contest *contest) {
    show_progress(contest, "compiling", 0);
    compile(contest, contest->candidates);
    if (contest->candidates->failure.status == WT_NO_COMPILER)
        return cli_fail(&contest->candidates->failure);
    wt_run_tasks(contest->count - 1, contest->jobs, compile_later_one,
                 &(compilation){contest, pthread_self()});
    return CLI_OK;
}

// Timing and checking

typedef wt_status (*trial)(harness_problem *problem, tune_candidate *candidate, wt_error *error);

// Each trial has a kernel of its own, so that no other variant can be selected.
static void put_to(trial test, const tune_contest *contest, tune_candidate *candidate,
                   const int64_t sizes[WT_INDEX_COUNT]) {
    const cli_arguments *arguments = contest->arguments;
    harness_kernel kernel;
    wt_error error;
    wt_status status =
        harness_kernel_parse(&kernel, contest->device, arguments->file, arguments->text,
                             arguments->length, cli_value(arguments, "kernel"), &error);
    if (status == WT_OK)
        status = wt_prepare_binary(kernel.handle, contest->device->index, &candidate->plan,
                                   &candidate->binary, &error);
    if (status == WT_OK) {
        harness_problem problem;
        harness_problem_init(&problem, &kernel, sizes);
        status = test(&problem, candidate, &error);
        harness_problem_free(&problem);
    }
    harness_kernel_free(&kernel);
    if (status)
        candidate->failure = error;
}

static wt_status take_time(harness_problem *problem, tune_candidate *candidate, wt_error *error) {
    return harness_bench(problem, &candidate->timing, error);
}

// Small integers sum exactly, so one missing product shows.
static wt_status check_results(harness_problem *problem, tune_candidate *candidate,
                               wt_error *error) {
    (void)candidate;
    if (problem->values.max_checked > MOST_CHECKED_ELEMENTS)
        problem->values.max_checked = MOST_CHECKED_ELEMENTS;
    wt_status status = harness_fill(problem, REF_SMALL_INTEGERS, 1, error);
    if (status == WT_OK)
        status = harness_run(problem, error);
    return status ? status : harness_check(problem, NULL, NULL, error);
}

// Whole tiles and a ragged one. It keeps the size's remainder by 16, which picks a kernel's path.
static int64_t reduced(int64_t size, int tile, int tiles) {
    int64_t small = wt_round_up(tile * tiles, 16) + 16 + size % 16;
    return small < size ? small : size;
}

// Enough sequences for a full one, an empty one and one in between, and two groups of heads.
static void shrink_attention(tune_contest *contest, const wt_plan *plan) {
    const wt_spec *spec = &contest->arguments->spec;
    const wt_schedule schedule = wt_plan_schedule(plan);
    const int *tile = schedule.value[WT_SET_TILE];
    int64_t *sizes = contest->checked_sizes;
    memcpy(sizes, contest->sizes, sizeof contest->checked_sizes);
    if (!contest->device->sim)
        return;
    int parts = wt_max(schedule.value[WT_SET_SPLIT_K][0], 2);
    int64_t small[WT_INDEX_COUNT] = {
        [WT_BATCH] = 3,
        [WT_H] = 2 * (int64_t)spec->attention.group,
        [WT_SQ] = reduced(sizes[WT_SQ], tile[0], 1),
        [WT_SK] = reduced(sizes[WT_SK], tile[1], 3 * parts),
    };
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        if (small[index] > 0 && !spec->fixed.size[index].given)
            sizes[index] = MIN(sizes[index], small[index]);
    if (!spec->fixed.size[WT_PAGE].given)
        sizes[WT_PAGE] = MIN(sizes[WT_PAGE], cli_enough_pages(sizes));
}

static void choose_checked_sizes(tune_contest *contest, const wt_plan *plan) {
    const wt_tiling *tiling = &plan->tiling;
    const int64_t *sizes = contest->sizes;
    int64_t small[WT_INDEX_COUNT] = {[WT_BATCH] = sizes[WT_BATCH] > 1 ? 2 : 1};
    // Each part of k goes round the ring of stages, and Stream-K has enough to share.
    int k_tiles = tiling->stream_k ? 16 : tiling->split_k * (tiling->stages + 2);
    small[WT_K] = reduced(sizes[WT_K], tiling->tile_k, k_tiles);
    double products = (double)sizes[WT_BATCH] * ((double)sizes[WT_K] + tiling->tile_k);
    for (int side = 0; side < WT_SIDES; side++) {
        wt_index index = plan->gemm.index[side];
        small[index] = reduced(sizes[index], tiling->tile[side], 1);
        products *= (double)sizes[index] + tiling->tile[side];
    }
    int block = wt_blocked_multiple_of_all(&contest->arguments->spec, WT_K);
    small[WT_K] = (small[WT_K] + block - 1) / block * block;
    bool whole = !contest->device->sim || products <= QUICK_PRODUCTS;
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        contest->checked_sizes[index] =
            whole || contest->arguments->spec.fixed.size[index].given ? sizes[index] : small[index];
}

// A tie goes to the earlier one, and so to the default plan.
static tune_candidate *fastest(const tune_contest *contest) {
    tune_candidate *best = NULL;
    for (tune_candidate *each = contest->candidates; each < contest->candidates + contest->count;
         each++)
        if (!each->failure.status && (!best || each->timing.us < best->timing.us))
            best = each;
    return best;
}

static int make_shortlist(tune_contest *contest) {
    const harness_device *device = contest->device;
    wt_plan *plans = calloc((size_t)contest->most, sizeof *plans);
    contest->candidates = calloc((size_t)contest->most, sizeof *contest->candidates);
    if (!plans || !contest->candidates) {
        free(plans);
        return CLI_FAIL("out of memory");
    }
    wt_diagnostic diagnostic;
    contest->count = wt_plan_shortlist(&contest->arguments->spec, device->target, device->cus,
                                       contest->sizes, plans, contest->most, &diagnostic);
    for (int i = 0; i < contest->count; i++)
        contest->candidates[i].plan = plans[i];
    free(plans);
    return contest->count ? CLI_OK : cli_fail_spec(contest->arguments, &diagnostic);
}

int tune_contest_run(tune_contest *contest) {
    int status = make_shortlist(contest);
    if (status == CLI_OK)
        status = compile_all(contest);
    if (status)
        return status;
    // One at a time, and after the compilers have ended, so that nothing disturbs a measurement.
    for (int i = 0; i < contest->count; i++) {
        show_progress(contest, "timing", (double)i / contest->count);
        if (!contest->candidates[i].failure.status)
            put_to(take_time, contest, &contest->candidates[i], contest->sizes);
    }
    for (tune_candidate *best; !contest->winner && (best = fastest(contest));) {
        show_progress(contest, "checking", -1);
        if (wt_spec_is_attention(&contest->arguments->spec))
            shrink_attention(contest, &best->plan);
        else
            choose_checked_sizes(contest, &best->plan);
        put_to(check_results, contest, best, contest->checked_sizes);
        contest->winner = best->failure.status ? NULL : best;
    }
    cli_progress_clear();
    const wt_error *failure = &contest->candidates->failure;
    if (!contest->winner && failure->status == WT_BAD_REQUEST)
        return CLI_REFUSE("%s: %s", contest->label, failure->message);
    return CLI_OK;
}

void tune_contest_free(tune_contest *contest) {
    for (int i = 0; i < contest->count; i++)
        wt_binary_free(&contest->candidates[i].binary);
    free(contest->candidates);
}
