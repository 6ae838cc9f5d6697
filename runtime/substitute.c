// Any variant of a spec is right at every size, so a cached one can serve for one that is missing.
#include <string.h>

#include "gen/tuning.h"
#include "runtime/build.h"

bool wt_plan_is_listed(const wt_plan_list *list, const wt_plan *plan) {
    wt_schedule wanted = wt_plan_schedule(plan);
    for (int i = 0; i < list->count; i++) {
        wt_schedule listed = wt_plan_schedule(&list->plans[i]);
        if (memcmp(listed.value, wanted.value, sizeof wanted.value) == 0)
            return true;
    }
    return false;
}

typedef struct {
    wt_context *context;
    const wt_spec *spec;
    const char *target_id;
    const wt_target *target;
    wt_plan_list *found;
} search;

static void add_if_cached(const search *from, const wt_plan *plan) {
    wt_binary binary;
    if (from->found->count == WT_MAX_VARIANTS || wt_plan_is_listed(from->found, plan) ||
        wt_build(from->context, from->spec, plan, from->target_id, NULL, &binary, NULL))
        return;
    wt_binary_free(&binary);
    from->found->plans[from->found->count++] = *plan;
}

// The entry gives only a schedule. It is planned as a tuning file's would be, and looked up afresh.
static void consider(void *data, const wt_cache_item *item) {
    const search *from = data;
    wt_tuning_entry entry = {.problem = {.target = from->target, .cus = from->target->default_cus}};
    wt_diagnostic ignored;
    wt_plan plan;
    if (!item->damaged && wt_schedule_parse(item->variant, &entry.schedule, &ignored) &&
        wt_tuning_plan(&entry, from->spec, &plan, &ignored))
        add_if_cached(from, &plan);
}

void wt_find_substitutes(wt_context *context, const wt_spec *spec, const char *target_id,
                         const wt_plan_list *wanted, wt_plan_list *found) {
    search from = {context, spec, target_id, wanted->plans[0].target, found};
    found->count = 0;
    for (int i = 0; i < wanted->count; i++)
        add_if_cached(&from, &wanted->plans[i]);
    wt_list_variants(context, spec, &wanted->plans[0], target_id, consider, &from);
}
