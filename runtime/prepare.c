// Planning, building and loading a kernel's variants.
#include <stdlib.h>
#include <string.h>

#include "runtime/build.h"
#include "runtime/context.h"
#include "runtime/cuda.h"
#include "runtime/error.h"
#include "runtime/image.h"
#include "runtime/kernel.h"

static wt_status make_plans(const wt_kernel *kernel, const wt_request *request, wt_plan_list *list,
                            wt_error *error) {
    wt_diagnostic diagnostic;
    list->count = wt_plan_variants(request, list->plans, &diagnostic);
    return list->count > 0 ? WT_OK : wt_kernel_refuse(kernel, &diagnostic, error);
}

// Fills the list with the tuned plans from `*next` on that lie within the hints. Those for fewer
// CUs count too, since a problem may limit them. Returns whether the list holds any plan.
static bool add_tuned_plans(const wt_tuned_plans *tuned, int *next, const wt_request *request,
                            wt_plan_list *list) {
    for (; *next < tuned->count && list->count < WT_MAX_VARIANTS; ++*next) {
        const wt_tuned_plan *each = &tuned->plans[*next];
        if (each->cus <= request->cus && wt_request_covers(request, each->sizes) &&
            !wt_plan_is_listed(list, &each->plan))
            list->plans[list->count++] = each->plan;
    }
    return list->count > 0;
}

// Variants

static void free_variant(wt_variant *variant) {
    wt_binary_free(&variant->binary);
    free(variant->name);
    free(variant);
}

static wt_variant *new_variant(const wt_plan *plan, bool for_exact_id) {
    wt_variant *variant = calloc(1, sizeof *variant);
    if (!variant)
        return NULL;
    variant->plan = *plan;
    variant->for_exact_id = for_exact_id;
    variant->name = wt_variant_name(plan);
    if (variant->name)
        return variant;
    free(variant);
    return NULL;
}

static bool is_same_plan(const wt_variant *a, const wt_variant *b) {
    return !a->edited && !b->edited && a->plan.target == b->plan.target &&
           strcmp(a->name, b->name) == 0;
}

static wt_variant *find_variant(wt_variant *list, const wt_variant *wanted, const char *exact_id) {
    while (list && !(is_same_plan(list, wanted) && list->for_exact_id == wanted->for_exact_id &&
                     (!exact_id || wt_image_suits(list->binary.code, exact_id))))
        list = list->next;
    return list;
}

// Gives a variant per plan, and builds those that the kernel lacks. They are built for the plain
// processor, unless there is an `exact_id`.
static wt_status obtain_variants(wt_kernel *kernel, const wt_plan_list *list, const char *exact_id,
                                 const wt_variant *variants[WT_MAX_VARIANTS], wt_error *error) {
    wt_variant *fresh[WT_MAX_VARIANTS];
    wt_job jobs[WT_MAX_VARIANTS];
    int count = 0;
    wt_status status = WT_OK;
    for (int i = 0; i < list->count; i++) {
        wt_variant *variant = new_variant(&list->plans[i], exact_id != NULL);
        if (!variant) {
            status = wt_fail_memory(error);
            break;
        }
        variants[i] = find_variant(kernel->variants, variant, exact_id);
        if (variants[i]) {
            free_variant(variant);
            continue;
        }
        variants[i] = fresh[count] = variant;
        jobs[count++] = (wt_job){&variant->plan, &variant->binary};
    }
    if (!status && count > 0)
        status = wt_build_all(kernel->context, &kernel->spec, exact_id, jobs, count, error);
    for (int i = 0; i < count; i++) {
        if (status) {
            free_variant(fresh[i]);
        } else {
            fresh[i]->next = kernel->variants;
            kernel->variants = fresh[i];
        }
    }
    return status;
}

// Modules. Their device must be current.

static void unload_modules(wt_module *module, const wt_module *end) {
    while (module != end) {
        wt_module *next = module->next;
        if (module->handle)
            module->hip->hipModuleUnload(module->handle);
        free(module);
        module = next;
    }
}

// Puts the module at the head of `list` even if loading fails.
static wt_status load_module(const wt_gpu *gpu, const wt_variant *variant, wt_module **list,
                             wt_error *error) {
    const wt_hip *hip = gpu->hip;
    wt_module *module = malloc(sizeof *module);
    if (!module)
        return wt_fail_memory(error);
    *module = (wt_module){.next = *list, .variant = variant, .hip = hip, .device = gpu->index};
    *list = module;

    void *handle = NULL;
    int code = hip->hipModuleLoadData(&handle, variant->binary.code);
    if (code)
        return wt_hip_check(hip, code, "hipModuleLoadData", error);
    module->handle = handle;
    const wt_record *record = &variant->binary.record;
    for (int i = 0; i < record->launch_count; i++) {
        const char *entry = record->launches[i].entry;
        if (hip->hipModuleGetFunction(&module->functions[i], handle, entry))
            return WT_FAIL(error, WT_BAD_REQUEST, "the code has no kernel called %s", entry);
        int bytes = record->launches[i].dynamic_lds_bytes;
        code = hip->cuda && bytes ? hip->cuda->allow_dynamic_lds(module->functions[i], bytes) : 0;
        if (code)
            return wt_hip_check(hip, code, "cuFuncSetAttribute", error);
    }
    return WT_OK;
}

