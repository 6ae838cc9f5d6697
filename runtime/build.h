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

// Visits the cached entries of the spec on the plan's target, whatever their own plans.
void wt_list_variants(wt_context *context, const wt_spec *spec, const wt_plan *plan,
                      const char *target_id, void (*visit)(void *data, const wt_cache_item *item),
                      void *data);

typedef struct {
    int count;
    wt_plan plans[WT_MAX_VARIANTS];
} wt_plan_list;

bool wt_plan_is_listed(const wt_plan_list *list, const wt_plan *plan);

// For when compiling is off: gives those of the wanted plans that are cached, then the spec's other
// cached plans that its schedule allows. `found` may end up empty.
void wt_find_substitutes(wt_context *context, const wt_spec *spec, const char *target_id,
                         const wt_plan_list *wanted, wt_plan_list *found);

#endif
