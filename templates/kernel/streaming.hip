#include "tile/stream.hip"

// For few rows, where nothing is read twice: fragments go from memory straight to registers. The
// waves all sum the same tile, each over its own part of every k tile, and add up at the end.

template <class GetA, class GetB>
WT_INLINE void multiply_slice(Sums &sums, GetA get_a, GetB get_b) {
    Multiplier multiplier;
    Fragment<FormatA> a[A::FRAGMENTS];
    WT_UNROLL
    for (int row = 0; row < A::FRAGMENTS; row++)
        a[row] = get_a(row);
    WT_UNROLL
    for (int column = 0; column < B::FRAGMENTS; column++) {
        const Fragment<FormatB> b = get_b(column);
        WT_UNROLL
        for (int i = 0; i < MULTIPLY_STEPS * A::FRAGMENTS; i += MULTIPLY_ROWS)
            multiplier.multiply(sums.of[i % A::FRAGMENTS][column], a[i % A::FRAGMENTS], b,
                                i / A::FRAGMENTS);
    }
    multiplier.finish();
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

WT_INLINE Sums sum_tile(const Work &work) {
    const i64 depth = work.span.depth;
    Sums sums = {};
    if ((A::SCALED || B::SCALED) && depth == 0) // there is no scale to load
        return sums;
    Stream<A> a = work;
    Stream<B> b = work;
    const bool by_window = Source<A>(work).fits_window() && Source<B>(work).fits_window();
    const bool cuts_a_load = depth & ((a.LOAD_K - 1) | (b.LOAD_K - 1));
    const i64 whole = !by_window ? 0 : cuts_a_load ? depth & -SLICE_K : depth;
    const auto load = [&](int slice, i64 k) {
        b.load(slice, k, whole);
        a.load(slice, k, whole);
        pin();
    };
    const auto multiply_loaded = [&](int slice) {
        multiply_slice(
            sums, [&](int i) { return a.fragment(slice, i); },
            [&](int i) { return b.fragment(slice, i); });
    };

    const int wave = wave_index(), first = wave * SLICES * SLICE_K;
    WT_UNROLL
    for (int slice = 0; slice < SLICES; slice++)
        load(slice, first);
    WT_ROLLED
    for (i64 k = first + TILE_K; k < whole; k += TILE_K) {
        WT_UNROLL
        for (int slice = 0; slice < SLICES; slice++) {
            multiply_loaded(slice);
            load(slice, k);
        }
    }
    WT_UNROLL
    for (int slice = 0; slice < SLICES; slice++)
        multiply_loaded(slice);

    // The slice that the end of k cuts a load of, or all if the operands do not fit a window.
    WT_ROLLED
    for (i64 k = whole + wave * SLICE_K; k < depth; k += WAVES * SLICE_K)
        multiply_slice(
            sums, [&](int i) { return a.fragment_by_element(k, i); },
            [&](int i) { return b.fragment_by_element(k, i); });
    WT_UNROLL
    for (int i = 0; i < A::FRAGMENTS * B::FRAGMENTS; i++)
        keep_whole(sums.of[i / B::FRAGMENTS][i % B::FRAGMENTS]);
    add_up_waves(sums);
    return sums;
}
