// What an NVIDIA code object says of a kernel's resources.
#ifndef WT_TOOLS_CODEOBJECT_CUBIN_H
#define WT_TOOLS_CODEOBJECT_CUBIN_H

#include "tools/codeobject/codeobject.h"

// Sets the kernel's registers and scratch bytes, which are those of its stack. It finds the kernel
// by the name that it already has.
bool co_read_cubin_kernel(void *bytes, size_t size, co_kernel *kernel, co_error *error);

#endif
