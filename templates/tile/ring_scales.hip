#include "tile/ring_gemm.hip"
#include "tile/scales.hip"

constexpr bool RING_HAS_SCALES = A::SCALED || B::SCALED;

// A k tile's scales lie in its buffer, ready to use: for each group of k, an entry for each group
// of lines. The table of a second dot follows the first's.
template <class Op>
struct ScaleTable {
    static constexpr int LINES = Op::LINES / Op::GROUP_LINES;
    static constexpr int ENTRIES = LINES * TILE_K / Op::GROUP_K;
    typename Op::Scales *const entries;

    WT_INLINE ScaleTable(const Ring &ring)
        : entries((typename Op::Scales *)(ring.buffer() + Op::SCALES_START)) {}

    // At `line` and `k` beyond a lane's own place. Lines count on through a second dot's.
    WT_INLINE typename Op::Scales at(Place own, int line, int k) const {
        return entries[(u32)own.line / Op::GROUP_LINES + (u32)own.k / Op::GROUP_K * LINES +
                       line / Op::LINES * ENTRIES + k / Op::GROUP_K * LINES +
                       line % Op::LINES / Op::GROUP_LINES];
    }

    // By one wave, which starts its loads before the buffer is empty.
    WT_INLINE void fill(const Work &work, i64 k, const Ring &ring) const {
        constexpr int at_once =
            smaller(PRODUCER_REGISTERS / 7, (ENTRIES + WAVE_SIZE - 1) / WAVE_SIZE);
        const u32 lane = producer_index() % WAVE_SIZE;
        WT_ROLLED
        for (u32 first = 0; first < ENTRIES; first += at_once * WAVE_SIZE) {
            PendingScales<Op> pending[at_once];
            WT_UNROLL
            for (int i = 0; i < at_once; i++) {
                const u32 run = first + i * WAVE_SIZE, entry = run + lane;
                const u32 group = LINES == ENTRIES ? 0 : (LINES % WAVE_SIZE ? entry : run) / LINES;
                pending[i].load(work, (entry - group * LINES) * Op::GROUP_LINES,
                                k + group * Op::GROUP_K, work.span.depth);
            }
            ring.wait_until_empty();
            WT_UNROLL
            for (int i = 0; i < at_once; i++)
                if (first + i * WAVE_SIZE + lane < ENTRIES)
                    entries[first + i * WAVE_SIZE + lane] = pending[i].get(work);
        }
    }
};

template <class Op>
WT_INLINE typename Op::FragmentScales scales_in(const Ring &ring, Place own, int line, int k) {
    if constexpr (Op::SCALED)
        return {{ScaleTable<Op>(ring).at(own, line, k)}};
    else
        return {};
}

WT_INLINE void fill_scales(const Work &work, i64 k, const Ring &ring) {
    for_operands([&](auto op) {
        if constexpr (decltype(op)::SCALED)
            ScaleTable<decltype(op)>(ring).fill(work, k, ring);
    });
    ring.full().arrive();
}
