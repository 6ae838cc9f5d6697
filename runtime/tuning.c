#include "runtime/tuning.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/build.h"
#include "runtime/context.h"
#include "runtime/error.h"
#include "runtime/files.h"

wt_status wt_tuning_read(const char *path, const char *text, size_t length, wt_tuning *tuning,
                         wt_error *error) {
    wt_diagnostic diagnostic;
    if (wt_tuning_parse(text, length, tuning, &diagnostic))
        return WT_OK;
    if (diagnostic.out_of_memory)
        return wt_fail_memory(error);
    return WT_FAIL(error, WT_BAD_REQUEST, "%s:%d: error: %s", path, diagnostic.at.line,
                   diagnostic.message);
}

static wt_status load(const char *path, wt_tuning *tuning, wt_error *error) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return WT_FAIL(error, WT_BAD_REQUEST, "cannot read the tuning file %s: %s", path,
                       strerror(errno));
    size_t length = 0;
    char *text = wt_read_all(file, &length);
    close(file);
    if (!text)
        return WT_FAIL(error, WT_BAD_REQUEST,
                       "cannot read the tuning file %s; it must be a plain file of at most 16 MiB",
                       path);
    wt_status status = wt_tuning_read(path, text, length, tuning, error);
    free(text);
    return status;
}

static wt_status load_once(wt_context *context, wt_error *error) {
    wt_status status = WT_OK;
    pthread_mutex_lock(&context->lock);
    if (context->tuning_file[0] && !context->tuning_loaded) {
        status = load(context->tuning_file, &context->tuning, error);
        context->tuning_loaded = status == WT_OK;
    }
    pthread_mutex_unlock(&context->lock);
    return status;
}

// Returns false if memory ran out.
static bool add_plan(wt_context *context, const wt_spec *spec, const wt_tuning_entry *entry,
                     wt_tuned_plans *tuned) {
    wt_tuned_plan *next = &tuned->plans[tuned->count];
    wt_diagnostic diagnostic;
    if (!wt_tuning_plan(entry, spec, &next->plan, &diagnostic)) {
        wt_log(context, WT_LOG_WARNING, "%s:%d is ignored, so tune its sizes again: %s",
               context->tuning_file, entry->line, diagnostic.message);
        return !diagnostic.out_of_memory;
    }
    next->cus = entry->problem.cus;
    memcpy(next->sizes, entry->problem.sizes, sizeof next->sizes);
    next->name = wt_variant_name(&next->plan);
    tuned->count++;
    return next->name;
}

static bool is_for(const wt_tuning_entry *entry, const char *key, const wt_target *target) {
    return entry->problem.target == target && strcmp(entry->problem.spec, key) == 0;
}

wt_status wt_tuned_plans_make(wt_context *context, const wt_spec *spec, const wt_target *target,
                              wt_tuned_plans *tuned, wt_error *error) {
    *tuned = (wt_tuned_plans){0};
    wt_status status = load_once(context, error);
    const wt_tuning *tuning = &context->tuning;
    if (status || tuning->entry_count == 0)
        return status;
    char *key = wt_tuning_key(spec, target);
    size_t most = 1;
    for (int i = 0; key && i < tuning->entry_count; i++)
        most += is_for(&tuning->entries[i], key, target);
    tuned->plans = calloc(most, sizeof *tuned->plans);
    bool ok = key && tuned->plans;
    for (int i = 0; ok && i < tuning->entry_count; i++)
        if (is_for(&tuning->entries[i], key, target))
            ok = add_plan(context, spec, &tuning->entries[i], tuned);
    free(key);
    if (ok)
        return WT_OK;
    wt_tuned_plans_free(tuned);
    return wt_fail_memory(error);
}

void wt_tuned_plans_free(wt_tuned_plans *tuned) {
    for (int i = 0; i < tuned->count; i++)
        free(tuned->plans[i].name);
    free(tuned->plans);
    *tuned = (wt_tuned_plans){0};
}

const wt_tuned_plan *wt_tuned_plans_find(const wt_tuned_plans *tuned, int cus,
                                         const int64_t sizes[WT_INDEX_COUNT]) {
    for (int low = 0, high = tuned->count; low < high;) {
        int middle = low + (high - low) / 2;
        const wt_tuned_plan *plan = &tuned->plans[middle];
        int64_t difference = cus - plan->cus;
        for (int index = 0; index < WT_INDEX_COUNT && !difference; index++)
            difference = sizes[index] - plan->sizes[index];
        if (!difference)
            return plan;
        if (difference < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}
