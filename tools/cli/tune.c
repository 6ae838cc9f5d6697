// wavetile tune: finds the fastest plan for each of some problems, and records it.
#include <stdlib.h>
#include <string.h>

#include "runtime/build.h"
#include "runtime/parallel.h"
#include "tools/cli/report.h"
#include "tools/cli/tune_contest.h"
#include "tools/cli/tune_file.h"
#include "tools/cli/tune_shapes.h"

enum { USUAL_CANDIDATES = 24, MAX_CANDIDATES = 4096 };

typedef struct {
    const cli_arguments *arguments;
    int64_t candidates, jobs;
    const char *path; // of the tuning file, or NULL
    char *key;        // of the spec in it
    tune_shapes shapes;
    harness_device device;
    json_t *results; // one per shape
    bool faulted;    // some plan did not compile, run or pass its check
} session;

// The report

static const char *name_of(const harness_device *device) {
    return device->sim ? "simulator" : device->info.name;
}

static const char *source_of_times(const harness_device *device) {
    return device->sim ? "simulated" : "measured";
}

static json_t *describe_schedule(const wt_plan *plan) {
    char *name = wt_variant_name(plan);
    json_t *text = cli_json_text(name);
    free(name);
    return text;
}

static json_t *describe_candidate(const tune_contest *contest, const tune_candidate *candidate) {
    const wt_plan *plan = &candidate->plan;
    const wt_error *failure = &candidate->failure;
    // clang-format off
    return json_pack("{so sf so? ss? so?}",
        "schedule", describe_schedule(plan),
        "model_cycles", wt_plan_cost(plan, contest->sizes, contest->device->cus),
        "us", failure->status ? NULL : json_real(candidate->timing.us),
        "bound", candidate->timing.predicted.main.bound,
        "error", failure->status ? cli_json_text(failure->message) : NULL);
    // clang-format on
}

static json_t *describe_contest(const tune_contest *contest) {
    const wt_spec *spec = &contest->arguments->spec;
    json_t *candidates = json_array();
    for (int i = 0; i < contest->count; i++)
        json_array_append_new(candidates, describe_candidate(contest, &contest->candidates[i]));
    // clang-format off
    return json_pack("{so so? so? so}",
        "default", describe_candidate(contest, contest->candidates),
        "best", contest->winner ? describe_candidate(contest, contest->winner) : NULL,
        "checked_sizes", contest->winner ? cli_json_sizes(spec, contest->checked_sizes) : NULL,
        "candidates", candidates);
    // clang-format on
}

static void print_candidate(const char *label, const tune_contest *contest,
                            const tune_candidate *candidate) {
    char *name = wt_variant_name(&candidate->plan);
    printf("  %-8s ", label);
    if (candidate->failure.status)
        printf("%22s", "failed");
    else
        printf("%9.1f us %-9s", candidate->timing.us, source_of_times(contest->device));
    printf("  %s\n", name ? name : "");
    free(name);
}

static void print_heading(const session *run, int number) {
    const harness_device *device = &run->device;
    if (number == 0)
        printf("%s on the %s (%s, %d CUs)\n", run->arguments->spec.name, name_of(device),
               device->info.target_id, device->cus);
    cli_print_sizes(&run->arguments->spec, run->shapes.items[number].sizes);
    putchar('\n');
}

static void print_contest(const tune_contest *contest) {
    const wt_spec *spec = &contest->arguments->spec;
    const tune_candidate *usual = contest->candidates, *winner = contest->winner;
    print_candidate("default", contest, usual);
    if (!winner)
        return;
    print_candidate("best", contest, winner);
    printf("  the best of %d", contest->count);
    if (!usual->failure.status)
        printf(" saves %.1f%%, and", 100 * (1 - winner->timing.us / usual->timing.us));
    printf(" is right at ");
    cli_print_sizes(spec, contest->checked_sizes);
    putchar('\n');
}

static void report_failures(session *run, const tune_contest *contest) {
    for (int i = 0; i < contest->count; i++) {
        const tune_candidate *candidate = &contest->candidates[i];
        if (!candidate->failure.status)
            continue;
        char *name = wt_variant_name(&candidate->plan);
        cli_print_error("left out the plan %s: %s", name ? name : "", candidate->failure.message);
        free(name);
        run->faulted = true;
    }
}

// `contest` is NULL for a shape that was skipped.
static void report_shape(session *run, int number, const tune_contest *contest) {
    if (contest)
        report_failures(run, contest);
    if (run->arguments->json) {
        const int64_t *sizes = run->shapes.items[number].sizes;
        json_t *result = json_pack("{so sb}", "sizes", cli_json_sizes(&run->arguments->spec, sizes),
                                   "skipped", !contest);
        if (contest)
            json_object_update_new(result, describe_contest(contest));
        json_array_append_new(run->results, result);
        return;
    }
    print_heading(run, number);
    if (contest)
        print_contest(contest);
    else
        puts("  is in the file already; --again tunes it anew");
    fflush(stdout);
}

