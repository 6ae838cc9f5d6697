// A rule that tells Make or Ninja which files a bundle is made from.
#ifndef WT_TOOLS_AOT_DEPFILE_H
#define WT_TOOLS_AOT_DEPFILE_H

#include <stdio.h>

// The path's first character that has no spelling which both read as text, or NULL.
const char *aot_depfile_fault(const char *path);

// Both lists end in NULL, and no path may have a fault.
void aot_print_depfile(FILE *out, const char *const *outputs, const char *const *inputs);

#endif
