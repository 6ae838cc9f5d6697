#include "tile/ring.hip"
#include "tile/work.hip"

// The warpgroups take turns at blocks of rows, in each of which a lane has two fragments. With two
// dots, the second operand of a pair follows the first in LDS as if they were one.
constexpr int BLOCKS = A::FRAGMENTS / 2;

WT_INLINE int k_tiles_of(const Work &work) {
    return (u64)(work.span.depth + TILE_K - 1) / TILE_K;
}
