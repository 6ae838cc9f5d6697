// The problems to tune: one for each --size and each row of --shapes.
#ifndef WT_TOOLS_CLI_TUNE_SHAPES_H
#define WT_TOOLS_CLI_TUNE_SHAPES_H

#include "tools/cli/command.h"

typedef struct {
    int64_t sizes[WT_INDEX_COUNT];
} tune_shape;

typedef struct {
    tune_shape *items; // no two alike; the caller frees them even after a failure
    int count;
    void *seen; // a tree of them, while they are being read
} tune_shapes;

// An index that one --size leaves out comes from the last that gives it. Returns an exit status.
int tune_read_shapes(const cli_arguments *arguments, tune_shapes *shapes);

#endif
