// What `wavetile aot` makes a bundle of.
#ifndef WT_TOOLS_CLI_AOT_INPUTS_H
#define WT_TOOLS_CLI_AOT_INPUTS_H

#include "tools/aot/bundle.h"
#include "tools/cli/command.h"

// Fills in the bundle's targets, kernels and hints. Returns an exit status.
int cli_read_bundle(const cli_arguments *arguments, wt_context *context, aot_bundle *bundle);

// Even after a failure.
void cli_free_bundle(aot_bundle *bundle);

#endif
