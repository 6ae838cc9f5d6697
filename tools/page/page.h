// The page that `explain --html` writes: one file, with no script and nothing to fetch.
#ifndef WT_TOOLS_PAGE_PAGE_H
#define WT_TOOLS_PAGE_PAGE_H

#include <jansson.h>

#include "tools/page/loop.h"

typedef struct {
    const char *file; // that the spec came from
    const wt_spec *spec;
    const wt_plan *plan;
    const json_t *explanation;  // what `explain --json` prints
    double flops, bytes;        // useful ones, and those of the inputs and outputs
    const wtsim_timing *timing; // NULL if the simulator cannot say; then `loop` is empty
    const page_loop *loop;
} page_facts;

// Takes a page_facts. Sets errno if it fails.
bool page_write(FILE *out, const void *facts);

#endif
