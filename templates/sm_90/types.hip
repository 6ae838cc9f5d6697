#include "sm_90/builtins.hip"

// The registers that hold so many bytes.
template <int BYTES>
using Words = Vector<u32, (BYTES + 3) / 4>;

// What a lane moves at once.
constexpr int PIECE_BYTES = 16;
using Piece = Words<PIECE_BYTES>;
