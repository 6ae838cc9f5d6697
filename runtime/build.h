// From plans to binaries. runtime/internal.h declares wt_build, which does it for one.
#ifndef WT_RUNTIME_BUILD_H
#define WT_RUNTIME_BUILD_H

#include "runtime/internal.h"

// The settings of the schedule that pins the plan, which the caller frees, or NULL if memory ran
// out. Two plans of one spec and target are the same variant if these are equal.
char *wt_variant_name(const wt_plan *plan);

typedef struct {
    const wt_plan *plan;
    wt_binary *binary;
} wt_job;

// Builds zeroed binaries, on as many cores as the process may use. On failure, none holds code.
wt_status wt_build_all(wt_context *context, const wt_spec *spec, const char *target_id,
                       const wt_job *jobs, int count, wt_error *error);

#endif
