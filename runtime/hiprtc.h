// Running hiprtc in this process. The helper program is a wrapper around this.
#ifndef WT_RUNTIME_HIPRTC_H
#define WT_RUNTIME_HIPRTC_H

#include <stddef.h>

// The helper exits with one of these.
typedef enum {
    WT_COMPILED = 0,
    WT_REJECTED = 1, // an error in the source, or a crash
    WT_LACKS_TARGET = 2,
    WT_UNUSABLE = 69, // the compiler could not be started
} wt_outcome;

// The caller frees both pointers, and either may be NULL.
typedef struct {
    wt_outcome outcome;
    char *code;
    size_t code_bytes;
    char *log;
} wt_output;

enum { WT_MAX_OPTIONS = 64 };

// What clang says of a target that it lacks. Our log for hiprtc says the same.
#define WT_LACKS_TARGET_TEXT "error: invalid target ID"

// Replaces the output's outcome, and puts a line before its log.
void wt_output_fail(wt_output *output, wt_outcome outcome, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// `options` ends in NULL.
wt_output wt_hiprtc_compile(const char *library, const char *target_id, const char *const *options,
                            const char *source);

#endif
