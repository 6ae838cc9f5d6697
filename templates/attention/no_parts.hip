#include "attention/rows.hip"

// Each workgroup has all the keys of its rows.
WT_INLINE bool leave_part(const Arguments &, const Work &, int row, const Row &) {
    return false;
}
