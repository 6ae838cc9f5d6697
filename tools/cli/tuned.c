#include "tools/cli/tuned.h"

#include "runtime/build.h"
#include "runtime/context.h"
#include "runtime/tuning.h"
#include "tools/cli/files.h"
#include "tools/cli/report.h"

static int check_outputs(const cli_arguments *arguments, const char *tuning_file) {
    const char *output = cli_value(arguments, "output");
    output = output ? output : cli_value(arguments, "outputs");
    return output && *tuning_file ? cli_check_output(output, tuning_file) : CLI_OK;
}

int cli_find_tuned_plan(const cli_arguments *arguments, const wt_request *request, wt_plan *plan,
                        bool *found) {
    const char *path = cli_value(arguments, "tuning");
    if (path && !*path)
        return CLI_REFUSE("--tuning needs the name of a file");
    wt_options options = {.size = sizeof options, .log = cli_log, .tuning_file = path};
    wt_error error;
    wt_context *context = wt_context_create(&options, &error);
    wt_tuned_plans tuned = {0};
    int status = context ? check_outputs(arguments, context->tuning_file) : cli_fail(&error);
    if (status == CLI_OK &&
        wt_tuned_plans_make(context, request->spec, request->target, &tuned, &error))
        status = cli_fail(&error);

    int64_t sizes[WT_INDEX_COUNT];
    const wt_tuned_plan *match = wt_request_is_exact(request, sizes)
                                     ? wt_tuned_plans_find(&tuned, request->cus, sizes)
                                     : NULL;
    *found = match;
    if (match)
        *plan = match->plan;
    else if (status == CLI_OK && path)
        wt_log(context, WT_LOG_WARNING,
               "%s has no plan for %s on %s with %d CUs%s; the default plan is used", path,
               request->spec->name, request->target->name, request->cus,
               tuned.count > 0 ? " at exactly these sizes" : "");
    wt_tuned_plans_free(&tuned);
    wt_context_destroy(context);
    return status;
}

// With compiling off, the fastest cached variant serves for a missing one, as after wt_prepare.
// `error` comes in saying what is missing.
static wt_status load_substitute(harness_kernel *kernel, const wt_request *request,
                                 wt_error *error) {
    wt_context *context = kernel->device->context;
    wt_plan_list wanted = {0}, cached;
    wanted.plans[wanted.count++] = kernel->plan;
    wt_find_substitutes(context, kernel->spec, NULL, &wanted, &cached);
    if (cached.count == 0)
        return WT_NOT_CACHED;
    int64_t sizes[WT_INDEX_COUNT];
    for (int index = 0; index < WT_INDEX_COUNT; index++) {
        wt_range size = request->hint.size[index];
        sizes[index] = size.given && size.high > 0 ? size.high : 1;
    }
    const wt_plan *best = cached.plans;
    for (const wt_plan *plan = best + 1; plan < cached.plans + cached.count; plan++)
        if (wt_plan_cost(plan, sizes, request->cus) < wt_plan_cost(best, sizes, request->cus))
            best = plan;
    wt_log(context, WT_LOG_WARNING,
           "%s. Until then another cached variant serves, and may be slower", error->message);
    return harness_kernel_load(kernel, best, NULL, error);
}

int cli_prepare(const cli_arguments *arguments, harness_kernel *kernel, const wt_hint *hint,
                const char *source) {
    if (source && cli_value(arguments, "tuning"))
        return CLI_REFUSE("--source names its own schedule, and does not go with --tuning");
    wt_request request = {kernel->spec, kernel->device->target, kernel->device->cus, *hint};
    wt_plan plan;
    bool found = false;
    int status = source ? CLI_OK : cli_find_tuned_plan(arguments, &request, &plan, &found);
    if (status)
        return status;
    cli_progress("compiling", -1);
    wt_error error;
    wt_status outcome = found ? harness_kernel_load(kernel, &plan, NULL, &error)
                              : harness_kernel_prepare(kernel, hint, source, &error);
    if (outcome == WT_NOT_CACHED && !source)
        outcome = load_substitute(kernel, &request, &error);
    return outcome ? cli_fail(&error) : CLI_OK;
}
