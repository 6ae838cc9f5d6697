#include "tile/feed.hip"

// Copies what the lead tile's loads left as zeros.
template <class Op>
WT_INLINE void copy_cut_elements(const Stager<Op> &from) {
    constexpr int together = Op::STAGED_BITS < 8 ? 8 / Op::STAGED_BITS : 1;
    const Run run = from.run;
    const Place corner = from.cut();
    const u32 width = Op::ALONG_K ? run.lead_depth - corner.k : from.source.lines - corner.line;
    WT_ROLLED
    for (u32 i = from.thread; i < (u32)from.cut_elements(); i += THREADS) {
        const Place place = {corner.line + (int)(Op::ALONG_K ? i / width : i % width),
                             corner.k + (int)(Op::ALONG_K ? i % width : i / width)};
        if (place.k % together == 0)
            *(typename Op::Element *)lds_at<Op>(from.buffer_of(0, place), place, {}) =
                from.source.staged_at(place.line, run.lead_k + place.k,
                                      run.lead_k + run.lead_depth);
    }
}

// Returns once the whole lead tile is in the first buffer.
template <class StagerA, class StagerB>
WT_INLINE void land_lead(StagerA &a, StagerB &b) {
    a.land_scales();
    b.land_scales();
    staging_barrier<(BUFFERS - 1) * TILE_LOADS>();
    if (a.cut_elements() + b.cut_elements() > 0) {
        copy_cut_elements(a);
        copy_cut_elements(b);
        barrier();
    }
}
