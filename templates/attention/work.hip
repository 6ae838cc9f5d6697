#include "attention/sequence.hip"

// A workgroup has one tile of a sequence's rows, for one head of k and v, and a part of its keys.
struct Work {
    Sequence sequence;
    int kv_head, first_row;
    int part, parts; // there are none for a workgroup that the lengths leave without work
    u32 first_slot;  // of the tile's partial results
};

struct Keys {
    int first, end;
};

WT_INLINE Sequence uniform(const Sequence &of) {
    const auto all = [](Extent its) {
        return Extent{uniform(its.first), uniform(its.used), uniform(its.stored)};
    };
    return {of.batch, all(of.queries), all(of.keys)};
}

WT_INLINE u32 row_tiles(const Sequence &sequence) {
    return ((u32)sequence.queries.stored * GROUP + TILE_ROWS - 1) / TILE_ROWS;
}

// How many of the tile's rows are in use, or are stored.
WT_INLINE int rows_of(const Work &work, int queries) {
    return smaller(queries * GROUP - work.first_row, TILE_ROWS);
}

WT_INLINE Query query_of(const Work &work, int row) {
    const u32 in_sequence = work.first_row + row;
    return {work.sequence.batch, (i64)work.kv_head * GROUP + in_sequence % GROUP,
            work.sequence.queries.first + in_sequence / GROUP};
}

// The keys that a row sees.
WT_INLINE Keys keys_of(const Work &work, int row) {
    const int query = (u32)(work.first_row + row) / GROUP, keys = work.sequence.keys.used;
    const int shift = BOTTOM_RIGHT ? keys - work.sequence.queries.used : 0;
    const int beyond = query + shift + 1, end = CAUSAL ? within(beyond, 0, keys) : keys;
    return {WINDOW && beyond > WINDOW ? smaller(beyond - WINDOW, end) : 0, end};
}

// The workgroup's part of those that any row sees. So a tile that is wholly masked is never loaded.
WT_INLINE Keys keys_of(const Work &work) {
    const int rows = rows_of(work, work.sequence.queries.used);
    if (rows <= 0)
        return {0, 0};
    const Keys all = {keys_of(work, 0).first, keys_of(work, rows - 1).end};
    const u32 tiles = (u32)(all.end - all.first + TILE_KEYS - 1) / TILE_KEYS;
    const i64 share = (tiles + work.parts - 1) / work.parts * TILE_KEYS;
    const int first = smaller<i64>(all.first + work.part * share, all.end);
    return {first, (int)smaller<i64>(first + share, all.end)};
}
