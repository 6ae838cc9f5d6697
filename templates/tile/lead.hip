#include "tile/feed.hip"

constexpr int TILE_LOADS = Feed<A>::LOADS + Feed<B>::LOADS;

// Returns once the whole lead tile is in the first buffer.
WT_INLINE void land_lead(const Feed<A> &a, const Feed<B> &b) {
    staging_barrier<(BUFFERS - 1) * TILE_LOADS>();
    if (a.cut_elements() + b.cut_elements() > 0) {
        a.copy_cut_elements();
        b.copy_cut_elements();
        barrier();
    }
}
