template <class Op>
WT_INLINE Words<Op::READ_BYTES> read_words(AsIs, char *from) {
    return *(Words<Op::READ_BYTES> *)from;
}
