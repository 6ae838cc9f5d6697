#include "gen/diagnostic.h"

#include <stdarg.h>
#include <stdio.h>

bool wt_refuse(wt_diagnostic *diagnostic, wt_location at, const char *format, ...) {
    diagnostic->at = at;
    diagnostic->out_of_memory = diagnostic->lacks_culprit = false;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(diagnostic->message, sizeof diagnostic->message, format, arguments);
    va_end(arguments);
    return false;
}

bool wt_out_of_memory(wt_diagnostic *diagnostic) {
    *diagnostic = (wt_diagnostic){.out_of_memory = true, .message = "out of memory"};
    return false;
}
