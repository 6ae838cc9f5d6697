#include "tile/feed.hip"
#include "tile/scales.hip"

// Copying a struct in LDS would make the compiler wait for every load that goes straight there.
template <class T>
WT_INLINE Vector<u8, sizeof(T)> &bytes_of(T *in_lds) {
    return *(Vector<u8, sizeof(T)> *)in_lds;
}

// The scales of one line in one k tile, on their way from memory.
template <class Op, bool AS_STORED>
struct PendingLine {
    static constexpr int GROUPS = TILE_K / Op::GROUP_K;
    PendingScales<Op> groups[GROUPS];

    WT_INLINE void load(const Work &work, int line, i64 k) {
        WT_UNROLL
        for (int i = 0; i < GROUPS; i++)
            groups[i].load(work, line, k + i * Op::GROUP_K, work.span.depth);
    }

    template <bool WHOLE>
    WT_INLINE void write(const Work &work, typename Op::Scales *to) const {
        WT_UNROLL
        for (int i = 0; i < GROUPS; i++)
            bytes_of(to + i) = bits_as<Vector<u8, sizeof *to>>(
                WHOLE ? Op::scales(work.args, groups[i].inputs, Op::GROUP_K) : groups[i].get(work));
    }
};

// Those of a whole tile move as one vector, if they need no work.
template <class Op>
struct PendingLine<Op, true> {
    static constexpr int GROUPS = TILE_K / Op::GROUP_K;
    Words<GROUPS> words;

    WT_INLINE void load(const Work &work, int line, i64 k) {
        const i64 inside = nearest_line<Op>(work.tile, line);
        __builtin_memcpy(&words, Op::scales_at(work.args, work.tile.batch, inside, work.span.k + k),
                         GROUPS);
    }

    template <bool WHOLE>
    WT_INLINE void write(const Work &, typename Op::Scales *to) const {
        Vector<u8, GROUPS> codes;
        __builtin_memcpy(&codes, &words, GROUPS);
        *(Vector<u8, GROUPS> *)to = codes;
    }
};

// Scales are fetched for a chunk of k tiles at a time, which takes fewer cache lines and fewer
// instructions. LDS has two chunks: one is read while the next comes through registers.
template <class Op>
struct ScaleFeed<Op, true> {
    static constexpr u32 LINES = Op::LINES / Op::GROUP_LINES, CHUNK = Op::CHUNK_TILES;
    static constexpr int PASSES = (LINES * CHUNK + THREADS - 1) / THREADS;
    static constexpr int GROUPS = TILE_K / Op::GROUP_K;
    const Work work;
    const Run run;
    const Place own = first_scales<Op>(wave_index(), lane_index());
    u32 tile = 0; // being read, in the run's order
    PendingLine<Op, false> first[PASSES];
    PendingLine<Op, Op::SCALES_AS_STORED> next[PASSES];

    static WT_INLINE typename Op::Scales *table(u32 tile, u32 line) {
        return (typename Op::Scales *)(lds + Op::SCALES_START) +
               (tile % (2 * CHUNK) * LINES + line) * GROUPS;
    }

    // Calls visit(pass, line, tile) for this thread's share of a chunk, in the order of memory.
    template <class Visit>
    WT_INLINE void visit_chunk(u32 first_tile, Visit visit) const {
        const u32 thread = thread_index();
        WT_UNROLL
        for (int pass = 0; pass < PASSES; pass++) {
            const u32 i = pass * THREADS + thread;
            if (i < LINES * CHUNK)
                visit(pass, Op::SCALES_ALONG_K ? i / CHUNK : i % LINES,
                      first_tile + (Op::SCALES_ALONG_K ? i % CHUNK : i / LINES));
        }
    }

    // Tiles past the end of the run are never multiplied. They load the scales of its last.
    WT_INLINE void load_next(u32 first_tile) {
        if (first_tile >= (u32)run.tiles)
            return;
        visit_chunk(first_tile, [&](int pass, u32 line, u32 tile) {
            next[pass].load(work, line * Op::GROUP_LINES,
                            (u64)(smaller<u32>(tile, run.tiles - 1) - 1) * TILE_K);
        });
    }

    WT_INLINE ScaleFeed(const Work &work, Run run) : work(work), run(run) {
        visit_chunk(0, [&](int pass, u32 line, u32 tile) {
            first[pass].load(work, line * Op::GROUP_LINES,
                             tile == 0 ? run.lead_k : (tile - 1) * TILE_K);
        });
        load_next(CHUNK);
    }

    WT_INLINE void refill() {
        if ((tile + 1) % CHUNK != 0 || tile + 1 >= (u32)run.tiles)
            return;
        visit_chunk(tile + 1, [&](int pass, u32 line, u32 tile) {
            next[pass].template write<true>(work, table(tile, line));
        });
        load_next(tile + 1 + CHUNK);
    }

    WT_INLINE void land() {
        visit_chunk(0, [&](int pass, u32 line, u32 tile) {
            first[pass].template write<false>(work, table(tile, line));
        });
        refill();
    }

    WT_INLINE void advance() {
        tile++;
        refill();
    }

    WT_INLINE typename Op::FragmentScales read(int fragment, int slice) const {
        auto *first = table(tile, (u32)own.line / Op::GROUP_LINES) + (u32)own.k / Op::GROUP_K;
        typename Op::FragmentScales scales;
        WT_UNROLL
        for (int e = 0; e < Op::FRAGMENT_SCALES; e++) {
            const int line = scales_line<Op>(fragment, e) / Op::GROUP_LINES;
            scales.of[e] = bits_as<typename Op::Scales>(
                bytes_of(first + line * GROUPS + slice * SLICE_K / Op::GROUP_K));
        }
        return scales;
    }
};
