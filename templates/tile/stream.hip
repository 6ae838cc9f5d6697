#include "tile/fragment.hip"
#include "tile/source.hip"

constexpr int WAVES = THREADS / WAVE_SIZE;
constexpr int SLICES = TILE_K / WAVES / SLICE_K; // that a wave has in flight

// An operand with scales has its own version of this.
template <class Op, bool SCALED = Op::SCALED>
struct ScaleStream {
    WT_INLINE void load(const Work &, int slice, int fragment, i64 k, i64 end) {}
    WT_INLINE typename Op::FragmentScales get(const Work &, int slice, int fragment) const {
        return {};
    }
};

// Fragments on their way from memory straight to registers.
template <class Op>
struct Stream {
    using Format = typename Op::Format;
    static constexpr int PIECE_K = 8 * PIECE_BYTES / Op::BITS;
    static constexpr int LOAD_K = Op::BITS == 6 ? 16 : Op::RUN_K < PIECE_K ? Op::RUN_K : PIECE_K;
    static constexpr int LOADS = FRAGMENT_K / LOAD_K, BYTES = LOAD_K * Op::BITS / 8;
    const Work work;
    const Source<Op> source = work;
    const Place own = Op::reader(0, lane_index());
    Words<BYTES> loaded[SLICES][Op::FRAGMENTS][LOADS];
    ScaleStream<Op> scales;

    WT_INLINE Stream(const Work &work) : work(work) {}

    // Loads one of the slices that start at k. What lies from `end` on gives zeros.
    WT_INLINE void load(int slice, i64 k, i64 end) {
        const Window window = window_at(source.at(0, k), WIDE_OPEN);
        const int left = smaller<i64>(end - k, TILE_K);
        WT_UNROLL
        for (int i = 0; i < Op::FRAGMENTS; i++) {
            const u32 offset = source.offset({own.line + Op::fragment_line(i), own.k});
            WT_UNROLL
            for (int load = 0; load < LOADS; load++) {
                const int on = slice * SLICE_K + fragment_k<Op>(load * LOAD_K);
                loaded[slice][i][load] = load_bytes<BYTES>(
                    window, on < left - own.k ? offset : OUTSIDE, source.along(on));
            }
            scales.load(work, slice, i, k + slice * SLICE_K, end);
        }
    }

    WT_INLINE Fragment<Format> fragment(int slice, int i) const {
        constexpr int words = LOAD_K * Op::STAGED_BITS / 32;
        StagedFragment<Format> staged = {{}, scales.get(work, slice, i)};
        WT_UNROLL
        for (int word = 0; word < LOADS * words; word++)
            staged.words[word] =
                Op::template recode<LOAD_K>(loaded[slice][i][word / words])[word % words];
        return widen(staged);
    }

    WT_INLINE Fragment<Format> fragment_by_element(i64 k, int i) {
        constexpr int count = FRAGMENT_K * Op::STAGED_BITS / 8 / sizeof(typename Op::Element);
        const int line = own.line + Op::fragment_line(i);
        Vector<typename Op::Element, count> elements = {};
        WT_ROLLED
        for (int e = 0; e < count && line < source.lines; e++)
            elements[e] = source.staged_at(
                line, k + own.k + fragment_k<Op>(e * (FRAGMENT_K / count)), work.span.depth);
        scales.load(work, 0, i, k, work.span.depth);
        return widen<Format>({bits_as<Words<sizeof elements>>(elements), scales.get(work, 0, i)});
    }
};
