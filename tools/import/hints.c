#include "tools/import/hints.h"

#include <stdlib.h>
#include <string.h>

static bool agrees(const wt_hint *hint, const int64_t *sizes, unsigned ranged) {
    for (int index = WT_BATCH; index <= WT_K; index++)
        if (!(ranged >> index & 1) && hint->size[index].low != sizes[index])
            return false;
    return true;
}

static void widen(wt_range *range, int64_t size) {
    if (!range->given || size < range->low)
        range->low = size;
    if (!range->given || size > range->high)
        range->high = size;
    range->given = true;
}

void import_hints_add(import_hints *hints, const int64_t sizes[WT_INDEX_COUNT]) {
    for (unsigned ranged = 0; ranged < IMPORT_INDEX_SETS; ranged++) {
        int *count = &hints->lists[ranged].count, i = 0;
        wt_hint *list = hints->lists[ranged].hints;
        while (i < *count && !agrees(&list[i], sizes, ranged))
            i++;
        if (i == *count)
            *count = i < IMPORT_MAX_CORNERS >> __builtin_popcount(ranged) ? i + 1 : -1;
        for (int index = WT_BATCH; index <= WT_K && *count > 0; index++)
            widen(&list[i].size[index], sizes[index]);
    }
}

static int by_size(const void *left, const void *right) {
    const wt_range *x = ((const wt_hint *)left)->size, *y = ((const wt_hint *)right)->size;
    for (int index = WT_BATCH; index <= WT_K; index++)
        if (x[index].low != y[index].low)
            return x[index].low < y[index].low ? -1 : 1;
    return 0;
}

int import_hints_choose(const import_hints *hints, int limit, wt_hint chosen[IMPORT_MAX_CORNERS]) {
    unsigned best = IMPORT_INDEX_SETS - 1; // which always is one hint
    for (unsigned ranged = 0; ranged < IMPORT_INDEX_SETS; ranged++) {
        int count = hints->lists[ranged].count;
        int more_ranges = __builtin_popcount(ranged) - __builtin_popcount(best);
        if (count > 0 && count <= limit &&
            (more_ranges < 0 || (more_ranges == 0 && count < hints->lists[best].count)))
            best = ranged;
    }
    size_t count = (size_t)hints->lists[best].count;
    memcpy(chosen, hints->lists[best].hints, count * sizeof *chosen);
    qsort(chosen, count, sizeof *chosen, by_size);
    return (int)count;
}
