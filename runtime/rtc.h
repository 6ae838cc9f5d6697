// Running hiprtc or NVRTC in this process. The helper program is a wrapper around this.
#ifndef WT_RUNTIME_RTC_H
#define WT_RUNTIME_RTC_H

#include <stdbool.h>

#include "runtime/symbols.h"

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

// What clang says of a target that it lacks. Our logs for the libraries say the same.
#define WT_LACKS_TARGET_TEXT "error: invalid target ID"

// Replaces the output's outcome, and puts a line before its log.
void wt_output_fail(wt_output *output, wt_outcome outcome, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// The target says which compiler `library` is. `options` ends in NULL.
wt_output wt_rtc_compile(const char *library, const char *target_id, const char *const *options,
                         const char *source);

// For the file of each compiler

// What both offer, under names of their own.
typedef struct {
    int (*create)(void **program, const char *source, const char *name, int headers,
                  const char **texts, const char **names);
    int (*compile)(void *program, int count, const char *const *options);
    int (*get_log_size)(void *program, size_t *size);
    int (*get_log)(void *program, char *log);
    int (*get_code_size)(void *program, size_t *size);
    int (*get_code)(void *program, char *code);
    int (*destroy)(void **program);
} wt_rtc;

// Loads a library for good and fills `table` from it, or else fails the output.
bool wt_rtc_open(const char *path, const wt_symbol *symbols, void *table, wt_output *output);

// `first` and `last` go around the other options, and `last` may be NULL.
wt_output wt_rtc_run(const wt_rtc *rtc, const char *source, const char *first,
                     const char *const *options, const char *last);

wt_output wt_hiprtc_compile(const char *library, const char *target_id, const char *const *options,
                            const char *source);
wt_output wt_nvrtc_compile(const char *library, const char *target_id, const char *const *options,
                           const char *source);

#endif
