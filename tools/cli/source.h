// --source: an edited copy of gen's output.
#ifndef WT_TOOLS_CLI_SOURCE_H
#define WT_TOOLS_CLI_SOURCE_H

#include "tools/cli/command.h"

typedef struct {
    char *text;              // the caller frees it, even after a failure
    const wt_target *target; // that its heading names, or NULL
} cli_source;

// Reads it, and compares its heading with the spec. Returns an exit status.
int cli_read_source(const cli_arguments *arguments, const char *path, cli_source *source);

#endif
