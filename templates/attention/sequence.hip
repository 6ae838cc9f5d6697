#include "target/types.hip"

// Where a sequence's queries or keys lie along their index.
struct Extent {
    int first, used, stored;
};

struct Sequence {
    i64 batch;
    Extent queries, keys;
};

// A row of q.
struct Query {
    i64 batch, head, position;
};

// An element of a tile of k or v.
struct Cell {
    int key, column;
};

// Whatever the lengths, the starts and the pages hold, no access leaves its tensor.
WT_INLINE i64 within(i64 x, i64 low, i64 high) {
    return x < low ? low : smaller(x, high);
}

WT_INLINE Extent whole_extent(int size) {
    return {0, size, size};
}

WT_INLINE Extent padded_extent(const i32 *length, int size) {
    return {0, (int)within(*length, 0, size), size};
}

WT_INLINE Extent packed_extent(const i32 *starts, int size) {
    const int first = within(starts[0], 0, size), count = within(starts[1], first, size) - first;
    return {first, count, count};
}
