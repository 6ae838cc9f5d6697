// wavetile-compile: hiprtc or NVRTC as a program, so that their crashes and global locks stay out
// of the caller. It reads source from standard input, and writes the code to standard output.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/files.h"
#include "runtime/rtc.h"

int main(int count, char **arguments) {
    char *source = count >= 3 ? wt_read_all(STDIN_FILENO, NULL) : NULL;
    if (!source) {
        fputs("libwavetile runs this program, as in:\n"
              "  wavetile-compile LIBRARY TARGET [OPTION...] <kernel.hip >kernel.co\n",
              stderr);
        return WT_UNUSABLE;
    }
    setenv("AMD_COMGR_CACHE", "0", 1); // we have a cache, and comgr's is unsafe on NFS
    wt_output output =
        wt_rtc_compile(arguments[1], arguments[2], (const char *const *)arguments + 3, source);
    if (output.log)
        fputs(output.log, stderr);
    if (output.code && !wt_write_all(STDOUT_FILENO, output.code, output.code_bytes))
        output.outcome = WT_REJECTED;
    _exit((int)output.outcome); // LLVM's destructors only take time
}
