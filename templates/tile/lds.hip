#include "tile/work.hip"

// The swizzle repeats, so most of a constant place becomes the instruction's immediate offset.
template <class Op>
WT_INLINE char *lds_at(int buffer, Place own, Place constant) {
    const Place near = {constant.line % Op::PERIOD_LINES, constant.k % Op::PERIOD_K};
    const Place far = {constant.line - near.line, constant.k - near.k};
    char *base = lds + (buffer + Op::lds_offset({own.line + near.line, own.k + near.k}));
    return base + (Op::LDS_START + Op::lds_offset(far));
}

WT_INLINE int next_buffer(int buffer) {
    return buffer == (BUFFERS - 1) * BUFFER_BYTES ? 0 : buffer + BUFFER_BYTES;
}
