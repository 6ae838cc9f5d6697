// A context: the options, and what has been found on this machine so far.
#ifndef WT_RUNTIME_CONTEXT_H
#define WT_RUNTIME_CONTEXT_H

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "gen/tuning.h"
#include "runtime/compiler.h"
#include "runtime/hip.h"

enum { WT_MAX_LAYERS = 16 };

struct wt_context {
    // These never change. A path that nobody gave is empty.
    char cache_folder[PATH_MAX], hip_library[PATH_MAX], hiprtc_library[PATH_MAX];
    char nvrtc_library[PATH_MAX], clang[PATH_MAX], helper[PATH_MAX], tuning_file[PATH_MAX];
    char layer_text[PATH_MAX];
    const char *layers[WT_MAX_LAYERS + 1]; // they point into the text, and end in NULL
    uint64_t cache_limit, compile_seconds;
    wt_compiler compiler;
    bool in_process, never_compile;
    wt_log_function log;
    void *log_data;
    pthread_mutex_t log_lock;

    atomic_bool told_of_clang[WT_TARGET_COUNT];

    pthread_mutex_t lock; // guards the rest, and is never held during a compile
    wt_hip hip;           // open once its library is set
    char hip_path[PATH_MAX];
    wt_toolchain toolchain;
    bool tuning_loaded;
    wt_tuning tuning;        // never changes once it is loaded
    struct wt_claim *claims; // one for each thread that is waiting for a variant
    pthread_cond_t claims_settled;
};

void wt_log(wt_context *context, wt_log_level level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
