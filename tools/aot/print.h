// Prints a compiled bundle as NAME.h and NAME.c.
#ifndef WT_TOOLS_AOT_PRINT_H
#define WT_TOOLS_AOT_PRINT_H

#include "tools/aot/bundle.h"

// How both files start.
#define AOT_MARK "// Written by wavetile "

void aot_print_header(FILE *out, const aot_bundle *bundle);
void aot_print_source(FILE *out, const aot_bundle *bundle);

// In `text`, $ stands for the bundle's name, ^ for that in capitals, and @ for the kernel's name.
void aot_print_with_names(FILE *out, const char *text, const char *bundle, const char *kernel);

// The functions that both files have for each kernel.
typedef enum { AOT_SELECT, AOT_WORKSPACE_BOUND, AOT_LAUNCH, AOT_FUNCTION_COUNT } aot_function;
void aot_print_prototype(FILE *out, const char *bundle, const char *kernel, aot_function function);

#endif
