#include "runtime/compiler.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "gen/text.h"
#include "runtime/context.h"
#include "runtime/cuda.h"
#include "runtime/error.h"
#include "runtime/image.h"
#include "runtime/locate.h"
#include "runtime/process.h"

const char *const wt_compiler_names[WT_COMPILER_COUNT] = {
    [WT_COMPILER_AUTO] = "auto",
    [WT_COMPILER_HIPRTC] = "hiprtc",
    [WT_COMPILER_CLANG] = "clang",
    [WT_COMPILER_NVRTC] = "nvrtc",
};

static bool add_to_stamp(wt_tool *tool, const char *file) {
    struct stat info;
    if (stat(file, &info) != 0)
        return false;
    wt_append(tool->stamp, sizeof tool->stamp, " ", "%lld %lld.%ld", (long long)info.st_size,
              (long long)info.st_mtim.tv_sec, info.st_mtim.tv_nsec);
    return true;
}

static void add_tool(wt_toolchain *toolchain, wt_compiler kind, const char *path) {
    wt_tool *tool = &toolchain->tools[toolchain->count];
    tool->kind = kind;
    if (!wt_path_format(tool->path, "%s", path) || !realpath(path, tool->stamp) ||
        !add_to_stamp(tool, path))
        return;
    char comgr[PATH_MAX]; // it does hiprtc's compiling
    if (kind == WT_COMPILER_HIPRTC && wt_locate_beside(comgr, "libamd_comgr", path))
        add_to_stamp(tool, comgr);
    toolchain->count++;
}

static void find_hiprtc(wt_context *context) {
    char hip[PATH_MAX], path[PATH_MAX];
    wt_locate_loaded(hip, "libamdhip64");
    if (context->hiprtc_library[0])
        add_tool(&context->toolchain, WT_COMPILER_HIPRTC, context->hiprtc_library);
    else if (wt_locate_library(path, "libhiprtc",
                               context->hip_library[0] ? context->hip_library : hip))
        add_tool(&context->toolchain, WT_COMPILER_HIPRTC, path);
}

static void find_nvrtc(wt_context *context) {
    char path[PATH_MAX];
    if (context->nvrtc_library[0])
        add_tool(&context->toolchain, WT_COMPILER_NVRTC, context->nvrtc_library);
    else if (wt_locate_nvrtc(path))
        add_tool(&context->toolchain, WT_COMPILER_NVRTC, path);
}

static void find_clangs(wt_context *context) {
    char in_rocm[PATH_MAX], path[PATH_MAX];
    const char *rocm = wt_environment("ROCM_PATH");
    wt_path_format(in_rocm, "%s/llvm/bin/clang", rocm ? rocm : "/opt/rocm");
    // The release that wavetile is tuned on comes first.
    const char *const usual[WT_MAX_TOOLS] = {"clang-22", in_rocm,    "clang-23",
                                             "clang-21", "clang-20", "clang"};
    const char *const given[] = {context->clang, NULL};
    for (const char *const *name = context->clang[0] ? given : usual; *name; name++)
        if (wt_locate_program(path, *name))
            add_tool(&context->toolchain, WT_COMPILER_CLANG, path);
}

const wt_toolchain *wt_context_toolchain(wt_context *context) {
    wt_toolchain *toolchain = &context->toolchain;
    pthread_mutex_lock(&context->lock);
    if (!toolchain->searched) {
        find_hiprtc(context);
        find_clangs(context);
        if (WT_CUDA)
            find_nvrtc(context);
        if (!context->helper[0] || !wt_locate_program(toolchain->helper, context->helper))
            wt_locate_helper(toolchain->helper);
        toolchain->searched = true;
    }
    pthread_mutex_unlock(&context->lock);
    return toolchain;
}

const char *wt_helper_path(wt_context *context) {
    const char *path = wt_context_toolchain(context)->helper;
    return *path ? path : NULL;
}

void wt_compiler_absent(const wt_context *context, wt_compiler kind, wt_error *why) {
    const char *given = kind == WT_COMPILER_HIPRTC  ? context->hiprtc_library
                        : kind == WT_COMPILER_NVRTC ? context->nvrtc_library
                                                    : context->clang;
    if (kind == WT_COMPILER_NVRTC && !WT_CUDA)
        wt_error_set(why, WT_NO_COMPILER, WT_WITHOUT_CUDA);
    else if (*given)
        wt_error_set(why, WT_NO_COMPILER, "%s was not found at %s", wt_compiler_names[kind], given);
    else if (kind == WT_COMPILER_HIPRTC)
        wt_error_set(why, WT_NO_COMPILER, "hiprtc is not in " WT_LIBRARY_PLACES);
    else if (kind == WT_COMPILER_NVRTC)
        wt_error_set(why, WT_NO_COMPILER, "NVRTC is not in " WT_NVRTC_PLACES);
    else
        wt_error_set(why, WT_NO_COMPILER, "clang is not on the PATH");
}

// Adds words that end in NULL to a command that has room for them.
static const char **extend(const char **command, const char *const *words) {
    const char **end = command;
    while (*end)
        end++;
    while (*words)
        *end++ = *words++;
    return command;
}

