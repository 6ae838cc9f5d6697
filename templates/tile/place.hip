#include "target/types.hip"

// An operand is a set of lines along k. A's lines give the output's rows, and B's its columns.
struct Place {
    int line, k;
};

// An operand in memory.
struct Matrix {
    const void *start;
    i64 stride;          // in bytes, of the index that is not contiguous
    bool is_read = true; // a scalar that is 0 may have made it needless
};

// How a tile enters LDS, and how its fragments leave.
struct AsIs {};
struct Transposed {};
