#include "runtime/rtc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void wt_output_fail(wt_output *output, wt_outcome outcome, const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    char *rest = output->log;
    if (asprintf(&output->log, "%s%s%s", line, rest && *rest ? "\n" : "", rest ? rest : "") < 0)
        output->log = NULL;
    free(rest);
    output->outcome = outcome;
}

bool wt_rtc_open(const char *path, const wt_symbol *symbols, void *table, wt_output *output) {
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!library) {
        wt_output_fail(output, WT_UNUSABLE, "%s", dlerror());
        return false;
    }
    const char *missing = wt_symbols_bind(library, symbols, table);
    if (missing)
        wt_output_fail(output, WT_UNUSABLE, "%s lacks %s", path, missing);
    dlclose(library);
    return !missing;
}

static char *fetch(void *program, int (*get_size)(void *, size_t *), int (*get)(void *, char *),
                   size_t *size) {
    char *bytes = get_size(program, size) == 0 && *size > 0 ? calloc(*size + 1, 1) : NULL;
    if (bytes && get(program, bytes) != 0) {
        free(bytes);
        return NULL;
    }
    return bytes;
}

wt_output wt_rtc_run(const wt_rtc *rtc, const char *source, const char *first,
                     const char *const *options, const char *last) {
    const char *all[WT_MAX_OPTIONS + 2] = {first};
    int count = 1;
    while (*options && count <= WT_MAX_OPTIONS)
        all[count++] = *options++;
    if (last)
        all[count++] = last;

    wt_output output = {.outcome = WT_REJECTED};
    void *program = NULL;
    int code = rtc->create(&program, source, "kernel.hip", 0, NULL, NULL);
    if (code == 0) {
        code = rtc->compile(program, count, all);
        size_t log_bytes = 0;
        output.log = fetch(program, rtc->get_log_size, rtc->get_log, &log_bytes);
        if (code == 0)
            output.code = fetch(program, rtc->get_code_size, rtc->get_code, &output.code_bytes);
        rtc->destroy(&program);
    }
    if (output.code)
        output.outcome = WT_COMPILED;
    else if (!output.log || !*output.log)
        wt_output_fail(&output, WT_REJECTED,
                       "it gave error %d and no log, as hiprtc does when it cannot write to "
                       "$TMPDIR (by default /tmp)",
                       code);
    return output;
}

wt_output wt_rtc_compile(const char *library, const char *target_id, const char *const *options,
                         const char *source) {
#if WT_CUDA
    if (strncmp(target_id, "sm_", strlen("sm_")) == 0)
        return wt_nvrtc_compile(library, target_id, options, source);
#endif
    return wt_hiprtc_compile(library, target_id, options, source);
}
