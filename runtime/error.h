// Filling in a wt_error, which may be NULL.
#ifndef WT_RUNTIME_ERROR_H
#define WT_RUNTIME_ERROR_H

#include "runtime/wavetile.h"

void wt_error_set(wt_error *error, wt_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// A macro, so that compilers see which status comes back.
#define WT_FAIL(error, status, ...) (wt_error_set(error, status, __VA_ARGS__), (status))

static inline wt_status wt_fail_memory(wt_error *error) {
    return WT_FAIL(error, WT_SYSTEM_FAILED, "out of memory");
}

// The caller's struct starts with its size. A newer caller's may be longer than the `known` bytes,
// as long as it leaves the rest zero.
wt_status wt_check_struct(const void *given, size_t known, const char *type, wt_error *error);

#endif
