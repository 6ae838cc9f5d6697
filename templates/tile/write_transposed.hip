#include "target/permute.hip"
#include "tile/lds.hip"

// Word number `word` of one line, from pieces that each hold one k of several lines.
template <int ELEMENT_BYTES>
WT_INLINE u32 word_of_line(const Piece *pieces, int line, int word) {
    if constexpr (ELEMENT_BYTES == 1) {
        const Piece *four = pieces + 4 * word;
        const u32 zip = line % 4 < 2 ? 0x05010400 : 0x07030602;
        return pick_bytes(pick_bytes(four[0][line / 4], four[1][line / 4], zip),
                          pick_bytes(four[2][line / 4], four[3][line / 4], zip),
                          line % 2 ? 0x07060302 : 0x05040100);
    } else if constexpr (ELEMENT_BYTES == 2) {
        return pick_bytes(pieces[2 * word][line / 2], pieces[2 * word + 1][line / 2],
                          line % 2 ? 0x07060302 : 0x05040100);
    } else {
        constexpr int words = ELEMENT_BYTES / 4;
        return pieces[word / words][line * words + word % words];
    }
}

// Turns a block of lines by k in registers, so that k is contiguous in LDS.
template <class Op>
WT_INLINE void write_pass(Transposed, int buffer, int first, int thread, const Piece *pieces) {
    constexpr int bytes = sizeof(typename Op::Element), words = Op::LOADS_PER_PASS * bytes / 4;
    const int in_panel = first % Op::PANEL_BLOCKS;
    const Place own = Op::piece(in_panel + thread), panel = Op::piece(first - in_panel);
    WT_UNROLL
    for (int line = 0; line < PIECE_BYTES / bytes; line++) {
        Vector<u32, words> along_k;
        WT_UNROLL
        for (int word = 0; word < words; word++)
            along_k[word] = word_of_line<bytes>(pieces, line, word);
        *(Vector<u32, words> *)lds_at<Op>(buffer, own, {panel.line + line, 0}) = along_k;
    }
}
