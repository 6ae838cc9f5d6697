#include "target/read_transposed.hip"

template <class Op>
WT_INLINE Words<Op::READ_BYTES> read_words(Transposed, char *from) {
    return read_transposed<typename Op::Element>(from);
}
