#include "tools/cli/tuned.h"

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
    return outcome ? cli_fail(&error) : CLI_OK;
}
