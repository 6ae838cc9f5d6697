#include "attention/finish.hip"
#include "attention/gather.hip"
#include "sm_90/turns.hip"
#include "tile/ring.hip"

// In each step a warpgroup makes a tile's scores and adds the values of the tile before; a buffer
// of the ring holds just those two. It then turns the scores into weights, while the other
// multiplies.

WT_INLINE Keys agreed(Keys keys) {
    return {agreed(keys.first), agreed(keys.end)};
}

WT_INLINE void produce(const Arguments &args, const Work &work, Keys keys) {
    Gatherer<K> k(args, work, keys);
    Gatherer<V> v(args, work, keys);
    WT_ROLLED
    for (Ring ring; v.keys.first < keys.end; ring.advance()) {
        const bool has_values = k.keys.first > keys.first;
        ring.wait_until_empty();
        if (k.keys.first < keys.end)
            k.fill(ring.buffer());
        if (has_values)
            v.fill(ring.buffer());
        arrive_after_copies(ring.full());
        ring.full().arrive(); // for what went through registers
    }
    finish_copies();
}

// The queries wait in LDS, which leaves the registers to the sums. They are padded with zeros.
WT_INLINE void park_queries(const Row (&rows)[ROW_FRAGMENTS]) {
    WT_UNROLL
    for (int i = 0; i < ROW_FRAGMENTS * K::PADDED / SLICE_K; i++) {
        const Row &row = rows[i % ROW_FRAGMENTS];
        const int slice = i / ROW_FRAGMENTS, column = slice * SLICE_K;
        const u32 offset = lane_row(i % ROW_FRAGMENTS) * Q::ROW_BYTES +
                           (column % Q::DEPTH + row.own_k) * sizeof(Element);
        char *panel = lds + Q::LDS_START + column / Q::DEPTH * Q::LINES * Q::ROW_BYTES;
        *(u32 *)(panel + swizzled<Q>(offset)) = slice < QUERY_SLICES ? row.q[slice].packs[0] : 0;
    }
    order_with_engines();
    barrier();
}

template <bool WITH_KEYS, bool WITH_VALUES>
WT_INLINE void multiply(Row &upper, Row &lower, Ring &ring, const Turns &turns) {
    ring.wait_until_full();
    order_with_engines();
    turns.wait();
    hold(upper.values), hold(lower.values);
    open_batch();
    WT_UNROLL
    for (int k = 0; k < K::COLUMNS && WITH_KEYS; k += 2 * SLICE_K)
        make_scores(upper.scores, lower.scores, descriptor<Q>(lds, turns.own * WARPGROUP_ROWS, k),
                    descriptor<K>(ring.buffer(), 0, k), k > 0);
    WT_UNROLL
    for (int i = 0; i < KEY_SLICES && WITH_VALUES; i += 2)
        add_values(upper.values, lower.values,
                   {upper.weights[i].packs[0], lower.weights[i].packs[0],
                    upper.weights[i + 1].packs[0], lower.weights[i + 1].packs[0]},
                   descriptor<V>(ring.buffer(), 0, i * SLICE_K), true);
    close_batch();
    WITH_KEYS ? turns.pass() : turns.pass_last();
    wait_for_batches<0>();
    hold(upper.values), hold(lower.values);
    if constexpr (WITH_KEYS)
        hold(upper.scores), hold(lower.scores);
    ring.release();
    ring.advance();
}

WT_INLINE void sum_keys(const Arguments &args, const Work &work, Keys keys,
                        Row (&rows)[ROW_FRAGMENTS]) {
    WT_UNROLL
    for (int i = 0; i < ROW_FRAGMENTS; i++)
        rows[i].start(args, work, i, keys);
    park_queries(rows);
    const Keys unmasked = agreed(unmasked_keys(work, keys));
    const Turns turns;
    Ring ring;
    multiply<true, false>(rows[0], rows[1], ring, turns);
    WT_ROLLED
    for (int key = keys.first;; key += TILE_KEYS) {
        weigh_rows(args, work, rows, key, unmasked);
        if (key + TILE_KEYS >= keys.end)
            break;
        multiply<true, true>(rows[0], rows[1], ring, turns);
    }
    multiply<false, true>(rows[0], rows[1], ring, turns);
}

WT_INLINE void consume(const Arguments &args, const Work &work, Keys keys) {
    Row rows[ROW_FRAGMENTS];
    WT_UNROLL
    for (int i = 0; i < ROW_FRAGMENTS; i++)
        rows[i].clear();
    if (keys.first < keys.end)
        sum_keys(args, work, keys, rows);
    WT_UNROLL
    for (int i = 0; i < ROW_FRAGMENTS; i++)
        gather_columns(rows[i].values);
    finish_rows(args, work, rows);
}

WT_INLINE void attend(const Arguments &args) {
    const Work work = find_work(args);
    if (agreed(work.parts) == 0)
        return;
    const Keys keys = agreed(keys_of(work));
    start_ring(2 * WARPGROUP_THREADS);
    if (warpgroup_index() == WARPGROUPS) {
        give_registers();
        produce(args, work, keys);
    } else {
        take_registers();
        consume(args, work, keys);
    }
}
