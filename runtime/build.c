#include "runtime/build.h"

#include <ctype.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "gen/text.h"
#include "runtime/cache.h"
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
    const char *edited;     // the caller's source, which bypasses the cache
    char *emitted;          // made only when a compile needs it
    char passed_over[1536]; // why each compiler so far did not serve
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
    fprintf(out, "%s %s\n%s\n%s\n%s\n", WAVETILE_VERSION, wt_build_id, job->target_id,
            job->spec->name, job->name);
    wt_fact facts[WT_MAX_FACTS];
    for (int i = 0, count = wt_plan_facts(job->plan, facts); i < count; i++)
        fprintf(out, "%s=%s\n", facts[i].name, facts[i].value);
    for (const char *const *option = wt_compiler_options; *option; option++)
        fprintf(out, "%s\n", *option);
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *value = wt_environment(variables[i]);
        if (value)
            fprintf(out, "%s=%s\n", variables[i], value);
    }
    wt_spec_print(out, "", job->spec);
    if (!wt_close_text(out, &text))
        return false;
    job->key = wt_key_make(job->plan->target, text, length);
    free(text);
    return true;
}

// While one thread holds the claim to a key, others wait, and then find the cache filled.
struct wt_claim {
    struct wt_claim *next;
    const wt_key *key;
};

static bool is_claimed(const wt_context *context, const wt_key *key) {
    for (const struct wt_claim *claim = context->claims; claim; claim = claim->next)
        if (memcmp(claim->key->hash, key->hash, sizeof key->hash) == 0)
            return true;
    return false;
}

static void take_claim(wt_context *context, struct wt_claim *claim) {
    pthread_mutex_lock(&context->lock);
    while (is_claimed(context, claim->key))
        pthread_cond_wait(&context->claim_released, &context->lock);
    claim->next = context->claims;
    context->claims = claim;
    pthread_mutex_unlock(&context->lock);
}

static void release_claim(wt_context *context, const struct wt_claim *claim) {
    pthread_mutex_lock(&context->lock);
    struct wt_claim **link = &context->claims;
    while (*link != claim)
        link = &(*link)->next;
    *link = claim->next;
    pthread_cond_broadcast(&context->claim_released);
    pthread_mutex_unlock(&context->lock);
}

// Takes the cached entry if the compiler with this identity made it, or if `identity` is NULL.
static bool take_cached(const build *job, const char *identity, wt_binary *binary) {
    wt_binary cached;
    if (job->edited || !wt_cache_read(job->context, &job->key, &cached))
        return false;
    if ((identity && strcmp(cached.compiler, identity) != 0) ||
        memcmp(&cached.record, &binary->record, sizeof cached.record) != 0 ||
        !wt_image_suits(cached.code, job->target_id)) {
        wt_binary_free(&cached);
        return false;
    }
    *binary = cached;
    wt_log(job->context, WT_LOG_DEBUG, "found %s for %s in the cache (%s)", job->spec->name,
           job->target_id, job->name);
    return true;
}

static wt_key note_key(const build *job, const wt_tool *tool) {
    char text[sizeof job->target_id + sizeof tool->stamp];
    snprintf(text, sizeof text, "%s %s", job->target_id, tool->stamp);
    return wt_key_make(job->plan->target, text, strlen(text));
}

// Fails with WT_NO_COMPILER if the next compiler should be tried.
static wt_status build_with(build *job, const wt_tool *tool, wt_binary *binary, wt_error *why) {
    wt_context *context = job->context;
    wt_key note = note_key(job, tool);
    char identity[WT_IDENTITY_BYTES];
    bool known = wt_cache_read_note(context, &note, identity);
    if (known && !*identity)
        return WT_FAIL(why, WT_NO_COMPILER, "%s lacks %s", tool->path, job->target_id);
    if (known && take_cached(job, identity, binary))
        return WT_OK;
    if (!wt_tool_can_start(context, tool, why))
        return WT_NO_COMPILER;

    if (!job->edited && !job->emitted) {
        job->emitted = wt_emit(job->spec, job->plan);
        if (!job->emitted)
            return wt_fail_memory(why);
        wt_log(context, WT_LOG_INFO, "compiling %s for %s (%s)", job->spec->name, job->target_id,
               job->name);
    }
    const char *source = job->edited ? job->edited : job->emitted;
    wt_outcome outcome = wt_compile(context, tool, job->target_id, source, binary, why);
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
    }
    return WT_OK;
}

static void pass_over(build *job, const wt_error *why) {
    wt_append(job->passed_over, sizeof job->passed_over, "; ", "%.700s", why->message);
}

static wt_status build_with_kind(build *job, wt_compiler kind, wt_binary *binary, wt_error *why) {
    if (job->context->compiler != WT_COMPILER_AUTO && job->context->compiler != kind)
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

static wt_status build_claimed(build *job, wt_binary *binary, wt_error *error) {
    wt_error why = {0};
    wt_status status = build_with_kind(job, WT_COMPILER_HIPRTC, binary, &why);
    if (status == WT_NO_COMPILER)
        status = build_with_kind(job, WT_COMPILER_CLANG, binary, &why);
    if (status != WT_NO_COMPILER)
        return status ? WT_FAIL(error, status, "%s", why.message) : WT_OK;
    // Nothing here could rebuild an entry, so any compiler's will do, unless one was asked for.
    if (job->context->compiler == WT_COMPILER_AUTO && take_cached(job, NULL, binary))
        return WT_OK;
    return WT_FAIL(error, WT_NO_COMPILER,
                   "no compiler for %s: %s. Install ROCm or clang-22 with lld-22, and leave "
                   "WAVETILE_COMPILER at auto",
                   job->target_id, job->passed_over);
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
    if (job.name && make_key(&job)) {
        struct wt_claim claim = {.key = &job.key};
        take_claim(context, &claim);
        status = build_claimed(&job, binary, error);
        release_claim(context, &claim);
    } else {
        status = wt_fail_memory(error);
    }
    free(job.name);
    free(job.emitted);
    return status;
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
