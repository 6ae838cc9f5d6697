#include "tile/lds_array.hip"

// One tile of the output: where it starts, and how much of it lies inside the tensor.
struct Tile {
    i64 batch, row, column;
    int rows, columns;
};

// The part of k that a workgroup sums over.
struct Span {
    i64 k, depth;
};

struct Work {
    const Arguments &args;
    Tile tile;
    Span span;
};

struct Sums {
    Accumulator of[A::FRAGMENTS][B::FRAGMENTS];
};
