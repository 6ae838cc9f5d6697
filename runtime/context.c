#include "runtime/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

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
        {context->hip_library, options->hip_library, "WAVETILE_HIP_LIBRARY"},
        {context->hiprtc_library, options->hiprtc_library, "WAVETILE_HIPRTC_LIBRARY"},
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
        context->cache_folder[0] = '\0';
    else if (!context->cache_folder[0])
        wt_user_folder(context->cache_folder, "XDG_CACHE_HOME", ".cache");
    return WT_OK;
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
    return WT_FAIL(error, WT_BAD_REQUEST, "WAVETILE_COMPILER is '%s'; use auto, hiprtc or clang",
                   name);
}

wt_context *wt_context_create(const wt_options *options, wt_error *error) {
    static const wt_options defaults = {.size = sizeof defaults};
    options = options ? options : &defaults;
    if (wt_check_struct(options, sizeof *options, "wt_options", error))
        return NULL;
    if (options->flags & ~(uint32_t)(WT_COMPILE_IN_PROCESS | WT_NO_CACHE | WT_NO_TUNING)) {
        wt_error_set(error, WT_BAD_REQUEST, "the flags %#x hold one that wavetile %s lacks",
                     options->flags, WAVETILE_VERSION);
        return NULL;
    }
    wt_context *context = calloc(1, sizeof *context);
    if (!context) {
        wt_fail_memory(error);
        return NULL;
    }
    if (take_paths(context, options, error) || take_compiler(context, options->compiler, error)) {
        free(context);
        return NULL;
    }
    context->in_process = options->flags & WT_COMPILE_IN_PROCESS;
    context->log = options->log;
    context->log_data = options->log_data;
    pthread_mutex_init(&context->log_lock, NULL);
    pthread_mutex_init(&context->lock, NULL);
    pthread_cond_init(&context->claim_released, NULL);
    return context;
}

// HIP and hiprtc stay loaded: neither can be unloaded safely.
void wt_context_destroy(wt_context *context) {
    if (!context)
        return;
    pthread_mutex_destroy(&context->log_lock);
    pthread_mutex_destroy(&context->lock);
    pthread_cond_destroy(&context->claim_released);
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
