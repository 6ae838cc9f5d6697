// The plans that a context's tuning file has for one kernel and target.
#ifndef WT_RUNTIME_TUNING_H
#define WT_RUNTIME_TUNING_H

#include "gen/tuning.h"
#include "runtime/wavetile.h"

// Parses a tuning file, and words a refusal with its path and line.
wt_status wt_tuning_read(const char *path, const char *text, size_t length, wt_tuning *tuning,
                         wt_error *error);

typedef struct {
    int cus;
    int64_t sizes[WT_INDEX_COUNT];
    wt_plan plan;
    char *name; // of its variant
} wt_tuned_plan;

typedef struct {
    wt_tuned_plan *plans; // sorted by CUs, then sizes
    int count;
} wt_tuned_plans;

// The context reads its file once, when this first succeeds. Without a file the list is empty. A
// schedule that does not fit is left out, with a warning. After a failure there is nothing to free.
wt_status wt_tuned_plans_make(wt_context *context, const wt_spec *spec, const wt_target *target,
                              wt_tuned_plans *tuned, wt_error *error);
void wt_tuned_plans_free(wt_tuned_plans *tuned);

// NULL if there is none for exactly this problem. It neither locks nor allocates.
const wt_tuned_plan *wt_tuned_plans_find(const wt_tuned_plans *tuned, int cus,
                                         const int64_t sizes[WT_INDEX_COUNT]);

#endif
