#include "tile/lds_array.hip"

// The bits of a constant place that the swizzle ignores become the instruction's immediate offset.
template <class Op>
WT_INLINE char *lds_at(int buffer, Place own, Place constant) {
    const Place near = {constant.line & Op::SWIZZLED_LINE, constant.k & Op::SWIZZLED_K};
    const Place far = {constant.line - near.line, constant.k - near.k};
    char *base = lds + (buffer + Op::lds_offset({own.line + near.line, own.k + near.k}));
    return base + (Op::LDS_START + Op::lds_offset(far));
}

WT_INLINE int next_buffer(int buffer) {
    if constexpr (BUFFERS == 2)
        return buffer ^ BUFFER_BYTES;
    return buffer == (BUFFERS - 1) * BUFFER_BYTES ? 0 : buffer + BUFFER_BYTES;
}
