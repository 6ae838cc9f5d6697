#include "epilogue/cut.hip"

// This kernel reduces nothing over its tiles.
struct Tallies {
    WT_INLINE void add(int fragment, const Results<VECTOR> &) {}
    WT_INLINE void end_vector(const Arguments &, const Tile &, i64 column) {}
    WT_INLINE void keep_cut(int row, int e, const Results<1> &) {}
    WT_INLINE void add_cut(const Arguments &, const Tile &, int column) {}
    WT_INLINE void end_tile(const Arguments &, const Tile &) {}
};
