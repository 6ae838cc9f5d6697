#include "tools/aot/bundle.h"

#include "runtime/build.h"
#include "runtime/error.h"
#include "runtime/kernel.h"
#include "runtime/parallel.h"

// Planning

static int find_variant(const aot_family *family, const char *name) {
    for (int i = 0; i < family->variant_count; i++)
        if (strcmp(family->variants[i].name, name) == 0)
            return i;
    return -1;
}

static wt_status add_variant(aot_family *family, const wt_plan *plan) {
    if (family->variant_count == AOT_MAX_VARIANTS)
        return WT_FAIL(&family->error, WT_BAD_REQUEST,
                       "%s has over %d variants for %s; give fewer sizes",
                       family->kernel->spec.name, AOT_MAX_VARIANTS, family->target->id);
    aot_variant *grown = reallocarray(family->variants, family->variant_count + 1, sizeof *grown);
    family->variants = grown ? grown : family->variants;
    char *name = grown ? wt_variant_name(plan) : NULL;
    if (!name)
        return wt_fail_memory(&family->error);
    if (find_variant(family, name) < 0)
        grown[family->variant_count++] = (aot_variant){.name = name, .plan = *plan};
    else
        free(name);
    return WT_OK;
}

// The same that wt_prepare loads. Tuned plans for fewer CUs count, since a launch may limit them.
static wt_status add_variants(aot_family *family, const wt_request *request,
                              const wt_tuned_plans *tuned) {
    wt_plan plans[WT_MAX_VARIANTS];
    wt_diagnostic diagnostic;
    int count = wt_plan_variants(request, plans, &diagnostic);
    wt_status status =
        count > 0 ? WT_OK : wt_kernel_refuse(family->kernel, &diagnostic, &family->error);
    for (int i = 0; i < count && !status; i++)
        status = add_variant(family, &plans[i]);
    for (int i = 0; i < tuned->count && !status; i++)
        if (tuned->plans[i].cus <= request->cus &&
            wt_request_covers(request, tuned->plans[i].sizes))
            status = add_variant(family, &tuned->plans[i].plan);
    return status;
}

static bool list_timed(aot_family *family, const wt_tuned_plans *tuned) {
    const wt_kernel *kernel = family->kernel;
    family->timed = calloc(tuned->count + 1, sizeof *family->timed);
    if (!family->timed)
        return false;
    for (int i = 0; i < tuned->count; i++) {
        const wt_tuned_plan *plan = &tuned->plans[i];
        wt_timed_choice choice = {.variant = find_variant(family, plan->name), .cus = plan->cus};
        for (int slot = 0; slot < kernel->signature.size_count; slot++)
            choice.sizes[slot] = plan->sizes[kernel->size_indices[slot]];
        if (choice.variant >= 0)
            family->timed[family->timed_count++] = choice;
    }
    qsort(family->timed, family->timed_count, sizeof *family->timed, wt_timed_order);
    return true;
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const aot_variant *)left)->name, ((const aot_variant *)right)->name);
}

static void plan_family(void *data, int number) {
    const aot_bundle *bundle = data;
    aot_family *family = &bundle->families[number];
    const wt_kernel *kernel = family->kernel;
    const aot_target *target = family->target;
    wt_tuned_plans tuned;
    wt_status status =
        wt_tuned_plans_make(kernel->context, &kernel->spec, target->target, &tuned, &family->error);
    for (int i = 0; i < bundle->hint_count * target->cus_count && !status; i++) {
        wt_request request = {&kernel->spec, target->target, target->cus[i % target->cus_count],
                              bundle->hints[i / target->cus_count]};
        status = add_variants(family, &request, &tuned);
    }
    if (!status) {
        qsort(family->variants, family->variant_count, sizeof *family->variants, by_name);
        if (!list_timed(family, &tuned) || !aot_fit_thresholds(bundle, family))
            wt_fail_memory(&family->error);
    }
    wt_tuned_plans_free(&tuned);
}

wt_status aot_bundle_plan(aot_bundle *bundle, wt_error *error) {
    int count = aot_family_count(bundle);
    bundle->families = calloc(count, sizeof *bundle->families);
    if (!bundle->families)
        return wt_fail_memory(error);
    for (int i = 0; i < count; i++) {
        bundle->families[i].kernel = bundle->kernels[i % bundle->kernel_count];
        bundle->families[i].target = &bundle->targets[i / bundle->kernel_count];
    }
    wt_run_tasks(count, bundle->jobs, plan_family, bundle);
    for (int i = 0; i < count; i++) {
        const wt_error *failure = &bundle->families[i].error;
        if (failure->status)
            return WT_FAIL(error, failure->status, "%s", failure->message);
    }
    return WT_OK;
}

// Compiling

typedef struct {
    const aot_bundle *bundle;
    atomic_bool failed;
    wt_error error; // of the first variant to fail
} batch;

// The variants are numbered through all the families.
static void compile_variant(void *data, int number) {
    batch *all = data;
    const aot_family *family = all->bundle->families;
    for (; number >= family->variant_count; family++)
        number -= family->variant_count;
    aot_variant *variant = &family->variants[number];
    wt_error error;
    if (!all->failed &&
        wt_build(family->kernel->context, &family->kernel->spec, &variant->plan, family->target->id,
                 NULL, &variant->binary, &error) &&
        !atomic_exchange(&all->failed, true))
        all->error = error;
}

wt_status aot_bundle_compile(aot_bundle *bundle, wt_error *error) {
    int count = 0;
    for (int i = 0; i < aot_family_count(bundle); i++)
        count += bundle->families[i].variant_count;
    batch all = {.bundle = bundle};
    wt_run_tasks(count, bundle->jobs, compile_variant, &all);
    return all.failed ? WT_FAIL(error, all.error.status, "%s", all.error.message) : WT_OK;
}

void aot_bundle_free(aot_bundle *bundle) {
    for (int i = 0; bundle->families && i < aot_family_count(bundle); i++) {
        aot_family *family = &bundle->families[i];
        for (int v = 0; v < family->variant_count; v++) {
            free(family->variants[v].name);
            wt_binary_free(&family->variants[v].binary);
        }
        free(family->variants);
        free(family->thresholds);
        free(family->rankings);
        free(family->timed);
    }
    free(bundle->families);
    bundle->families = NULL;
}
