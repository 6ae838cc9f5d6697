// A scratch folder with code objects, and descriptions that are written into it.
#ifndef WT_TESTS_TOOLS_FOREIGN_FIXTURE_H
#define WT_TESTS_TOOLS_FOREIGN_FIXTURE_H

#include "tests/support/support.h"

// A group's setup. Compiles kernels.hip to gfx942.co and gfx950.co.
int compile_kernels(void **state);

// Writes the text, with ' turned into ", and returns the file's path.
const char *write_description(const char *text);

#endif
