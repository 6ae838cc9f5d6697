#include "tile/lds.hip"
#include "tile/source.hip"

// The k tiles that go through the pipeline together: a lead tile, which alone may be short, then
// the first tiles of the span.
struct Run {
    i64 lead_k;
    int lead_depth;
    int tiles;
    bool by_window; // if not, the lead tile is the only one, and is copied element by element
};

constexpr int TILE_LOADS = A::LOADS + B::LOADS; // of a thread

// An operand with scales has its own version of this.
template <class Op, bool SCALED = Op::SCALED>
struct ScaleFeed {
    WT_INLINE ScaleFeed(const Work &, Run) {}
    WT_INLINE void land() {}
    WT_INLINE void advance() {}
    WT_INLINE typename Op::FragmentScales read(int fragment, int slice) const { return {}; }
};

// Where a thread's loads come from as a run goes by. A tile takes Op::PASSES passes, in each of
// which every thread loads Op::LOADS_PER_PASS pieces.
template <class Op>
struct Feed {
    const Source<Op> source;
    const Run run;
    ScaleFeed<Op> scales;
    const int thread = thread_index();
    u32 offsets[Op::PASSES];
    const char *next; // the tile being loaded
    int remaining;    // counting that one; it goes below 0 as the pipeline drains

    WT_INLINE Feed(const Work &work, Run run)
        : source(work), run(run), scales(work, run), next(source.start), remaining(run.tiles - 1) {
        WT_UNROLL
        for (int pass = 0; pass < Op::PASSES; pass++)
            offsets[pass] = source.offset(Op::piece(pass * THREADS + thread));
    }

    // Loads past the end of the run give zeros, so the main loop needs no last iteration apart.
    WT_INLINE Window window() const {
        const i32 size = remaining > 0 ? WIDE_OPEN : 0;
        if constexpr (!A::SCALED && !B::SCALED)
            return window_at(next, size);
        // After the branches that load scales, LLVM may take these to differ between lanes. Each
        // load would then be a loop over them.
        const u64 start = (u64)uniform((u64)next >> 32) << 32 | (u32)uniform((u64)next);
        return window_at((const char *)start, uniform(size));
    }

    WT_INLINE void advance() {
        next = source.following(next);
        remaining--;
    }

    WT_INLINE void land_scales() { scales.land(); }

    // Once all waves have read a tile, and before any reads the next.
    WT_INLINE void advance_scales() { scales.advance(); }

    WT_INLINE int tiles_to_load() const { return remaining; }

    // Where the tile of this buffer has an element.
    WT_INLINE int buffer_of(int buffer, Place) const { return buffer; }

    WT_INLINE Window lead_window() const {
        return window_at(source.at(0, run.lead_k), run.by_window ? WIDE_OPEN : 0);
    }

    // The corner from which the lead tile's pieces are not wholly inside the tensor.
    WT_INLINE Place cut() const {
        const int inner = Op::ALONG_K ? run.lead_depth : source.lines;
        const int whole = run.by_window ? inner & -source.PIECE_ELEMENTS : 0;
        return Op::ALONG_K ? Place{0, whole} : Place{whole, 0};
    }

    WT_INLINE u32 lead_offset(int pass, int load) const {
        const Place place = Op::piece(pass * THREADS + thread);
        const bool whole = Op::ALONG_K ? place.k < cut().k
                                       : place.line < cut().line && place.k + load < run.lead_depth;
        return whole ? offsets[pass] : OUTSIDE;
    }

    WT_INLINE int cut_elements() const {
        return (source.lines - cut().line) * (run.lead_depth - cut().k);
    }
};