static bool is_loaded(const wt_module *list, const wt_variant *variant) {
    while (list && !is_same_plan(list->variant, variant))
        list = list->next;
    return list;
}

// Other threads see all of the new modules or none.
static wt_status load_variants(wt_gpu *gpu, const wt_variant *const *variants, int count,
                               wt_error *error) {
    int previous = 0;
    wt_status status = wt_hip_enter(gpu->hip, gpu->index, &previous, error);
    if (status)
        return status;
    wt_module *before = gpu->modules, *list = before;
    for (int i = 0; i < count && !status; i++)
        if (!is_loaded(list, variants[i]))
            status = load_module(gpu, variants[i], &list, error);
    if (status)
        unload_modules(list, before);
    else
        gpu->modules = list;
    wt_hip_leave(gpu->hip, gpu->index, previous);
    return status;
}

void wt_kernel_unload(wt_kernel *kernel) {
    for (wt_gpu *gpu = kernel->gpus, *next = NULL; gpu; gpu = next) {
        next = gpu->next;
        int previous = 0;
        bool entered = wt_hip_enter(gpu->hip, gpu->index, &previous, NULL) == WT_OK;
        unload_modules(gpu->modules, NULL);
        if (entered)
            wt_hip_leave(gpu->hip, gpu->index, previous);
        wt_tuned_plans_free(&gpu->tuned);
        free(gpu);
    }
    for (wt_variant *variant = kernel->variants, *next = NULL; variant; variant = next) {
        next = variant->next;
        free_variant(variant);
    }
}

// Preparing. The static functions need the kernel's lock.

static wt_status obtain_gpu(wt_kernel *kernel, int device, wt_gpu **result, wt_error *error) {
    *result = wt_kernel_gpu(kernel, device);
    if (*result)
        return WT_OK;
    wt_gpu gpu = {.next = kernel->gpus, .index = device};
    gpu.hip = wt_context_hip(kernel->context, error);
    wt_status status = gpu.hip ? wt_hip_device(gpu.hip, device, &gpu.device, error) : WT_NO_DEVICE;
    if (status)
        return status;
    wt_diagnostic diagnostic;
    gpu.target = wt_target_find(gpu.device.target_id, &diagnostic);
    if (!gpu.target)
        return WT_FAIL(error, WT_BAD_REQUEST, "device %d (%s): %s", device, gpu.device.name,
                       diagnostic.message);
    status = wt_tuned_plans_make(kernel->context, &kernel->spec, gpu.target, &gpu.tuned, error);
    if (status)
        return status;
    *result = malloc(sizeof gpu);
    if (!*result) {
        wt_tuned_plans_free(&gpu.tuned);
        return wt_fail_memory(error);
    }
    memcpy(*result, &gpu, sizeof gpu);
    kernel->gpus = *result;
    return WT_OK;
}

static wt_status prepare_plans(wt_kernel *kernel, wt_gpu *gpu, const wt_plan_list *list,
                               const char *exact_id, wt_error *error) {
    const wt_variant *variants[WT_MAX_VARIANTS];
    wt_plan_list cached = {0};
    wt_error why;
    wt_status status = obtain_variants(kernel, list, exact_id, variants, &why);
    if (status == WT_NOT_CACHED)
        wt_find_substitutes(kernel->context, &kernel->spec, exact_id, list, &cached);
    if (cached.count > 0) {
        wt_log(kernel->context, WT_LOG_WARNING,
               "%s. Until then other cached variants serve, and may be slower", why.message);
        list = &cached;
        status = obtain_variants(kernel, list, exact_id, variants, &why);
    }
    return status ? WT_FAIL(error, status, "%s", why.message)
                  : load_variants(gpu, variants, list->count, error);
}

