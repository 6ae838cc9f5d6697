// Why the generator refused something.
#ifndef WT_GEN_DIAGNOSTIC_H
#define WT_GEN_DIAGNOSTIC_H

#include <stdbool.h>

// Counted from 1. Line 0 means that no place in the spec is to blame.
typedef struct {
    int line, column;
} wt_location;

typedef struct {
    wt_location at;
    bool out_of_memory; // otherwise the request was bad
    bool lacks_culprit; // the message is only a cause, for gen/culprits.h to complete
    char message[768];  // the cause, then what would work
} wt_diagnostic;

#define WT_NOWHERE ((wt_location){0, 0})

// Both fill in the diagnostic and return false, so that a caller can return their result.
bool wt_refuse(wt_diagnostic *diagnostic, wt_location at, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool wt_out_of_memory(wt_diagnostic *diagnostic);

#endif
