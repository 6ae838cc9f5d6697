#include "tile/lds_array.hip"

// Pieces lie in LDS in the order of their numbers. Op::piece() has applied the swizzle.
template <class Op>
WT_INLINE void write_pass(AsIs, int buffer, int first, int thread, const Piece *pieces) {
    ((Piece *)(lds + buffer + Op::LDS_START))[first + thread] = pieces[0];
}
