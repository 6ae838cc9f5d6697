#include "tile/lead.hip"
#include "tile/read.hip"

// Each SIMD has two waves, one barrier apart: while one multiplies, the other moves data. Both
// operands are cut in two along their lines, so a k tile is four products. Before each, a wave
// reads one half from LDS, and refills the half that it read the time before.

constexpr int SLICES = TILE_K / SLICE_K;

template <class Op, int WHICH>
struct Half {
    static constexpr int FIRST = WHICH * Op::HALF_FRAGMENTS;
    static constexpr int FRAGMENTS = WHICH ? Op::FRAGMENTS - FIRST : Op::HALF_FRAGMENTS;
    static constexpr int FIRST_PASS = WHICH * Op::HALF_PASSES;
    static constexpr int PASSES = WHICH ? Op::PASSES - FIRST_PASS : Op::HALF_PASSES;
    StagedFragment<typename Op::Format> staged[SLICES][FRAGMENTS];
    Fragment<typename Op::Format> fragments[SLICES][FRAGMENTS];

    WT_INLINE void read(const Reader<Op> &reader, int buffer) {
        WT_UNROLL
        for (int i = 0; i < SLICES * FRAGMENTS; i++) {
            // Most reads go ahead of the refill. The last ones fill the gaps in its address set-up.
            if (i > 0 && i == SLICES * FRAGMENTS - 2)
                pin();
            staged[i / FRAGMENTS][i % FRAGMENTS] =
                reader.read(buffer, FIRST + i % FRAGMENTS, i / FRAGMENTS);
        }
    }

    WT_INLINE void widen_all() {
        WT_UNROLL
        for (int i = 0; i < SLICES * FRAGMENTS; i++)
            fragments[i / FRAGMENTS][i % FRAGMENTS] = widen(staged[i / FRAGMENTS][i % FRAGMENTS]);
    }

    WT_INLINE void refill(Stager<Op> &stager, int buffer) const {
        WT_UNROLL
        for (int pass = FIRST_PASS; pass < FIRST_PASS + PASSES; pass++)
            stager.refill(pass, buffer);
        if (WHICH)
            stager.advance();
    }
};

// Takes over the matrix unit for one product. The half that the other waves read next must be in
// LDS by then: every load has landed but those issued since, which are all except two halves'.
template <class ReadNext, class JustRead, class HalfA, class HalfB>
WT_INLINE void take_turn(Sums &sums, JustRead &just_read, const HalfA &a, const HalfB &b) {
    just_read.widen_all();
    staging_barrier<BUFFERS * TILE_LOADS - JustRead::PASSES - ReadNext::PASSES>();
    favour_wave<true>();
    Multiplier multiplier;
    WT_UNROLL
    for (int step = 0; step < SLICES * MULTIPLY_STEPS; step++) {
        WT_UNROLL
        for (int i = 0; i < HalfA::FRAGMENTS * HalfB::FRAGMENTS; i++) {
            const int row = i / HalfB::FRAGMENTS, column = i % HalfB::FRAGMENTS;
            multiplier.multiply(sums.of[HalfA::FIRST + row][HalfB::FIRST + column],
                                a.fragments[step / MULTIPLY_STEPS][row],
                                b.fragments[step / MULTIPLY_STEPS][column], step % MULTIPLY_STEPS);
        }
    }
    favour_wave<false>();
    barrier<NO_WAIT>();
    multiplier.finish();
}

WT_INLINE void pipeline(Sums &sums, Stager<A> a, Stager<B> b) {
    const Reader<A> a_reader = {a};
    const Reader<B> b_reader = {b};
    using A0 = Half<A, 0>;
    using A1 = Half<A, 1>;
    using B0 = Half<B, 0>;
    using B1 = Half<B, 1>;
    A0 a0;
    A1 a1;
    B0 b0;
    B1 b1;

    a.fetch_lead();
    b.fetch_lead();
    WT_UNROLL
    for (int tile = 1; tile < TILES_AHEAD; tile++) {
        const int buffer = tile % BUFFERS * BUFFER_BYTES;
        b0.refill(b, buffer);
        a0.refill(a, buffer);
        b1.refill(b, buffer);
        a1.refill(a, buffer);
    }
    land_lead(a, b);
    b0.read(b_reader, 0);
    b0.widen_all();
    barrier();

    const bool follows = wave_index() >= THREADS / WAVE_SIZE / 2;
    if (follows)
        barrier();
    WT_ROLLED
    for (int buffer = 0; b.tiles_to_load() != -TILES_AHEAD;) {
        a0.read(a_reader, buffer);
        b0.refill(b, buffer);
        take_turn<B1>(sums, a0, a0, b0);

        b1.read(b_reader, buffer);
        a0.refill(a, buffer);
        take_turn<A1>(sums, b1, a0, b1);

        a1.read(a_reader, buffer);
        b1.refill(b, buffer);
        take_turn<B0>(sums, a1, a1, b0);

        a.advance_scales(), b.advance_scales();
        b0.read(b_reader, next_buffer(buffer));
        a1.refill(a, buffer);
        take_turn<A0>(sums, b0, a1, b1);
        buffer = next_buffer(buffer);
    }
    if (!follows)
        barrier();
    staging_barrier<0>();
}

#include "kernel/runs.hip"
