#include "runtime/build.h"

#include <ctype.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "gen/text.h"
#include "runtime/cache_claim.h"
#include "runtime/context.h"
#include "runtime/error.h"
#include "runtime/image.h"
#include "runtime/locate.h"
#include "runtime/parallel.h"

// One variant on its way to a binary.
typedef struct {
    wt_context *context;
    const wt_spec *spec;
    const wt_plan *plan;
    char target_id[64];
    char *name;
    wt_key key;
    const char *edited;                 // the caller's source, which bypasses the cache
    char *emitted;                      // made only when a compile needs it
    char miss[WT_IDENTITY_BYTES + 128]; // why the cache did not serve
    char passed_over[1536];             // why each compiler so far did not serve
} build;

char *wt_variant_name(const wt_plan *plan) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return NULL;
    wt_schedule schedule = wt_plan_schedule(plan);
    schedule.targets = 0;
    wt_schedule_print(out, &schedule);
    if (!wt_close_text(out, &text))
        return NULL;
    const char *settings = text + strlen("schedule ");
    return memmove(text, settings, strlen(settings) + 1);
}

static bool make_key(build *job) {
    // The compilers take more options from these without a word.
    static const char *const variables[] = {
        "HIPRTC_COMPILE_OPTIONS_APPEND",
        "HIPRTC_LINK_OPTIONS_APPEND",
        "AMD_COMGR_DRIVER_OPTIONS_APPEND",
        "CCC_OVERRIDE_OPTIONS",
    };
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return false;
    fprintf(out, "%s %s\n%s\n%s\n", WAVETILE_VERSION, wt_build_id, job->target_id, job->spec->name);
    for (const char *const *option = wt_options_for(job->plan->target); *option; option++)
        fprintf(out, "%s\n", *option);
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *value = wt_environment(variables[i]);
        if (value)
            fprintf(out, "%s=%s\n", variables[i], value);
    }
    wt_spec_print(out, "", job->spec);
    size_t family_length = (size_t)ftell(out);
    fprintf(out, "%s\n", job->name);
    wt_fact facts[WT_MAX_FACTS];
    for (int i = 0, count = wt_plan_facts(job->plan, facts); i < count; i++)
        fprintf(out, "%s=%s\n", facts[i].name, facts[i].value);
    if (!wt_close_text(out, &text))
        return false;
    job->key = wt_key_make(job->plan->target, text, family_length, length);
    free(text);
    return true;
}

// Takes the folder's entry if the compiler with this identity made it, or if `identity` is NULL.
static bool take_cached(build *job, const char *folder, const char *identity, wt_binary *binary) {
    wt_binary cached = {0};
    wt_lookup lookup = job->edited ? WT_ABSENT : wt_cache_read(folder, &job->key, &cached);
    if (lookup == WT_ABSENT)
        return false;
    if (lookup == WT_DAMAGED || !wt_image_suits(cached.code, job->target_id) ||
        memcmp(&cached.record, &binary->record, sizeof cached.record) != 0) {
        snprintf(job->miss, sizeof job->miss, "its entry in %.300s is damaged or unreadable",
                 folder);
    } else if (identity && strcmp(cached.compiler, identity) != 0) {
        snprintf(job->miss, sizeof job->miss,
                 "the compiler is new or has changed; its entry is from %s", cached.compiler);
    } else {
        *binary = cached;
        if (folder == job->context->cache_folder)
            wt_cache_mark_used(job->context, &job->key);
        wt_log(job->context, WT_LOG_DEBUG, "found %s for %s (%s) in %s", job->spec->name,
               job->target_id, job->name, folder);
        return true;
    }
    wt_binary_free(&cached);
    return false;
}

static wt_key note_key(const build *job, const wt_tool *tool) {
    char text[sizeof job->target_id + sizeof tool->stamp];
    snprintf(text, sizeof text, "%s %s", job->target_id, tool->stamp);
    return wt_key_make(job->plan->target, text, strlen(text), strlen(text));
}

