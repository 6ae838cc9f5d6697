// Running a compiler as a child process.
#ifndef WT_RUNTIME_PROCESS_H
#define WT_RUNTIME_PROCESS_H

#include <stdint.h>

#include "runtime/rtc.h"

// The program reads source from standard input, and writes code to standard output and its log to
// standard error. `command` starts with its path and ends in NULL. It is killed after `seconds`.
wt_output wt_run_compiler(const char *const *command, const char *source, uint64_t seconds);

#endif
