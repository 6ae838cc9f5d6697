#include "target/read_transposed.hip"

template <int WORDS>
WT_INLINE Vector<u32, WORDS> read_words(Transposed, char *from) {
    return read_transposed<Element>(from);
}
