#include "tile/lead.hip"
#include "tile/read.hip"

// Each wave reads the next slice of k and refills LDS between the MFMAs of the present slice.

constexpr int SLICES = TILE_K / SLICE_K;
constexpr int MFMAS = A::FRAGMENTS * B::FRAGMENTS * MULTIPLY_STEPS; // of a slice
constexpr int READS = A::FRAGMENTS + B::FRAGMENTS;                  // of a slice
constexpr int PASSES = A::PASSES + B::PASSES;

struct StagedSlice {
    StagedFragment<FormatA> a[A::FRAGMENTS];
    StagedFragment<FormatB> b[B::FRAGMENTS];
};

struct Slice {
    Fragment<FormatA> a[A::FRAGMENTS];
    Fragment<FormatB> b[B::FRAGMENTS];
    Multiplier multiplier;

    WT_INLINE Slice(const StagedSlice &staged) {
        WT_UNROLL
        for (int i = 0; i < B::FRAGMENTS; i++)
            b[i] = widen(staged.b[i]);
        WT_UNROLL
        for (int i = 0; i < A::FRAGMENTS; i++)
            a[i] = widen(staged.a[i]);
    }
};

// Issues a slice's MFMAs from FIRST up to END, with JOBS other jobs spread evenly before them.
template <int FIRST, int END, int JOBS, class Job>
WT_INLINE void multiply_between(Sums &sums, Slice &slice, Job job) {
    constexpr int count = END - FIRST, per_job = JOBS > 0 ? (count + JOBS - 1) / JOBS : count;
    WT_UNROLL
    for (int j = 0; j < (JOBS > 0 ? JOBS : 1); j++) {
        if (j < JOBS)
            job(j);
        const int from = FIRST + j * count / (JOBS > 0 ? JOBS : 1);
        const int to = FIRST + (j + 1) * count / (JOBS > 0 ? JOBS : 1);
        WT_UNROLL
        for (int i = from; i < from + per_job; i++) {
            const int column = i % B::FRAGMENTS, row = i / B::FRAGMENTS % A::FRAGMENTS;
            if (i < to && row % MULTIPLY_ROWS == 0)
                slice.multiplier.multiply(sums.of[row][column], slice.a[row], slice.b[column],
                                          i / (A::FRAGMENTS * B::FRAGMENTS));
        }
        pin();
    }
    if (END == MFMAS)
        slice.multiplier.finish();
}

WT_INLINE void pipeline(Sums &sums, Stager<A> a, Stager<B> b) {
    const Reader<A> a_reader = {a};
    const Reader<B> b_reader = {b};
    StagedSlice next;
    const auto read = [&](int buffer, int slice, int i) {
        if (i < B::FRAGMENTS)
            next.b[i] = b_reader.read(buffer, i, slice);
        else
            next.a[i - B::FRAGMENTS] = a_reader.read(buffer, i - B::FRAGMENTS, slice);
    };
    const auto refill = [&](int buffer, int pass) {
        if (pass < A::PASSES)
            a.refill(pass, buffer);
        else
            b.refill(pass - A::PASSES, buffer);
        if (pass == PASSES - 1)
            a.advance(), b.advance();
    };

    a.fetch_lead();
    b.fetch_lead();
    WT_UNROLL
    for (int i = PASSES; i < TILES_AHEAD * PASSES; i++)
        refill(i / PASSES % BUFFERS * BUFFER_BYTES, i % PASSES);
    land_lead(a, b);
    WT_UNROLL
    for (int i = 0; i < READS; i++)
        read(0, 0, i);

    WT_ROLLED
    for (int buffer = 0; b.tiles_to_load() != -TILES_AHEAD;) {
        WT_UNROLL
        for (int slice = 1; slice < SLICES; slice++) {
            Slice now = next;
            constexpr int reading = MFMAS * 3 / 4; // the rest hide the last read's latency
            multiply_between<0, reading, READS>(sums, now, [&](int i) { read(buffer, slice, i); });
            multiply_between<reading, MFMAS, 0>(sums, now, [](int) {});
        }
        // The last slice is in registers, so this buffer is free. In a ring, the next one is full.
        Slice now = next;
        const int following = next_buffer(buffer);
        staging_barrier<(BUFFERS - 2) * TILE_LOADS>();
        a.advance_scales(), b.advance_scales();
        if constexpr (DIRECT) {
            multiply_between<0, MFMAS, (PASSES > READS ? PASSES : READS)>(sums, now, [&](int i) {
                if (i < PASSES)
                    refill(buffer, i);
                if (i < READS)
                    read(following, 0, i);
            });
        } else {
            constexpr int writing = MFMAS * 5 / 8;
            multiply_between<0, writing, PASSES>(sums, now, [&](int i) { refill(buffer, i); });
            barrier();
            multiply_between<writing, MFMAS, READS>(sums, now,
                                                    [&](int i) { read(following, 0, i); });
        }
        buffer = following;
    }
    staging_barrier<0>();
}

#include "kernel/runs.hip"
