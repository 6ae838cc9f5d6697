// A GPU on which some kernels go wrong: each of these variables may name an entry.
//     FAULTY_CRASH   it aborts the process, as HIP does after a memory fault
//     FAULTY_HANG    it never ends
//     FAULTY_SKIP    it computes nothing
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/sim/hip/hip.h"

static hipFunction_t crashing, hanging, skipped;

static bool is_named(const char *variable, const char *entry) {
    const char *name = getenv(variable);
    return name && strcmp(name, entry) == 0;
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name) {
    __typeof__(&hipModuleGetFunction) real = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, __func__);
    hipError_t code = real(function, module, name);
    crashing = is_named("FAULTY_CRASH", name) ? *function : crashing;
    hanging = is_named("FAULTY_HANG", name) ? *function : hanging;
    skipped = is_named("FAULTY_SKIP", name) ? *function : skipped;
    return code;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned lds_bytes, hipStream_t stream,
                                 void **parameters, void **extra) {
    if (function == crashing) {
        fputs("Memory access fault by GPU\n\033[2J# not a heading\n", stderr);
        abort();
    }
    if (function == hanging)
        pause();
    if (function == skipped)
        return hipSuccess;
    __typeof__(&hipModuleLaunchKernel) real = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, __func__);
    return real(function, grid_x, grid_y, grid_z, block_x, block_y, block_z, lds_bytes, stream,
                parameters, extra);
}
