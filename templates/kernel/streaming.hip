#include "tile/fragment.hip"

// For few rows, where nothing is read twice: fragments go from memory straight to registers. The
// waves all sum the same tile, each over its own part of every k tile, and add up at the end.

constexpr int WAVES = THREADS / WAVE_SIZE;
constexpr int SLICES = TILE_K / WAVES / SLICE_K; // that a wave has in flight

template <class Op>
struct Stream {
    const Source<Op> source;
    const Place own;
    Fragment fragments[SLICES][Op::FRAGMENTS];

    // Loads one of the slices that start at k. Only `left` elements from there on exist.
    WT_INLINE void load(int slice, i64 k, int left) {
        const Window window = window_at(source.at(0, k), true);
        const bool inside = slice * SLICE_K < left - own.k;
        WT_UNROLL
        for (int i = 0; i < Op::FRAGMENTS; i++) {
            const u32 offset = source.offset({own.line + Op::fragment_line(i), own.k});
            fragments[slice][i] = bits_as<Fragment>(
                load_piece(window, inside ? offset : OUTSIDE, slice * SLICE_K * ELEMENT_BYTES));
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
    const int wave = wave_index(), lane = lane_index();
    Stream<A> a = {{A::matrix(args, tile.batch), tile.row, tile.rows, span.k}, A::reader(0, lane)};
    Stream<B> b = {{B::matrix(args, tile.batch), tile.column, tile.columns, span.k},
                   B::reader(0, lane)};
    const bool by_window = a.source.fits_window() && b.source.fits_window();
    const i64 whole = by_window ? span.depth & -PIECE_ELEMENTS : 0;
    const auto load = [&](int slice, i64 k) {
        const int left = smaller<i64>(whole - k, TILE_K);
        b.load(slice, k, left);
        a.load(slice, k, left);
        pin();
    };
    Sums sums = {};

    const int first = wave * SLICES * SLICE_K;
    WT_UNROLL
    for (int slice = 0; slice < SLICES; slice++)
        load(slice, first);
    WT_ROLLED
    for (i64 k = first + TILE_K; k < whole; k += TILE_K) {
        WT_UNROLL
        for (int slice = 0; slice < SLICES; slice++) {
            multiply_slice(sums, a, b, slice);
            load(slice, k);
        }
    }
    WT_UNROLL
    for (int slice = 0; slice < SLICES; slice++)
        multiply_slice(sums, a, b, slice);

    // What the last piece of k leaves over, or all of it if the operands do not fit a window.
    WT_ROLLED
    for (i64 k = whole + wave * SLICE_K; k < span.depth; k += WAVES * SLICE_K) {
        a.load_by_element(k, span.depth);
        b.load_by_element(k, span.depth);
        multiply_slice(sums, a, b, 0);
    }
    add_up_waves(sums);
    return sums;
}
