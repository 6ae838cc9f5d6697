template <int WORDS>
WT_INLINE Vector<u32, WORDS> read_words(AsIs, char *from) {
    return *(Vector<u32, WORDS> *)from;
}
