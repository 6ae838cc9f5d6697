#include "tile/ring_gemm.hip"
#include "tile/scales.hip"

constexpr bool RING_HAS_SCALES = A::SCALED || B::SCALED;

// A k tile's scales lie in its buffer, ready to use: an entry for each group of lines and of k. If
// a tensor of them has k last, so has the table, and neighbouring lanes fetch from one sector. The
// table of a second dot follows the first's.
template <class Op>
struct ScaleTable {
    static constexpr int LINES = Op::LINES / Op::GROUP_LINES, GROUPS = TILE_K / Op::GROUP_K;
    static constexpr int ENTRIES = LINES * GROUPS;
    static constexpr bool K_LAST = Op::SCALES_ALONG_K || GROUPS == 1;
    typename Op::Scales *const entries;

    WT_INLINE ScaleTable(const Ring &ring)
        : entries((typename Op::Scales *)(ring.buffer() + Op::SCALES_START)) {}

    static WT_INLINE u32 entry_of(u32 line, u32 k) {
        return line / Op::GROUP_LINES * (K_LAST ? GROUPS : 1) +
               k / Op::GROUP_K * (K_LAST ? 1 : LINES);
    }

    // At `line` and `k` beyond a lane's own place. Lines count on through a second dot's.
    WT_INLINE typename Op::Scales at(Place own, int line, int k) const {
        const auto *own_entries = entries + entry_of(own.line, own.k);
        return own_entries[line / Op::LINES * ENTRIES + entry_of(line % Op::LINES, k)];
    }

    // By one wave, which starts its loads before the buffer is empty.
    WT_INLINE void fill(const Work &work, i64 k, const Ring &ring) const {
        constexpr int rounds = (ENTRIES - 1) / (PRODUCER_REGISTERS / 7 * WAVE_SIZE) + 1;
        constexpr int at_once = (ENTRIES - 1) / (rounds * WAVE_SIZE) + 1;
        constexpr int inner = K_LAST ? GROUPS : LINES;
        const u32 lane = producer_index() % WAVE_SIZE;
        WT_ROLLED
        for (u32 first = 0; first < ENTRIES; first += at_once * WAVE_SIZE) {
            PendingScales<Op> pending[at_once];
            WT_UNROLL
            for (int i = 0; i < at_once; i++) {
                // Lanes share what they can of the division.
                const u32 run = first + i * WAVE_SIZE, entry = run + lane;
                const u32 outer = (inner % WAVE_SIZE ? entry : run) / inner;
                const u32 rest = WAVE_SIZE % inner ? entry - outer * inner : lane % inner;
                pending[i].load(work, (K_LAST ? outer : rest) * Op::GROUP_LINES,
                                k + (K_LAST ? rest : outer) * Op::GROUP_K, work.span.depth);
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
