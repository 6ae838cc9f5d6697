#include "tile/feed.hip"
#include "tile/read.hip"
#include "tile/scales.hip"

// Each buffer has a table with an entry for each group of lines and of k. Its order follows memory.
template <class Op>
struct ScaleTable {
    static constexpr u32 DOWN = Op::LINES / Op::GROUP_LINES, DEEP = TILE_K / Op::GROUP_K;
    static constexpr u32 ENTRIES = DOWN * DEEP, PASSES = (ENTRIES + THREADS - 1) / THREADS;

    static WT_INLINE typename Op::Scales *in(int buffer) {
        return (typename Op::Scales *)(lds + buffer + Op::SCALES_START);
    }

    static WT_INLINE int entry(Place place) {
        const u32 down = (u32)place.line / Op::GROUP_LINES, deep = (u32)place.k / Op::GROUP_K;
        return Op::SCALES_ALONG_K ? down * DEEP + deep : deep * DOWN + down;
    }

    static WT_INLINE Place place(u32 entry) {
        const int down = Op::SCALES_ALONG_K ? entry / DEEP : entry % DOWN;
        const int deep = Op::SCALES_ALONG_K ? entry % DEEP : entry / DOWN;
        return {down * Op::GROUP_LINES, deep * Op::GROUP_K};
    }
};

// Scales go through registers, so in a ring they reach LDS one refill after their tile has left.
template <class Op>
struct ScaleFeed<Op, true> {
    using Table = ScaleTable<Op>;
    const Work work;
    const u32 thread = thread_index();
    PendingScales<Op> pending[Table::PASSES];
    i64 next_k = 0;

    WT_INLINE void load(i64 k) {
        WT_UNROLL
        for (u32 pass = 0; pass < Table::PASSES; pass++) {
            const Place place = Table::place(smaller(pass * THREADS + thread, Table::ENTRIES - 1));
            pending[pass].load(work, place.line, k + place.k, work.span.depth);
        }
    }

    WT_INLINE ScaleFeed(const Work &work, Run run) : work(work) { load(run.lead_k); }

    WT_INLINE void refill(int buffer) {
        const int previous = (buffer == 0 ? BUFFERS * BUFFER_BYTES : buffer) - BUFFER_BYTES;
        WT_UNROLL
        for (u32 pass = 0; pass < Table::PASSES; pass++)
            Table::in(previous)[pass * THREADS + thread] = pending[pass].get(work);
        load(next_k);
        next_k += TILE_K;
    }
};

template <class Op>
struct ScaleReader<Op, true> {
    using Table = ScaleTable<Op>;
    const int own = Table::entry(first_scales<Op>(wave_index(), lane_index()));

    WT_INLINE typename Op::FragmentScales read(int buffer, int fragment, int slice) const {
        typename Op::FragmentScales scales;
        WT_UNROLL
        for (int e = 0; e < Op::FRAGMENT_SCALES; e++) {
            const int on = Table::entry({scales_line<Op>(fragment, e), slice * SLICE_K});
            scales.of[e] = (Table::in(buffer) + own)[on];
        }
        return scales;
    }
};
