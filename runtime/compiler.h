// The compilers on this machine, and running one of them.
#ifndef WT_RUNTIME_COMPILER_H
#define WT_RUNTIME_COMPILER_H

#include <limits.h>
#include <stdbool.h>

#include "runtime/internal.h"
#include "runtime/rtc.h"

enum { WT_COMPILER_COUNT = WT_COMPILER_NVRTC + 1, WT_MAX_TOOLS = 8 };
extern const char *const wt_compiler_names[WT_COMPILER_COUNT];

typedef struct {
    wt_compiler kind;
    char path[PATH_MAX];
    char stamp[PATH_MAX + 256]; // the real path, sizes and times of its files
} wt_tool;

typedef struct {
    bool searched;
    char helper[PATH_MAX]; // empty if it was not found
    int count;
    wt_tool tools[WT_MAX_TOOLS]; // in order of preference
} wt_toolchain;

// Looks for the compilers on the first call, and runs none of them.
const wt_toolchain *wt_context_toolchain(wt_context *context);

static inline wt_vendor wt_compiler_vendor(wt_compiler kind) {
    return kind == WT_COMPILER_NVRTC ? WT_NVIDIA : WT_AMD;
}

// Says that there is no compiler of this kind, and how to get one.
void wt_compiler_absent(const wt_context *context, wt_compiler kind, wt_error *why);

// Whether all that it takes to run the compiler is here. If not, it says what is missing.
bool wt_tool_can_start(wt_context *context, const wt_tool *tool, wt_error *why);

// Runs a compiler that can start. Fills in the binary's code and compiler, or else says why not.
wt_outcome wt_compile(wt_context *context, const wt_tool *tool, const char *target_id,
                      const char *source, bool line_tables, wt_binary *binary, wt_error *why);

#endif