// Tuning

static int record_winner(const session *run, const wt_tuning_problem *problem,
                         const tune_contest *contest) {
    const tune_candidate *usual = contest->candidates;
    char note[128];
    snprintf(note, sizeof note, usual->failure.status ? "%.1f us %s" : "%.1f us %s, default %.1f",
             contest->winner->timing.us, source_of_times(&run->device), usual->timing.us);
    return tune_file_record(run->path, &run->arguments->spec, problem, &contest->winner->plan,
                            note);
}

static int tune_one(session *run, int number) {
    wt_tuning_problem problem = {
        .spec = run->key, .target = run->device.target, .cus = run->device.cus};
    memcpy(problem.sizes, run->shapes.items[number].sizes, sizeof problem.sizes);
    bool is_done = false;
    int status = run->path && !cli_value(run->arguments, "again")
                     ? tune_file_has(run->path, &run->arguments->spec, &problem, &is_done)
                     : CLI_OK;
    if (is_done)
        report_shape(run, number, NULL);
    if (status || is_done)
        return status;

    char label[48];
    snprintf(label, sizeof label, "shape %d of %d", number + 1, run->shapes.count);
    tune_contest contest = {
        .arguments = run->arguments,
        .device = &run->device,
        .sizes = problem.sizes,
        .label = label,
        .most = (int)run->candidates,
        .jobs = (int)run->jobs,
    };
    status = tune_contest_run(&contest);
    if (status == CLI_OK) {
        // It is recorded first, so that whatever was reported is in the file.
        if (run->path && contest.winner)
            status = record_winner(run, &problem, &contest);
        report_shape(run, number, &contest);
    }
    tune_contest_free(&contest);
    return status;
}

static int tune_all(session *run) {
    const cli_arguments *arguments = run->arguments;
    const harness_device *device = &run->device;
    run->key = wt_tuning_key(&arguments->spec, device->target);
    if (!run->key)
        return CLI_FAIL("out of memory");
    int status = CLI_OK;
    for (int i = 0; i < run->shapes.count && status == CLI_OK; i++)
        status = tune_one(run, i);
    if (status == CLI_OK && !arguments->json && !run->path)
        puts("nothing was recorded; -o FILE does that");
    // clang-format off
    if (status == CLI_OK && arguments->json)
        status = cli_print_json(json_pack("{ss ss si so ss so sO}",
            "kernel", arguments->spec.name,
            "arch", device->info.target_id,
            "cus", device->cus,
            "device", cli_json_text(name_of(device)),
            "source", source_of_times(device),
            "output", cli_json_text(run->path),
            "shapes", run->results));
    // clang-format on
    return status == CLI_OK && run->faulted ? CLI_FAILED : status;
}

static int tune(const cli_arguments *arguments) {
    session run = {
        .arguments = arguments,
        .path = cli_value(arguments, "output"),
        .candidates = USUAL_CANDIDATES,
        .jobs = wt_core_count(),
        .results = json_array(),
    };
    int status = cli_integer(arguments, "candidates", 1, MAX_CANDIDATES, &run.candidates);
    if (status == CLI_OK)
        status = cli_integer(arguments, "jobs", 1, WT_MAX_WORKERS, &run.jobs);
    if (status == CLI_OK)
        status = tune_read_shapes(arguments, &run.shapes);
    if (status == CLI_OK && run.path)
        status = tune_file_check(arguments, run.path);
    wt_error error;
    if (status == CLI_OK && harness_device_open(&arguments->device, &run.device, &error))
        status = cli_fail(&error);
    if (status == CLI_OK)
        status = tune_all(&run);
    harness_device_close(&run.device);
    json_decref(run.results);
    free(run.shapes.items);
    free(run.key);
    return status;
}

const cli_command cli_tune = {
    .name = "tune",
    .summary = "find the fastest plans for given sizes, and record them",
    .usage = "SPEC (--size SIZES... | --shapes F.csv) [--arch TARGET] [-o FILE]",
    .description =
        "Times a shortlist of plans for each shape, on a GPU if there is one and\n"
        "otherwise in the simulator, and checks the results of the fastest. It adds that\n"
        "plan to the tuning file, which other commands take with --tuning. Each\n"
        "--size is a shape, and takes the indices that it leaves out from the others.",
    .example = "wavetile tune docs/examples/dense.wt --kernel gemm_bf16 --arch gfx942 \\\n"
               "    --size m=16,n=1024,k=1024 --candidates 4 -o dense.tuning",
    .shared = CLI_SPEC | CLI_DEVICE,
    .options =
        (const cli_option[]){
            {"output", 'o', "FILE", "the tuning file to create or add to"},
            {"again", 0, NULL, "also tune the shapes that the file has"},
            {"shapes", 0, "F.csv", "a table with a column for each index, as m,n,k"},
            {"candidates", 0, "N", "plans to time for each shape (default: 24)"},
            {"jobs", 'j', "N", "compilers at once (default: one for each core)"},
            {0},
        },
    .run = tune,
};
