#include "tile/direct_feed.hip"

template <class Op>
struct Stager : DirectFeed<Op> {
    using DirectFeed<Op>::DirectFeed;

    WT_INLINE void refill(int pass, int buffer) {
        this->load(pass, buffer, this->window(), this->offsets[pass]);
    }
};

// A barrier after which all but the latest PENDING loads are in LDS.
template <int PENDING>
WT_INLINE void staging_barrier() {
    barrier<PENDING>();
}
