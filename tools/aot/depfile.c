#include "tools/aot/depfile.h"

#include <ctype.h>
#include <string.h>

// To Make, these start a recipe, a variable, a pattern or a wildcard. It takes a ~ at the start for
// a home folder, and a ) or & at the end for an archive's member or a group of targets.
const char *aot_depfile_fault(const char *path) {
    for (const char *at = path; *at; at++)
        if (iscntrl((unsigned char)*at) || strchr(";|=%*?[\\", *at) || (*at == '~' && at == path) ||
            (strchr(")& ", *at) && !at[1]))
            return at;
    return NULL;
}

static void print_path(FILE *out, const char *path) {
    for (; *path; path++) {
        if (strchr(" #:$", *path))
            fputc(*path == '$' ? '$' : '\\', out);
        fputc(*path, out);
    }
}

void aot_print_depfile(FILE *out, const char *const *outputs, const char *const *inputs) {
    for (; *outputs; outputs++) {
        print_path(out, *outputs);
        fputc(outputs[1] ? ' ' : ':', out);
    }
    for (const char *const *input = inputs; *input; input++) {
        fputc(' ', out);
        print_path(out, *input);
    }
    fputc('\n', out);
    // With a rule of its own, an input that has been renamed does not stop Make.
    for (; *inputs; inputs++) {
        print_path(out, *inputs);
        fputs(":\n", out);
    }
}
