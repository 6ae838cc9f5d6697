// The tensors of a safetensors checkpoint, which may be in several shards.
#ifndef WT_TOOLS_PACK_CHECKPOINT_H
#define WT_TOOLS_PACK_CHECKPOINT_H

#include <glob.h>
#include <limits.h>

#include "tools/tensorfile/tensorfile.h"

typedef struct {
    char folder[PATH_MAX];
    glob_t paths;
    tensorfile *files; // one for each path
    size_t count;
    const tensorfile_entry **tensors; // sorted by name, with numbers in their own order
} pack_checkpoint;

// `path` is a file, any one shard, or their folder. It is to be closed even after a failure.
bool pack_checkpoint_open(const char *path, pack_checkpoint *checkpoint, wt_diagnostic *diagnostic);
void pack_checkpoint_close(pack_checkpoint *checkpoint);

// The tensor LAYER.PART, or NULL.
const tensorfile_entry *pack_find(const pack_checkpoint *checkpoint, const char *layer,
                                  const char *part);

#endif
