#include "tile/fragment.hip"

// For few rows, where nothing is read twice: fragments go from memory straight to registers. The
// waves all sum the same tile, each over its own part of every k tile, and add up at the end.

constexpr int WAVES = THREADS / WAVE_SIZE;
constexpr int SLICES = TILE_K / WAVES / SLICE_K; // that a wave has in flight

template <class Op>
struct Stream {
    const Source<Op> source;
    const Place own = Op::reader(0, lane_index());
    Fragment fragments[SLICES][Op::FRAGMENTS];

    // Loads the slice that starts at k, with zeros from `depth` on.
    WT_INLINE void load(int slice, i64 k, i64 depth) {
        const Window window = window_at(source.at(0, k), k < depth);
        const bool inside = own.k < (int)smaller<i64>(depth - k, SLICE_K);
        WT_UNROLL
        for (int i = 0; i < Op::FRAGMENTS; i++) {
            const u32 offset = source.offset({own.line + Op::fragment_line(i), own.k});
            fragments[slice][i] = bits_as<Fragment>(load_piece(window, inside ? offset : OUTSIDE));
        }
    }

    WT_INLINE void load_by_element(i64 k, i64 depth) {
        WT_UNROLL
        for (int i = 0; i < Op::FRAGMENTS; i++) {
            const int line = own.line + Op::fragment_line(i);
            Vector<Element, PIECE_ELEMENTS> elements = {};
            WT_ROLLED
            for (int e = 0; e < PIECE_ELEMENTS && line < source.lines && k + own.k + e < depth; e++)
                elements[e] = *source.at(line, k + own.k + e);
            fragments[0][i] = bits_as<Fragment>(elements);
        }
    }
};

WT_INLINE void multiply_slice(Sums &sums, const Stream<A> &a, const Stream<B> &b, int slice) {
    WT_UNROLL
    for (int i = 0; i < K_PACK * A::FRAGMENTS * B::FRAGMENTS; i++) {
        const int column = i % B::FRAGMENTS, row = i / B::FRAGMENTS % A::FRAGMENTS;
        multiply(sums.of[row][column], a.fragments[slice][row], b.fragments[slice][column],
                 i / (A::FRAGMENTS * B::FRAGMENTS));
    }
}

// Leaves the total in the first wave, whose rows are the only ones inside the tile.
WT_INLINE void add_up_waves(Sums &sums) {
    constexpr int count = A::FRAGMENTS * B::FRAGMENTS;
    const int wave = wave_index();
    Accumulator *own = (Accumulator *)lds + lane_index();
    if (wave > 0) {
        WT_UNROLL
        for (int i = 0; i < count; i++)
            own[((wave - 1) * count + i) * WAVE_SIZE] = sums.of[i / B::FRAGMENTS][i % B::FRAGMENTS];
    }
    barrier();
    if (wave == 0) {
        WT_UNROLL
        for (int i = 0; i < (WAVES - 1) * count; i++)
            sums.of[i % count / B::FRAGMENTS][i % B::FRAGMENTS] += own[i * WAVE_SIZE];
    }
    barrier();
}

WT_INLINE Sums sum_tile(const Arguments &args, const Tile &tile, Span span) {
    Stream<A> a = {{A::matrix(args, tile.batch), tile.row, tile.rows, span.k}};
    Stream<B> b = {{B::matrix(args, tile.batch), tile.column, tile.columns, span.k}};
    const bool by_window = a.source.fits_window() && b.source.fits_window();
    const i64 whole = by_window ? span.depth & -PIECE_ELEMENTS : 0;
    const int wave = wave_index(), first = wave * SLICES * SLICE_K;
    Sums sums = {};

    WT_UNROLL
    for (int slice = 0; slice < SLICES; slice++) {
        b.load(slice, first + slice * SLICE_K, whole);
        a.load(slice, first + slice * SLICE_K, whole);
        pin();
    }
    WT_ROLLED
    for (i64 k = first; k < whole; k += TILE_K) {
        WT_UNROLL
        for (int slice = 0; slice < SLICES; slice++) {
            multiply_slice(sums, a, b, slice);
            b.load(slice, k + TILE_K + slice * SLICE_K, whole);
            a.load(slice, k + TILE_K + slice * SLICE_K, whole);
            pin();
        }
    }
    WT_ROLLED
    for (i64 k = whole + wave * SLICE_K; k < span.depth; k += WAVES * SLICE_K) {
        a.load_by_element(k, span.depth);
        b.load_by_element(k, span.depth);
        multiply_slice(sums, a, b, 0);
    }
    add_up_waves(sums);
    return sums;
}
