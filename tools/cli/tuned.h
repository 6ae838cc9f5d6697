// Takes a command's plan from --tuning or $WAVETILE_TUNING. Each function returns an exit status.
#ifndef WT_TOOLS_CLI_TUNED_H
#define WT_TOOLS_CLI_TUNED_H

#include "tools/cli/command.h"
#include "tools/harness/kernel.h"

// It finds a plan if the request is for one problem, and the file has exactly that one.
int cli_find_tuned_plan(const cli_arguments *arguments, const wt_request *request, wt_plan *plan,
                        bool *found);

// As harness_kernel_prepare, but it prefers a tuned plan, and with compiling off makes do with a
// cached one.
int cli_prepare(const cli_arguments *arguments, harness_kernel *kernel, const wt_hint *hint,
                const char *source);

#endif
