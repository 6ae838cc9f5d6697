#include "runtime/context.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "runtime/error.h"
#include "runtime/locate.h"

const char *wt_version(void) {
    return WAVETILE_VERSION;
}

static wt_status take_paths(wt_context *context, const wt_options *options, wt_error *error) {
    const struct {
        char *path;
        const char *given, *variable;
    } rows[] = {
        {context->cache_folder, options->cache_folder, "WAVETILE_CACHE_DIR"},
        {context->layer_text, options->cache_layers, "WAVETILE_CACHE_LAYERS"},
        {context->hip_library, options->hip_library, "WAVETILE_HIP_LIBRARY"},
        {context->hiprtc_library, options->hiprtc_library, "WAVETILE_HIPRTC_LIBRARY"},
        {context->nvrtc_library, NULL, "WAVETILE_NVRTC_LIBRARY"},
        {context->clang, options->clang, "WAVETILE_CLANG"},
        {context->helper, options->helper, "WAVETILE_HELPER"},
        {context->tuning_file, options->tuning_file, "WAVETILE_TUNING"},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        const char *value = rows[i].given;
        if (!value || !*value)
            value = wt_environment(rows[i].variable);
        if (value && !wt_path_format(rows[i].path, "%s", value))
            return WT_FAIL(error, WT_BAD_REQUEST, "the path for %s is longer than %d bytes",
                           rows[i].variable, PATH_MAX - 1);
    }
    if (options->flags & WT_NO_TUNING)
        context->tuning_file[0] = '\0';
    if (options->flags & WT_NO_CACHE)
        context->cache_folder[0] = context->layer_text[0] = '\0';
    else if (!context->cache_folder[0])
        wt_user_folder(context->cache_folder, "XDG_CACHE_HOME", ".cache");
    return WT_OK;
}

static wt_status split_layers(wt_context *context, wt_error *error) {
    char *rest = context->layer_text;
    for (int count = 0; (context->layers[count] = strtok_r(rest, ":", &rest)); count++)
        if (count == WT_MAX_LAYERS)
            return WT_FAIL(error, WT_BAD_REQUEST, "WAVETILE_CACHE_LAYERS has more than %d folders",
                           WT_MAX_LAYERS);
    return WT_OK;
}

static wt_status take_limits(wt_context *context, const wt_options *options, wt_error *error) {
    const struct {
        uint64_t *limit, given, usual;
        const char *variable, *units, *form; // each unit is 1024 times the one before
    } rows[] = {
        {&context->cache_limit, options->cache_limit, UINT64_C(1) << 30, "WAVETILE_CACHE_LIMIT",
         "KMGT", "bytes, K, M, G or T, such as 500M"},
        {&context->compile_seconds, options->compile_seconds, 600, "WAVETILE_COMPILE_SECONDS", "",
         "seconds"},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        const char *text = wt_environment(rows[i].variable);
        *rows[i].limit = rows[i].given ? rows[i].given : rows[i].usual;
        if (rows[i].given || !text)
            continue;
        char *end = NULL;
        uint64_t number = strtoull(text, &end, 10);
        const char *unit = *end ? strchr(rows[i].units, toupper((unsigned char)*end)) : NULL;
        if (!isdigit((unsigned char)*text) || number == 0 || end[unit != NULL])
            return WT_FAIL(error, WT_BAD_REQUEST, "%s is '%s'; use a whole number above 0 of %s",
                           rows[i].variable, text, rows[i].form);
        int shift = unit ? 10 * (int)(unit - rows[i].units + 1) : 0;
        *rows[i].limit = number > UINT64_MAX >> shift ? UINT64_MAX : number << shift;
    }
    return WT_OK;
}

static wt_status take_never_compile(wt_context *context, bool given, wt_error *error) {
    const char *text = wt_environment("WAVETILE_NEVER_COMPILE");
    context->never_compile = given || (text && strcmp(text, "1") == 0);
    if (context->never_compile || !text || strcmp(text, "0") == 0)
        return WT_OK;
    return WT_FAIL(error, WT_BAD_REQUEST, "WAVETILE_NEVER_COMPILE is '%s'; use 1 or 0", text);
}

static wt_status take_compiler(wt_context *context, wt_compiler given, wt_error *error) {
    if ((unsigned)given >= WT_COMPILER_COUNT)
        return WT_FAIL(error, WT_BAD_REQUEST, "the option compiler is %d, which is no wt_compiler",
                       (int)given);
    context->compiler = given;
    const char *name = wt_environment("WAVETILE_COMPILER");
    if (given != WT_COMPILER_AUTO || !name)
        return WT_OK;
    for (int i = 0; i < WT_COMPILER_COUNT; i++) {
        context->compiler = (wt_compiler)i;
        if (strcasecmp(name, wt_compiler_names[i]) == 0)
            return WT_OK;
    }
    return WT_FAIL(error, WT_BAD_REQUEST,
                   "WAVETILE_COMPILER is '%s'; use auto, hiprtc, clang or nvrtc", name);
}

wt_context *wt_context_create(const wt_options *options, wt_error *error) {
    static const wt_options defaults = {.size = sizeof defaults};
    options = options ? options : &defaults;
    if (wt_check_struct(options, sizeof *options, "wt_options", error))
        return NULL;
    if (options->flags &
        ~(uint32_t)(WT_COMPILE_IN_PROCESS | WT_NO_CACHE | WT_NO_TUNING | WT_NEVER_COMPILE)) {
        wt_error_set(error, WT_BAD_REQUEST, "the flags %#x hold one that wavetile %s lacks",
                     options->flags, WAVETILE_VERSION);
        return NULL;
    }
    wt_context *context = calloc(1, sizeof *context);
    if (!context) {
        wt_fail_memory(error);
        return NULL;
    }
    if (take_paths(context, options, error) || split_layers(context, error) ||
        take_limits(context, options, error) ||
        take_never_compile(context, options->flags & WT_NEVER_COMPILE, error) ||
        take_compiler(context, options->compiler, error)) {
        free(context);
        return NULL;
    }
    context->in_process = options->flags & WT_COMPILE_IN_PROCESS;
    context->log = options->log;
    context->log_data = options->log_data;
    pthread_mutex_init(&context->log_lock, NULL);
    pthread_mutex_init(&context->lock, NULL);
    pthread_cond_init(&context->claims_settled, NULL);
    for (const char *const *layer = context->layers; *layer; layer++)
        if (access(*layer, X_OK) != 0)
            wt_log(context, WT_LOG_WARNING, "cannot read the cache layer %s: %s", *layer,
                   strerror(errno));
    return context;
}

// HIP and hiprtc stay loaded: neither can be unloaded safely.
void wt_context_destroy(wt_context *context) {
    if (!context)
        return;
    pthread_mutex_destroy(&context->log_lock);
    pthread_mutex_destroy(&context->lock);
    pthread_cond_destroy(&context->claims_settled);
    wt_tuning_free(&context->tuning);
    free(context);
}

void wt_log(wt_context *context, wt_log_level level, const char *format, ...) {
    if (!context->log)
        return;
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&context->log_lock);
    context->log(context->log_data, level, message);
    pthread_mutex_unlock(&context->log_lock);
}