// Fails with WT_NO_COMPILER if the next compiler should be tried.
static wt_status build_with(build *job, const wt_tool *tool, wt_binary *binary, wt_error *why) {
    wt_context *context = job->context;
    wt_key note = note_key(job, tool);
    char identity[WT_IDENTITY_BYTES] = "";
    bool known = wt_cache_read_note(context, &note, identity);
    if (known && !*identity)
        return WT_FAIL(why, WT_NO_COMPILER, "%s lacks %s", tool->path, job->target_id);
    if (take_cached(job, context->cache_folder, identity, binary))
        return WT_OK;
    if (!wt_tool_can_start(context, tool, why))
        return WT_NO_COMPILER;

    if (!job->edited && !job->emitted) {
        job->emitted = wt_emit(job->spec, job->plan);
        if (!job->emitted)
            return wt_fail_memory(why);
        wt_log(context, WT_LOG_INFO, "compiling %s for %s (%s): %s", job->spec->name,
               job->target_id, job->name, job->miss);
    }
    const char *source = job->edited ? job->edited : job->emitted;
    wt_outcome outcome =
        wt_compile(context, tool, job->target_id, source, job->edited != NULL, binary, why);
    if (!job->edited && outcome == WT_LACKS_TARGET)
        wt_cache_write_note(context, &note, "");
    if (outcome != WT_COMPILED)
        return why->status;

    if (tool->kind == WT_COMPILER_CLANG && context->compiler == WT_COMPILER_AUTO &&
        !atomic_exchange(&context->told_of_clang[job->plan->target->id], true))
        wt_log(context, WT_LOG_WARNING, "%s stands in for hiprtc: %s", tool->path,
               job->passed_over);
    if (!job->edited) {
        if (!known || strcmp(identity, binary->compiler) != 0)
            wt_cache_write_note(context, &note, binary->compiler);
        wt_cache_write(context, &job->key, job->spec->name, job->name, binary);
        wt_cache_trim(context);
    }
    return WT_OK;
}

static void pass_over(build *job, const wt_error *why) {
    wt_append(job->passed_over, sizeof job->passed_over, "; ", "%.700s", why->message);
}

static wt_status build_with_kind(build *job, wt_compiler kind, wt_binary *binary, wt_error *why) {
    if (wt_compiler_vendor(kind) != job->plan->target->vendor ||
        (job->context->compiler != WT_COMPILER_AUTO && job->context->compiler != kind))
        return WT_NO_COMPILER;
    const wt_toolchain *toolchain = wt_context_toolchain(job->context);
    bool found = false;
    for (int i = 0; i < toolchain->count; i++) {
        if (toolchain->tools[i].kind != kind)
            continue;
        found = true;
        wt_status status = build_with(job, &toolchain->tools[i], binary, why);
        if (status != WT_NO_COMPILER)
            return status;
        pass_over(job, why);
    }
    if (!found) {
        wt_compiler_absent(job->context, kind, why);
        pass_over(job, why);
    }
    return WT_NO_COMPILER;
}

static wt_status refuse_to_compile(const build *job, wt_error *error) {
    const wt_context *context = job->context;
    if (job->edited)
        return WT_FAIL(error, WT_NOT_CACHED, "edited source needs compiling, which is turned off");
    char folders[1024] = "";
    for (const char *const *layer = context->layers; *layer; layer++)
        wt_append(folders, sizeof folders, ", ", "%s", *layer);
    if (wt_cache_folder(context))
        wt_append(folders, sizeof folders, ", ", "%s", context->cache_folder);
    return WT_FAIL(error, WT_NOT_CACHED,
                   "cannot load %s for %s (%s): %s, and compiling is turned off. Fill %s with "
                   "`wavetile cache warm` from this build of wavetile (%s %.12s)",
                   job->spec->name, job->target_id, job->name, job->miss,
                   *folders ? folders : "a cache", WAVETILE_VERSION, wt_build_id);
}

