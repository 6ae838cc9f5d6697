#include "runtime/error.h"

#include <stdarg.h>
#include <stdio.h>

void wt_error_set(wt_error *error, wt_status status, const char *format, ...) {
    if (!error)
        return;
    error->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

wt_status wt_check_struct(const void *given, size_t known, const char *type, wt_error *error) {
    enum { LARGEST_STRUCT = 4096 };
    size_t size = *(const size_t *)given;
    if (size < known || size > LARGEST_STRUCT)
        return WT_FAIL(error, WT_BAD_REQUEST, "the size field of a %s is %zu; set it to sizeof(%s)",
                       type, size, type);
    for (size_t i = known; i < size; i++)
        if (((const char *)given)[i])
            return WT_FAIL(error, WT_BAD_REQUEST,
                           "a %s sets fields that wavetile %s lacks; use a newer library", type,
                           WAVETILE_VERSION);
    return WT_OK;
}
