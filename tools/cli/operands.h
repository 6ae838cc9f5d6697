// --set, --stride, --offset and --in-place: the scalars of a problem, and where its tensors lie.
#ifndef WT_TOOLS_CLI_OPERANDS_H
#define WT_TOOLS_CLI_OPERANDS_H

#include "tools/cli/command.h"
#include "tools/harness/problem.h"

// Rows for a command's options.
// clang-format off
#define CLI_OPERAND_OPTIONS                                                                        \
    {"set", 0, "NAME=X,...", "by-value scalars (default: 1), or lengths"},                         \
    {"stride", 0, "NAME=S,...", "strides, outermost first (bytes, if packed)"},                    \
    {"offset", 0, "NAME=N", "start a tensor N elements into its allocation"},                      \
    {"in-place", 0, "OUT=IN", "give an output the memory of an input"}
// clang-format on

// Applies those options to the problem. Returns an exit status.
int cli_apply_operands(const cli_arguments *arguments, harness_problem *problem);

#endif
