// AMD's run-time compiler.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/locate.h"
#include "runtime/rtc.h"

// Only these of comgr's functions are the same in all its releases.
typedef struct {
    int (*amd_comgr_get_isa_metadata)(const char *isa, uint64_t *node);
    int (*amd_comgr_destroy_metadata)(uint64_t node);
} comgr_functions;

static const wt_symbol hiprtc_symbols[] = {
    {"hiprtcCreateProgram", offsetof(wt_rtc, create)},
    {"hiprtcCompileProgram", offsetof(wt_rtc, compile)},
    {"hiprtcGetProgramLogSize", offsetof(wt_rtc, get_log_size)},
    {"hiprtcGetProgramLog", offsetof(wt_rtc, get_log)},
    {"hiprtcGetCodeSize", offsetof(wt_rtc, get_code_size)},
    {"hiprtcGetCode", offsetof(wt_rtc, get_code)},
    {"hiprtcDestroyProgram", offsetof(wt_rtc, destroy)},
    {0},
};
static const wt_symbol comgr_symbols[] = {
    WT_SYMBOL(comgr_functions, amd_comgr_get_isa_metadata),
    WT_SYMBOL(comgr_functions, amd_comgr_destroy_metadata),
    {0},
};

// It skips a prelude that takes most of the time and that our source does not use.
static const char no_prelude[] = "--hiprtc-no-builtin-header";

// hiprtc crashes if it cannot find comgr. Once we have loaded one, it takes the same.
static bool open_comgr(const char *hiprtc, comgr_functions *comgr, wt_output *output) {
    char path[PATH_MAX];
    if (wt_locate_library(path, "libamd_comgr", hiprtc))
        return wt_rtc_open(path, comgr_symbols, comgr, output);
    wt_output_fail(output, WT_UNUSABLE, "it needs libamd_comgr, which was not found");
    return false;
}

// hiprtc also crashes on a target that it lacks.
static bool has_target(const comgr_functions *comgr, const char *target_id) {
    char isa[320];
    snprintf(isa, sizeof isa, "amdgcn-amd-amdhsa--%s", target_id);
    uint64_t node = 0;
    if (comgr->amd_comgr_get_isa_metadata(isa, &node) != 0)
        return false;
    comgr->amd_comgr_destroy_metadata(node);
    return true;
}

wt_output wt_hiprtc_compile(const char *library, const char *target_id, const char *const *options,
                            const char *source) {
    wt_output output = {0};
    wt_rtc rtc;
    comgr_functions comgr;
    if (!wt_rtc_open(library, hiprtc_symbols, &rtc, &output) ||
        !open_comgr(library, &comgr, &output))
        return output;
    if (!has_target(&comgr, target_id)) {
        wt_output_fail(&output, WT_LACKS_TARGET, WT_LACKS_TARGET_TEXT " '%s'", target_id);
        return output;
    }

    char target[320];
    snprintf(target, sizeof target, "--offload-arch=%s", target_id);
    output = wt_rtc_run(&rtc, source, target, options, no_prelude);
    if (output.code || !output.log || !strstr(output.log, no_prelude))
        return output;
    free(output.log); // this release does not know the option
    return wt_rtc_run(&rtc, source, target, options, NULL);
}
