// A problem's tensors to and from safetensors files. Each function returns an exit status.
#ifndef WT_TOOLS_CLI_TENSORS_H
#define WT_TOOLS_CLI_TENSORS_H

#include "tools/cli/command.h"
#include "tools/harness/problem.h"
#include "tools/tensorfile/tensorfile.h"

typedef struct {
    int count;
    const char *paths[WT_MAX_PARAMETERS];
    tensorfile files[WT_MAX_PARAMETERS];
    // For each of the spec's parameters, its tensor and that tensor's file; or NULL.
    const tensorfile_entry *entries[WT_MAX_PARAMETERS];
    const char *sources[WT_MAX_PARAMETERS];
} cli_inputs;

// Opens each file that --inputs names, checks its types and shapes against the spec and --size, and
// takes the sizes from them. Close the inputs whether or not this succeeds.
int cli_open_inputs(const cli_arguments *arguments, cli_inputs *inputs,
                    int64_t sizes[WT_INDEX_COUNT]);
void cli_close_inputs(cli_inputs *inputs);

// Takes the by-value scalars that the files have.
void cli_load_scalars(const cli_inputs *inputs, harness_problem *problem);

// Set the scalars first: a tensor that they leave unread may be missing.
int cli_load_tensors(const cli_inputs *inputs, harness_problem *problem);

int cli_save_outputs(const char *path, const harness_problem *problem);

#endif
