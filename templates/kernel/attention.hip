#include "attention/finish.hip"
#include "tile/read_fragment.hip"

// Each step has two phases. In one a wave makes a tile's scores, and adds the values of the tile
// before; a buffer holds just those two. In the other it refills LDS and turns scores into weights.
// The softmax hides behind the MFMAs of the SIMD's other wave, which is of another workgroup, or in
// ping-pong of the same one, a phase apart. Direct loads fill one buffer while the other is read.
constexpr bool PING_PONG = BUFFERS == 2 && !DIRECT;

struct Multiplier {
    static constexpr int KEY_READS = K::FRAGMENTS * QUERY_SLICES, PASSES = K::PASSES + V::PASSES;
    // Direct loads are spread over the reads of k, which leave the most turns free.
    static constexpr int SPACING = KEY_READS > PASSES ? KEY_READS / PASSES : 1;
    Stager<K> &k;
    Stager<V> &v;
    const Place own_key = K::reader(0, lane_index()), own_value = V::reader(0, lane_index());

    WT_INLINE Fragment<Format> read(int buffer, int i) const {
        const auto here = [&](Place) { return buffer; };
        const int column = i / K::FRAGMENTS * SLICE_K, j = i - KEY_READS;
        const int line = column / K::DEPTH * TILE_KEYS + K::fragment_line(i % K::FRAGMENTS);
        if (i < KEY_READS)
            return widen(read_fragment<K>(own_key, {line, column % K::DEPTH}, here));
        return widen(read_fragment<V>(
            own_value, {V::fragment_line(j % V::FRAGMENTS), j / V::FRAGMENTS * SLICE_K}, here));
    }

    static WT_INLINE void multiply(Row &row, int i, int pack, Format::Operand operand) {
        const int j = i - KEY_READS;
        if (i < KEY_READS) {
            Accumulator &sum = row.scores[i % K::FRAGMENTS];
            const bool starts = i < K::FRAGMENTS && pack == 0;
            sum = mfma(operand, row.q[i / K::FRAGMENTS].packs[pack], starts ? Accumulator(0) : sum);
        } else {
            Accumulator &sum = row.values[j % V::FRAGMENTS];
            sum = mfma(operand, row.weights[j / V::FRAGMENTS].packs[pack], sum);
        }
    }

    WT_INLINE void load_directly(int pass, int buffer) const {
        if (pass < K::PASSES)
            k.load_directly(pass, next_buffer(buffer));
        else if (pass < PASSES)
            v.load_directly(pass - K::PASSES, next_buffer(buffer));
    }

    // Frees the buffer with a barrier, less the last MFMAs. Those cover the other wave's first
    // reads, and must not then wait behind all its MFMAs.
    template <bool WITH_VALUES>
    WT_INLINE void run(Row (&rows)[ROW_FRAGMENTS], int buffer) const {
        constexpr int reads = KEY_READS + (WITH_VALUES ? V::FRAGMENTS * KEY_SLICES : 0);
        Fragment<Format> fragments[reads];
        favour_wave<1>();
        WT_UNROLL
        for (int i = 0; i < reads + READ_AHEAD; i++) {
            if (i < reads)
                fragments[i] = read(buffer, i);
            if (!DIRECT && i == reads + READ_AHEAD / 2)
                favour_wave<2>(), barrier();
            WT_UNROLL
            for (int step = 0; step < K_PACK * ROW_FRAGMENTS; step++)
                if (i >= READ_AHEAD)
                    multiply(rows[step % ROW_FRAGMENTS], i - READ_AHEAD, step / ROW_FRAGMENTS,
                             fragments[i - READ_AHEAD].packs[step / ROW_FRAGMENTS]);
            if (i >= READ_AHEAD && (i - READ_AHEAD) % SPACING == 0)
                load_directly((i - READ_AHEAD) / SPACING, buffer);
            pin();
        }
        WT_UNROLL
        for (int pass = reads; pass < PASSES; pass++)
            load_directly(pass, buffer);
        favour_wave<0>();
    }
};

WT_INLINE void sum_keys(const Arguments &args, const Work &work, Keys keys,
                        Row (&rows)[ROW_FRAGMENTS]) {
    Stager<K> k(args, work, keys);
    Stager<V> v(args, work, keys);
    const Multiplier multiplier = {k, v};
    k.prefetch();
    WT_UNROLL
    for (int pass = 0; pass < K::PASSES; pass++)
        k.load_directly(pass, 0);
    WT_UNROLL
    for (int i = 0; i < ROW_FRAGMENTS; i++)
        rows[i].start(args, work, i, keys);
    v.prefetch();
    k.refill(0);
    barrier<DIRECT ? 0 : ANY_LOADS>();

    // Those that follow fill a buffer a step sooner, since the others read it a phase sooner.
    const bool follows = PING_PONG && wave_index() >= THREADS / WAVE_SIZE / 2;
    if (follows) {
        k.refill(BUFFER_BYTES), v.refill(BUFFER_BYTES);
        barrier();
    }
    const Keys unmasked = unmasked_keys(work, keys);
    multiplier.run<false>(rows, 0);
    WT_ROLLED
    for (int key = keys.first, buffer = 0; key < keys.end; key += TILE_KEYS) {
        const int filled = follows ? buffer : next_buffer(buffer);
        k.refill(filled), v.refill(filled);
        weigh_rows(args, work, rows, key, unmasked);
        barrier<DIRECT ? 0 : ANY_LOADS>();
        buffer = next_buffer(buffer);
        multiplier.run<true>(rows, buffer);
    }
    WT_UNROLL
    for (int i = 0; i < ROW_FRAGMENTS; i++)
        rows[i].keep_values_whole();
    if (PING_PONG && !follows)
        barrier();
}

WT_INLINE void attend(const Arguments &args) {
    const Work work = find_work(args);
    if (work.parts == 0)
        return;
    const Keys keys = keys_of(work);
    Row rows[ROW_FRAGMENTS];
    WT_UNROLL
    for (int i = 0; i < ROW_FRAGMENTS; i++)
        rows[i].clear();
    if (keys.first < keys.end)
        sum_keys(args, work, keys, rows);
    finish_rows(args, work, rows);
}
