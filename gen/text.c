#include "gen/text.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

void wt_append(char *text, size_t size, const char *separator, const char *format, ...) {
    size_t used = strlen(text);
    snprintf(text + used, size - used, "%s", used ? separator : "");
    used += strlen(text + used);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, size - used, format, arguments);
    va_end(arguments);
}

char *wt_close_text(FILE *out, char **text) {
    bool failed = ferror(out);
    if (fclose(out) == 0 && !failed)
        return *text;
    free(*text);
    return NULL;
}
