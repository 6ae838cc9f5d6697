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

// Where a thread's loads come from as a run goes by. A tile takes Op::PASSES passes, in each of
// which every thread loads Op::LOADS_PER_PASS pieces.
template <class Op>
struct Feed {
    static constexpr int LOADS = Op::PASSES * Op::LOADS_PER_PASS;
    const Source<Op> source;
    const Run run;
    const int thread = thread_index();
    u32 offsets[Op::PASSES];
    const Element *next; // the tile being loaded
    int remaining;       // counting that one; it goes below 0 as the pipeline drains

    WT_INLINE Feed(Source<Op> source, Run run)
        : source(source), run(run), next(source.start), remaining(run.tiles - 1) {
        WT_UNROLL
        for (int pass = 0; pass < Op::PASSES; pass++)
            offsets[pass] = source.offset(Op::piece(pass * THREADS + thread));
    }

    // Loads past the end of the run give zeros, so the main loop needs no last iteration apart.
    WT_INLINE Window window() const { return window_at(next, remaining > 0); }

    WT_INLINE void advance() {
        next += Op::ALONG_K ? TILE_K : TILE_K * source.stride;
        remaining--;
    }

    WT_INLINE Window lead_window() const {
        return window_at(source.at(0, run.lead_k), run.by_window);
    }

    // The corner from which the lead tile's pieces are not wholly inside the tensor.
    WT_INLINE Place cut() const {
        const int inner = Op::ALONG_K ? run.lead_depth : source.lines;
        const int whole = run.by_window ? inner & -PIECE_ELEMENTS : 0;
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

    // Copies what the lead tile's loads left as zeros.
    WT_INLINE void copy_cut_elements() const {
        const Place corner = cut();
        const u32 width = Op::ALONG_K ? run.lead_depth - corner.k : source.lines - corner.line;
        WT_ROLLED
        for (u32 i = thread; i < (u32)cut_elements(); i += THREADS) {
            const int line = corner.line + (Op::ALONG_K ? i / width : i % width);
            const int k = corner.k + (Op::ALONG_K ? i % width : i / width);
            *(Element *)lds_at<Op>(0, {line, k}, {}) = *source.at(line, run.lead_k + k);
        }
    }
};
