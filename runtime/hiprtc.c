#include "runtime/hiprtc.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/locate.h"
#include "runtime/symbols.h"

typedef struct {
    int (*hiprtcCreateProgram)(void **program, const char *source, const char *name, int headers,
                               const char **texts, const char **names);
    int (*hiprtcCompileProgram)(void *program, int count, const char *const *options);
    int (*hiprtcGetProgramLogSize)(void *program, size_t *size);
    int (*hiprtcGetProgramLog)(void *program, char *log);
    int (*hiprtcGetCodeSize)(void *program, size_t *size);
    int (*hiprtcGetCode)(void *program, char *code);
    int (*hiprtcDestroyProgram)(void **program);
    // Only these of comgr's functions are the same in all its releases.
    int (*amd_comgr_get_isa_metadata)(const char *isa, uint64_t *node);
    int (*amd_comgr_destroy_metadata)(uint64_t node);
} functions;

static const wt_symbol hiprtc_symbols[] = {
    WT_SYMBOL(functions, hiprtcCreateProgram),     WT_SYMBOL(functions, hiprtcCompileProgram),
    WT_SYMBOL(functions, hiprtcGetProgramLogSize), WT_SYMBOL(functions, hiprtcGetProgramLog),
    WT_SYMBOL(functions, hiprtcGetCodeSize),       WT_SYMBOL(functions, hiprtcGetCode),
    WT_SYMBOL(functions, hiprtcDestroyProgram),    {0},
};
static const wt_symbol comgr_symbols[] = {
    WT_SYMBOL(functions, amd_comgr_get_isa_metadata),
    WT_SYMBOL(functions, amd_comgr_destroy_metadata),
    {0},
};

// It skips a prelude that takes most of the time and that our source does not use.
static const char no_prelude[] = "--hiprtc-no-builtin-header";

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

static bool open_library(const char *path, const wt_symbol *symbols, functions *api,
                         wt_output *output) {
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!library) {
        wt_output_fail(output, WT_UNUSABLE, "%s", dlerror());
        return false;
    }
    const char *missing = wt_symbols_bind(library, symbols, api);
    if (missing)
        wt_output_fail(output, WT_UNUSABLE, "%s lacks %s", path, missing);
    dlclose(library);
    return !missing;
}

// hiprtc crashes if it cannot find comgr. Once we have loaded one, it takes the same.
static bool open_libraries(const char *hiprtc, functions *api, wt_output *output) {
    if (!open_library(hiprtc, hiprtc_symbols, api, output))
        return false;
    char comgr[PATH_MAX];
    if (wt_locate_library(comgr, "libamd_comgr", hiprtc))
        return open_library(comgr, comgr_symbols, api, output);
    wt_output_fail(output, WT_UNUSABLE, "it needs libamd_comgr, which was not found");
    return false;
}

// hiprtc also crashes on a target that it lacks.
static bool has_target(const functions *api, const char *target_id) {
    char isa[320];
    snprintf(isa, sizeof isa, "amdgcn-amd-amdhsa--%s", target_id);
    uint64_t node = 0;
    if (api->amd_comgr_get_isa_metadata(isa, &node) != 0)
        return false;
    api->amd_comgr_destroy_metadata(node);
    return true;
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

static wt_output compile(const functions *api, const char *source, const char *const *options,
                         int count) {
    wt_output output = {.outcome = WT_REJECTED};
    void *program = NULL;
    int code = api->hiprtcCreateProgram(&program, source, "kernel.hip", 0, NULL, NULL);
    if (code == 0) {
        code = api->hiprtcCompileProgram(program, count, options);
        size_t log_bytes = 0;
        output.log =
            fetch(program, api->hiprtcGetProgramLogSize, api->hiprtcGetProgramLog, &log_bytes);
        if (code == 0)
            output.code =
                fetch(program, api->hiprtcGetCodeSize, api->hiprtcGetCode, &output.code_bytes);
        api->hiprtcDestroyProgram(&program);
    }
    if (output.code)
        output.outcome = WT_COMPILED;
    else if (!output.log || !*output.log)
        wt_output_fail(&output, WT_REJECTED,
                       "hiprtc gave error %d and no log, as it does when it cannot write to "
                       "$TMPDIR (by default /tmp)",
                       code);
    return output;
}

wt_output wt_hiprtc_compile(const char *library, const char *target_id, const char *const *options,
                            const char *source) {
    wt_output output = {0};
    functions api = {0};
    if (!open_libraries(library, &api, &output))
        return output;
    if (!has_target(&api, target_id)) {
        wt_output_fail(&output, WT_LACKS_TARGET, WT_LACKS_TARGET_TEXT " '%s'", target_id);
        return output;
    }

    char target[320];
    snprintf(target, sizeof target, "--offload-arch=%s", target_id);
    const char *all[WT_MAX_OPTIONS + 2] = {target};
    int count = 1;
    while (*options && count <= WT_MAX_OPTIONS)
        all[count++] = *options++;
    all[count] = no_prelude;

    output = compile(&api, source, all, count + 1);
    if (output.code || !output.log || !strstr(output.log, no_prelude))
        return output;
    free(output.log); // this release does not know the option
    return compile(&api, source, all, count);
}
