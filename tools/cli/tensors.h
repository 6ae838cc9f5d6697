// A problem's tensors to and from safetensors files. Each function returns an exit status.
#ifndef WT_TOOLS_CLI_TENSORS_H
#define WT_TOOLS_CLI_TENSORS_H

#include "tools/cli/command.h"
#include "tools/harness/problem.h"
#include "tools/tensorfile/tensorfile.h"

typedef struct {
    const char *path;
    tensorfile file;
} cli_inputs;

// Checks the file's types and shapes against the spec and --size, and takes the sizes from them.
// After a failure there is nothing to close.
int cli_open_inputs(const cli_arguments *arguments, const char *path, cli_inputs *inputs,
                    int64_t sizes[WT_INDEX_COUNT]);

// Takes the by-value scalars that the file has.
void cli_load_scalars(const cli_inputs *inputs, harness_problem *problem);

// Set the scalars first: a tensor that they leave unread may be missing.
int cli_load_tensors(const cli_inputs *inputs, harness_problem *problem);

int cli_save_outputs(const char *path, const harness_problem *problem);

#endif
