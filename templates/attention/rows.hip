#include "attention/total.hip"
#include "attention/work.hip"
#include "epilogue/combine.hip"
#include "target/global.hip"
#include "target/round_pair.hip"
#include "tile/fragment.hip"

constexpr int SUMS = sizeof(Accumulator) / sizeof(f32), LANE_SCORES = K::FRAGMENTS * SUMS;
constexpr int QUERY_SLICES = (K::COLUMNS + SLICE_K - 1) / SLICE_K, KEY_SLICES = TILE_KEYS / SLICE_K;

// A lane has one row of each fragment, and shares it with the lanes MFMA_LINES apart.
WT_INLINE int lane_row(int fragment) {
    return (wave_index() * ROW_FRAGMENTS + fragment) * MFMA_LINES + lane_index() % MFMA_LINES;
}

// The keys that all rows of the wave see.
WT_INLINE Keys unmasked_keys(const Work &work, Keys part) {
    constexpr int wave_rows = ROW_FRAGMENTS * MFMA_LINES;
    const int first = wave_index() * wave_rows,
              last = rows_of(work, work.sequence.queries.used) - 1;
    return {uniform(keys_of(work, smaller(first + wave_rows - 1, last)).first),
            uniform(smaller(keys_of(work, smaller(first, last)).end, part.end))};
}

// A lane's share of one row, as the tiles of keys go by. It has no constructor, because LLVM
// unrolls the loop over an array's too late to keep them in registers.
struct Row {
    int own_k;
    Query query;
    Keys keys; // that it sees
    f32 log2_rate;
    Total total;
    f32 offset, sum_limit; // of the quick way to weigh a tile
    Fragment<Format> q[QUERY_SLICES], weights[KEY_SLICES];
    Accumulator scores[K::FRAGMENTS], values[V::FRAGMENTS];

    WT_INLINE void clear() {
        own_k = lane_index() / MFMA_LINES * FRAGMENT_K;
        total = Total::none();
        offset = 0, sum_limit = -1;
        WT_UNROLL
        for (int i = 0; i < V::FRAGMENTS; i++)
            values[i] = 0;
    }

    // A row beyond those in use repeats the last.
    WT_INLINE void start(const Arguments &args, const Work &work, int fragment, Keys part) {
        const int row = smaller(lane_row(fragment), rows_of(work, work.sequence.queries.used) - 1);
        query = query_of(work, row);
        keys = {keys_of(work, row).first, smaller(keys_of(work, row).end, part.end)};
        log2_rate = score_rate(args, query) * LOG2_E;
        const u32 signs = !ADJUSTED && score_scale(args, query) < 0 ? 0x80008000 : 0;
        WT_UNROLL
        for (int slice = 0; slice < QUERY_SLICES; slice++) {
            const int column = slice * SLICE_K + own_k,
                      inside = smaller(column, K::COLUMNS - FRAGMENT_K);
            Vector<Element, FRAGMENT_K> elements;
            WT_UNROLL
            for (int e = 0; e < FRAGMENT_K; e++)
                elements[e] = query_start(args, query)[(inside + e) * query_stride(args)];
            const Words<sizeof elements> words = bits_as<Words<sizeof elements>>(elements) ^ signs;
            q[slice] = widen<Format>({column == inside ? words : Words<sizeof elements>(0)});
        }
    }

    WT_INLINE f32 score(int i) const { return scores[i / SUMS][i % SUMS]; }
    WT_INLINE void set_score(int i, f32 value) { scores[i / SUMS][i % SUMS] = value; }
    WT_INLINE int key_of(int i) const { return i / FRAGMENT_K * SLICE_K + i % FRAGMENT_K + own_k; }

    // The biases of a whole tile are neighbours, and so load as vectors.
    WT_INLINE void adjust(const Arguments &args, const Sequence &sequence, int first_key) {
        const i64 first = (i64)sequence.keys.first + first_key;
        const int left = sequence.keys.used - first_key;
        f32 biases[LANE_SCORES];
        if (left >= TILE_KEYS) {
            WT_UNROLL
            for (int i = 0; i < LANE_SCORES; i++)
                biases[i] = bias(args, query, first + own_k + (key_of(i) - own_k));
        } else {
            WT_UNROLL
            for (int i = 0; i < LANE_SCORES; i++)
                biases[i] = bias(args, query, first + smaller(key_of(i), left - 1));
        }
        const f32 scale = score_scale(args, query);
        WT_UNROLL
        for (int i = 0; i < LANE_SCORES; i++) {
            const f32 plain = capped(score(i) * scale);
            set_score(i, !BIASED                       ? plain
                         : biases[i] == MINUS_INFINITY ? biases[i]
                                                       : plain + biases[i]);
        }
    }