static wt_output run_clang(const wt_context *context, const wt_tool *tool, const char *target_id,
                           const char *const *options, const char *source) {
    char target[320];
    snprintf(target, sizeof target, "--offload-arch=%s", target_id);
    const char *command[16 + WT_MAX_OPTIONS] = {
        tool->path,  "-xhip",     target, "--cuda-device-only",     "--no-gpu-bundle-output",
        "-nogpuinc", "-nogpulib", "-o-",  "-fno-crash-diagnostics", "-",
    };
    return wt_run_compiler(extend(command, options), source, context->compile_seconds);
}

static wt_output run_library(wt_context *context, const wt_tool *tool, const char *target_id,
                             const char *const *options, const char *source) {
    if (context->in_process)
        return wt_rtc_compile(tool->path, target_id, options, source);
    const char *command[4 + WT_MAX_OPTIONS] = {wt_helper_path(context), tool->path, target_id};
    return wt_run_compiler(extend(command, options), source, context->compile_seconds);
}

bool wt_tool_can_start(wt_context *context, const wt_tool *tool, wt_error *why) {
    if (tool->kind == WT_COMPILER_CLANG || context->in_process || wt_helper_path(context))
        return true;
    wt_error_set(why, WT_NO_COMPILER,
                 "%s cannot be used: it runs in wavetile-compile, which is not beside the library "
                 "or the program, on the PATH, or named in WAVETILE_HELPER",
                 tool->path);
    return false;
}

// The code object names its compiler, so the identity costs no compile of its own. hiprtc reports a
// constant version, and the real one ends its file's name.
static void identify(const wt_tool *tool, wt_binary *binary) {
    const char *producer = wt_image_producer(binary->code);
    producer = producer ? producer : tool->stamp;
    char real[PATH_MAX];
    const char *suffix = realpath(tool->path, real) ? strstr(basename(real), ".so.") : NULL;
    if (tool->kind == WT_COMPILER_HIPRTC)
        snprintf(binary->compiler, sizeof binary->compiler, "hiprtc%s%.40s, %.200s",
                 suffix ? " " : "", suffix ? suffix + strlen(".so.") : "", producer);
    else
        snprintf(binary->compiler, sizeof binary->compiler, "%s%.*s",
                 tool->kind == WT_COMPILER_NVRTC ? "NVRTC, " : "", (int)strcspn(producer, "\n"),
                 producer);
}

wt_outcome wt_compile(wt_context *context, const wt_tool *tool, const char *target_id,
                      const char *source, bool line_tables, wt_binary *binary, wt_error *why) {
    bool is_nvrtc = tool->kind == WT_COMPILER_NVRTC;
    const char *lines = is_nvrtc ? "-lineinfo" : "-gline-tables-only";
    const char *options[WT_MAX_OPTIONS + 1] = {line_tables ? lines : NULL};
    extend(options, is_nvrtc ? wt_nvrtc_options : wt_compiler_options);
    wt_output output = tool->kind != WT_COMPILER_CLANG
                           ? run_library(context, tool, target_id, options, source)
                           : run_clang(context, tool, target_id, options, source);
    if (output.outcome == WT_COMPILED &&
        !(wt_image_valid(output.code, output.code_bytes) && wt_image_suits(output.code, target_id)))
        wt_output_fail(&output, WT_REJECTED, "its output is not a code object for that target");

    const char *log = output.log ? output.log : "";
    if (*log)
        wt_log(context, WT_LOG_DEBUG, "%s said: %s", tool->path, log);
    switch (output.outcome) {
    case WT_COMPILED:
        binary->code = output.code;
        binary->code_bytes = output.code_bytes;
        output.code = NULL;
        identify(tool, binary);
        break;
    case WT_REJECTED:
        wt_error_set(why, WT_COMPILE_FAILED, "%s failed to compile for %s:\n%s", tool->path,
                     target_id, log);
        break;
    case WT_LACKS_TARGET:
        wt_error_set(why, WT_NO_COMPILER, "%s lacks %s", tool->path, target_id);
        break;
    case WT_UNUSABLE:
        wt_error_set(why, WT_NO_COMPILER, "%s cannot be used: %s", tool->path, log);
        break;
    }
    free(output.code);
    free(output.log);
    return output.outcome;
}

void wt_compiler_examine(wt_context *context, wt_compiler compiler, wt_compiler_report *report) {
    static const char source[] = "extern \"C\" __attribute__((global)) void wt_probe() {}\n";
    *report = (wt_compiler_report){0};
    const wt_toolchain *toolchain = wt_context_toolchain(context);
    const wt_tool *tool = toolchain->tools, *end = tool + toolchain->count;
    while (tool < end && tool->kind != compiler)
        tool++;
    if (tool == end) {
        wt_compiler_absent(context, compiler, &report->problem);
        return;
    }
    wt_path_format(report->path, "%s", tool->path);
    if (!wt_tool_can_start(context, tool, &report->problem))
        return;
    for (int i = 0; i < WT_TARGET_COUNT; i++) {
        wt_binary binary = {0};
        if (wt_targets[i].vendor != wt_compiler_vendor(compiler) ||
            wt_compile(context, tool, wt_targets[i].name, source, false, &binary,
                       &report->problem) != WT_COMPILED)
            continue;
        report->targets |= 1U << i;
        memcpy(report->identity, binary.compiler, sizeof report->identity);
        wt_binary_free(&binary);
    }
}
