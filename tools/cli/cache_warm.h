// cache warm: compiles what wt_prepare would, for lists of specs, targets and hints.
#ifndef WT_TOOLS_CLI_CACHE_WARM_H
#define WT_TOOLS_CLI_CACHE_WARM_H

#include "tools/cli/command.h"

// The specs are the operands after the first. Returns an exit status.
int cli_warm_cache(const cli_arguments *arguments);

#endif
