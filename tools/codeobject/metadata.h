// The MessagePack note that lists a code object's kernels.
#ifndef WT_TOOLS_METADATA_H
#define WT_TOOLS_METADATA_H

#include "tools/codeobject/codeobject.h"

// Appends the note's kernels to the object, without their addresses and descriptors.
bool co_read_metadata(co_object *object, const char *note, size_t size, co_error *error);

#endif
