// For commands that take many targets or kernels.
#ifndef WT_TOOLS_CLI_LISTS_H
#define WT_TOOLS_CLI_LISTS_H

#include "gen/spec/lexer.h"
#include "tools/cli/command.h"

// Calls `take` for each item of the option's values, which are lists with commas. It stops at the
// first result that is not CLI_OK, and returns that.
int cli_for_each_item(const cli_arguments *arguments, const char *option,
                      int (*take)(char *item, void *data), void *data);

// Finds the next `kernel NAME` of a text. It leaves it to the parser to judge the text, which that
// does whichever name it is given.
bool cli_next_kernel_name(wt_lexer *lexer, char name[WT_MAX_NAME + 1]);

#endif
