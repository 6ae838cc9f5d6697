#include "target/types.hip"

// An operand is a set of lines along k. A's lines give the output's rows, and B's its columns.
struct Place {
    int line, k;
};

// An operand in memory. The stride is that of the index which is not contiguous.
template <class T>
struct Matrix {
    const T *start;
    i64 stride;
};

// How a tile enters LDS, and how its fragments leave.
struct AsIs {};
struct Transposed {};
