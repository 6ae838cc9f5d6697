#include "tile/work.hip"

// After the main loop, LDS has tables of one vector for each row, where the last column cuts it.
template <class T>
WT_INLINE T *cut_row(int table, int row) {
    return (T *)((Vector<Sum, VECTOR> *)lds + (table * TILE_ROWS + row));
}