    WT_INLINE void mask(int first_key) {
        const int first = keys.first - first_key - own_k, end = keys.end - first_key - own_k;
        WT_UNROLL
        for (int i = 0; i < LANE_SCORES; i++) {
            const int key = key_of(i) - own_k;
            set_score(i, (!WINDOW || key >= first) && key < end ? score(i) : MINUS_INFINITY);
        }
    }

    // Sets each power to 2^exponent(score), and returns their sum. The slow exponentials come in
    // one run, so that each starts just after an MFMA of the SIMD's other wave, and not just
    // before.
    template <class Exponent>
    WT_INLINE f32 exponentiate(f32 (&powers)[LANE_SCORES], Exponent exponent) const {
        WT_UNROLL
        for (int i = 0; i < LANE_SCORES; i++)
            powers[i] = settled(exponent(score(i)));
        pin();
        WT_UNROLL
        for (int i = 0; i < LANE_SCORES; i++)
            powers[i] = fast_exp2(powers[i]);
        pin();
        f32 sum = powers[0];
        WT_UNROLL
        for (int i = 1; i < LANE_SCORES; i++)
            sum += powers[i];
        return sum;
    }

    WT_INLINE void round_weights(const f32 (&powers)[LANE_SCORES]) {
        WT_UNROLL
        for (int slice = 0; slice < KEY_SLICES; slice++) {
            const f32 *own = powers + slice * FRAGMENT_K;
            StagedFragment<Format> pairs;
            WT_UNROLL
            for (int e = 0; e < FRAGMENT_K; e += 2)
                pairs.words[e / 2] = settled(round_pair<Element>(own[e], own[e + 1]));
            weights[slice] = widen(pairs);
        }
    }

    WT_INLINE void keep_values_whole() {
        WT_UNROLL
        for (int i = 0; i < V::FRAGMENTS; i++)
            keep_whole(values[i]);
    }

    // The top is left where it is for as long as the weights stay small, so most tiles look for no
    // maximum and rescale nothing. That form rounds too coarsely where the top is huge.
    WT_INLINE void weigh() {
        constexpr f32 heaviest = 1024, huge = 65536;
        f32 powers[LANE_SCORES];
        f32 sum = exponentiate(powers, [&](f32 x) { return __builtin_fmaf(x, log2_rate, offset); });
        if (in_any_lane(!(sum <= sum_limit))) {
            f32 top = LOWEST;
            WT_UNROLL
            for (int i = 0; i < LANE_SCORES; i++)
                top = __builtin_fmaxf(top, score(i));
            top = combine_lanes<Maximising<f32>, MFMA_LINES, WAVE_SIZE, true>(top);
            const f32 factor = total.raise_top(top, log2_rate);
            offset = -total.top * log2_rate;
            sum_limit = total.top == LOWEST || __builtin_fabsf(offset) > huge ? -1 : heaviest;
            WT_UNROLL
            for (int i = 0; i < V::FRAGMENTS; i++)
                values[i] *= factor;
            sum = exponentiate(powers, [&](f32 x) { return (x - total.top) * log2_rate; });
        }
        round_weights(powers);
        total.sum += sum;
    }

    // Calls visit(column, vector) for the lane's weighted values.
    template <class Visit>
    WT_INLINE void visit_values(Visit visit) const {
        constexpr int across = WAVE_SIZE / MFMA_LINES * VECTOR;
        const int first = lane_index() / MFMA_LINES * VECTOR;
        WT_UNROLL
        for (int i = 0; i < V::FRAGMENTS * SUMS; i += VECTOR) {
            Vector<f32, VECTOR> vector;
            WT_UNROLL
            for (int e = 0; e < VECTOR; e++)
                vector[e] = values[(i + e) / SUMS][(i + e) % SUMS];
            if (first + i / VECTOR * across < V::COLUMNS)
                visit(first + i / VECTOR * across, vector);
        }
    }
};

// Turns the scores of the tile that starts at `key` into weights.
WT_INLINE void weigh_rows(const Arguments &args, const Work &work, Row (&rows)[ROW_FRAGMENTS],
                          int key, Keys unmasked) {
    WT_UNROLL
    for (int i = 0; i < ROW_FRAGMENTS; i++)
        if constexpr (ADJUSTED)
            rows[i].adjust(args, work.sequence, key);
    if ((WINDOW && key < unmasked.first) || key > unmasked.end - TILE_KEYS) {
        WT_UNROLL
        for (int i = 0; i < ROW_FRAGMENTS; i++)
            rows[i].mask(key);
    }
    WT_UNROLL
    for (int i = 0; i < ROW_FRAGMENTS; i++)
        rows[i].weigh();
}