static wt_status find_or_compile(void *data, wt_binary *binary, wt_error *error) {
    build *job = data;
    const wt_context *context = job->context;
    bool has_cache = wt_cache_folder(context) || context->layers[0];
    snprintf(job->miss, sizeof job->miss,
             has_cache ? "it is not in the cache" : "there is no cache");
    for (const char *const *layer = context->layers; *layer; layer++)
        if (take_cached(job, *layer, NULL, binary))
            return WT_OK;
    if (context->never_compile)
        return take_cached(job, context->cache_folder, NULL, binary)
                   ? WT_OK
                   : refuse_to_compile(job, error);

    wt_error why = {0};
    wt_status status = WT_NO_COMPILER;
    for (int kind = WT_COMPILER_HIPRTC; kind < WT_COMPILER_COUNT && status == WT_NO_COMPILER;
         kind++)
        status = build_with_kind(job, (wt_compiler)kind, binary, &why);
    if (status != WT_NO_COMPILER)
        return status ? WT_FAIL(error, status, "%s", why.message) : WT_OK;
    // Nothing here could rebuild an entry, so any compiler's will do, unless one was asked for.
    if (context->compiler == WT_COMPILER_AUTO &&
        take_cached(job, context->cache_folder, NULL, binary))
        return WT_OK;
    if (!*job->passed_over)
        return WT_FAIL(error, WT_NO_COMPILER,
                       "%s does not compile for %s; leave WAVETILE_COMPILER at auto",
                       wt_compiler_names[context->compiler], job->target_id);
    bool is_nvidia = job->plan->target->vendor == WT_NVIDIA;
    return WT_FAIL(error, WT_NO_COMPILER,
                   "no compiler for %s: %s. Install %s, and leave WAVETILE_COMPILER at auto",
                   job->target_id, job->passed_over,
                   is_nvidia ? "NVRTC 12 or later" : "ROCm or clang-22 with lld-22");
}

static wt_status set_target_id(build *job, const char *given, wt_error *error) {
    const wt_target *target = job->plan->target;
    const char *features = given ? strchr(given, ':') : NULL;
    wt_diagnostic diagnostic;
    if (given && wt_target_find(given, &diagnostic) != target)
        return WT_FAIL(error, WT_BAD_REQUEST, "'%s' is not a target id of %s", given, target->name);
    snprintf(job->target_id, sizeof job->target_id, "%s%s", target->name, features ? features : "");
    for (char *letter = job->target_id; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return WT_OK;
}

wt_status wt_build(wt_context *context, const wt_spec *spec, const wt_plan *plan,
                   const char *target_id, const char *source, wt_binary *binary, wt_error *error) {
    memset(binary, 0, sizeof *binary);
    build job = {.context = context, .spec = spec, .plan = plan, .edited = source};
    wt_status status = set_target_id(&job, target_id, error);
    if (status)
        return status;
    wt_record_make(spec, plan, &binary->record);
    job.name = wt_variant_name(plan);
    if (!job.name || !make_key(&job))
        status = wt_fail_memory(error);
    else if (source) // which the key does not cover
        status = find_or_compile(&job, binary, error);
    else
        status = wt_build_once(context, &job.key, find_or_compile, &job, binary, error);
    free(job.name);
    free(job.emitted);
    return status;
}

void wt_list_variants(wt_context *context, const wt_spec *spec, const wt_plan *plan,
                      const char *target_id, void (*visit)(void *data, const wt_cache_item *item),
                      void *data) {
    build job = {.context = context, .spec = spec, .plan = plan, .name = ""};
    if (set_target_id(&job, target_id, NULL) == WT_OK && make_key(&job))
        wt_cache_list_family(context, &job.key, visit, data);
}

void wt_binary_free(wt_binary *binary) {
    free(binary->code);
    binary->code = NULL;
    binary->code_bytes = 0;
}

typedef struct {
    wt_context *context;
    const wt_spec *spec;
    const char *target_id;
    const wt_job *jobs;
    atomic_bool failed;
    wt_error error; // of the first job to fail
} batch;

static void build_job(void *data, int number) {
    batch *all = data;
    const wt_job *job = &all->jobs[number];
    wt_error error;
    if (!all->failed &&
        wt_build(all->context, all->spec, job->plan, all->target_id, NULL, job->binary, &error) &&
        !atomic_exchange(&all->failed, true))
        all->error = error;
}

wt_status wt_build_all(wt_context *context, const wt_spec *spec, const char *target_id,
                       const wt_job *jobs, int count, wt_error *error) {
    batch all = {.context = context, .spec = spec, .target_id = target_id, .jobs = jobs};
    // Each thread spends its time waiting for a compiler's process.
    wt_run_tasks(count, wt_core_count(), build_job, &all);
    if (!all.failed)
        return WT_OK;
    for (int i = 0; i < count; i++)
        wt_binary_free(jobs[i].binary);
    return WT_FAIL(error, all.error.status, "%s", all.error.message);
}