static wt_status prepare_list(wt_kernel *kernel, wt_gpu *gpu, const wt_plan_list *list,
                              wt_error *error) {
    // Code for the plain processor suits any features, but some releases reportedly refuse it.
    wt_error first;
    const char *exact_id = gpu->device.target_id;
    wt_status status = prepare_plans(kernel, gpu, list, NULL, &first);
    if (status != WT_DEVICE_FAILED || !strchr(exact_id, ':'))
        return status ? WT_FAIL(error, status, "%s", first.message) : WT_OK;
    wt_log(kernel->context, WT_LOG_WARNING, "%s; trying code for exactly %s", first.message,
           exact_id);
    return prepare_plans(kernel, gpu, list, exact_id, error);
}

static wt_status prepare(wt_kernel *kernel, int device, const wt_hint *hint, wt_error *error) {
    wt_gpu *gpu = NULL;
    wt_status status = obtain_gpu(kernel, device, &gpu, error);
    if (status)
        return status;
    wt_request request = {&kernel->spec, gpu->target, gpu->device.cus, *hint};
    wt_plan_list list;
    status = make_plans(kernel, &request, &list, error);
    for (int next = 0; !status && add_tuned_plans(&gpu->tuned, &next, &request, &list);
         list.count = 0)
        status = prepare_list(kernel, gpu, &list, error);
    return status;
}

wt_status wt_prepare(wt_kernel *kernel, int device, const char *hints, wt_error *error) {
    if (!kernel)
        return WT_FAIL(error, WT_BAD_REQUEST, "wt_prepare needs a kernel");
    wt_hint hint;
    if (wt_read_hints(hints, &hint, error))
        return WT_BAD_REQUEST;
    pthread_mutex_lock(&kernel->prepare_lock);
    wt_status status = prepare(kernel, device, &hint, error);
    pthread_mutex_unlock(&kernel->prepare_lock);
    return status;
}

wt_status wt_precompile(wt_kernel *kernel, const char *target, int cus, const char *hints,
                        wt_error *error) {
    if (!kernel || !target || cus < 0)
        return WT_FAIL(error, WT_BAD_REQUEST,
                       "wt_precompile needs a kernel, a target, and 0 or more CUs");
    wt_diagnostic diagnostic;
    const wt_target *found = wt_target_find(target, &diagnostic);
    if (!found)
        return wt_kernel_refuse(kernel, &diagnostic, error);
    wt_request request = {
        .spec = &kernel->spec, .target = found, .cus = cus ? cus : found->default_cus};
    wt_plan_list list;
    wt_tuned_plans tuned;
    wt_status status = wt_read_hints(hints, &request.hint, error);
    if (!status)
        status = make_plans(kernel, &request, &list, error);
    if (!status)
        status = wt_tuned_plans_make(kernel->context, &kernel->spec, found, &tuned, error);
    if (status)
        return status;
    const wt_variant *variants[WT_MAX_VARIANTS];
    pthread_mutex_lock(&kernel->prepare_lock);
    for (int next = 0; !status && add_tuned_plans(&tuned, &next, &request, &list); list.count = 0)
        status = obtain_variants(kernel, &list, NULL, variants, error);
    pthread_mutex_unlock(&kernel->prepare_lock);
    wt_tuned_plans_free(&tuned);
    return status;
}

static wt_status prepare_binary(wt_kernel *kernel, int device, const wt_plan *plan,
                                const wt_binary *binary, wt_error *error) {
    wt_gpu *gpu = NULL;
    wt_status status = obtain_gpu(kernel, device, &gpu, error);
    if (status)
        return status;
    if (!wt_image_valid(binary->code, binary->code_bytes) ||
        !wt_image_suits(binary->code, gpu->device.target_id))
        return WT_FAIL(error, WT_BAD_REQUEST,
                       "the code was not compiled for device %d, which is %s; compile for %s",
                       device, gpu->device.target_id, gpu->target->name);

    void *code = malloc(binary->code_bytes);
    wt_variant *variant = code ? new_variant(plan, false) : NULL;
    if (!variant) {
        free(code);
        return wt_fail_memory(error);
    }
    variant->edited = true;
    variant->binary = *binary;
    variant->binary.code = memcpy(code, binary->code, binary->code_bytes);
    variant->next = kernel->variants;
    kernel->variants = variant;
    return load_variants(gpu, &(const wt_variant *){variant}, 1, error);
}

wt_status wt_prepare_binary(wt_kernel *kernel, int device, const wt_plan *plan,
                            const wt_binary *binary, wt_error *error) {
    if (binary->record.version != WT_RECORD_VERSION)
        return WT_FAIL(error, WT_BAD_REQUEST,
                       "the launch record has version %d, and wavetile %s reads version %d",
                       binary->record.version, WAVETILE_VERSION, WT_RECORD_VERSION);
    pthread_mutex_lock(&kernel->prepare_lock);
    wt_status status = prepare_binary(kernel, device, plan, binary, error);
    pthread_mutex_unlock(&kernel->prepare_lock);
    return status;
}
