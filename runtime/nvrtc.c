// NVIDIA's run-time compiler.
#include <stdio.h>

#include "runtime/locate.h"
#include "runtime/rtc.h"

typedef struct {
    wt_rtc rtc;
    int (*nvrtcVersion)(int *major, int *minor);
} functions;

static const wt_symbol symbols[] = {
    {"nvrtcCreateProgram", offsetof(functions, rtc.create)},
    {"nvrtcCompileProgram", offsetof(functions, rtc.compile)},
    {"nvrtcGetProgramLogSize", offsetof(functions, rtc.get_log_size)},
    {"nvrtcGetProgramLog", offsetof(functions, rtc.get_log)},
    {"nvrtcGetCUBINSize", offsetof(functions, rtc.get_code_size)},
    {"nvrtcGetCUBIN", offsetof(functions, rtc.get_code)},
    {"nvrtcDestroyProgram", offsetof(functions, rtc.destroy)},
    WT_SYMBOL(functions, nvrtcVersion),
    {0},
};

enum { FIRST_RELEASE = 12 }; // with wgmma and the copy engine

// NVRTC opens this by its name alone, which fails for a copy that is off the loader's path. If it
// is not beside NVRTC either, NVRTC's log says so.
static void load_builtins(const char *nvrtc, int major, int minor) {
    char path[PATH_MAX];
    const char *name = basename(nvrtc);
    if (wt_path_format(path, "%.*slibnvrtc-builtins.so.%d.%d", (int)(name - nvrtc), nvrtc, major,
                       minor))
        dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

wt_output wt_nvrtc_compile(const char *library, const char *target_id, const char *const *options,
                           const char *source) {
    wt_output output = {0};
    functions api;
    if (!wt_rtc_open(library, symbols, &api, &output))
        return output;
    int major = 0, minor = 0;
    if (api.nvrtcVersion(&major, &minor) != 0 || major < FIRST_RELEASE) {
        wt_output_fail(&output, WT_LACKS_TARGET, WT_LACKS_TARGET_TEXT " '%s'", target_id);
        return output;
    }
    load_builtins(library, major, minor);

    // The letter admits the instructions that only this one architecture has.
    char target[320];
    snprintf(target, sizeof target, "--gpu-architecture=%sa", target_id);
    // From 12.9 on it would start the driver, which is slow, only to keep a cache beside ours.
    bool has_cache = major * 100 + minor >= 1209;
    return wt_rtc_run(&api.rtc, source, target, options, has_cache ? "--no-cache" : NULL);
}
