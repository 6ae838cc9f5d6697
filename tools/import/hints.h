// Turns any number of sizes into a few hints that cover them all, in constant time and space each.
#ifndef WT_TOOLS_IMPORT_HINTS_H
#define WT_TOOLS_IMPORT_HINTS_H

#include "gen/spec.h"

// The planner samples this many sizes, so the hints have no more corners than that in all.
enum { IMPORT_MAX_CORNERS = 64, IMPORT_INDEX_SETS = 1 << (WT_K + 1) };

// There is a list for each set of indices. In it, sizes that differ only in those share a hint.
typedef struct {
    struct {
        int count; // -1 once there were too many
        wt_hint hints[IMPORT_MAX_CORNERS];
    } lists[IMPORT_INDEX_SETS];
} import_hints;

void import_hints_add(import_hints *hints, const int64_t sizes[WT_INDEX_COUNT]);

// Copies out, sorted, the list that has ranges in the fewest indices, and at most `limit` hints.
int import_hints_choose(const import_hints *hints, int limit, wt_hint chosen[IMPORT_MAX_CORNERS]);

#endif
