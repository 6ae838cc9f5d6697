// Building text, in a buffer of fixed size or in a stream that grows.
#ifndef WT_GEN_TEXT_H
#define WT_GEN_TEXT_H

#include <stdio.h>

// Adds to the string in a buffer of `size` bytes, after `separator` unless the string is empty.
// What does not fit is cut off.
void wt_append(char *text, size_t size, const char *separator, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

// Closes a stream from open_memstream(text, ...). Returns what was written, which the caller frees,
// or NULL if memory ran out.
char *wt_close_text(FILE *out, char **text);

#endif
