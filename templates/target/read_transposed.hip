#include "target/types.hip"

// Each lane names 8 bytes of one k. Its group of 16 lanes trades them, so that each lane receives
// 8 bytes of one line. Without __restrict__, LLVM first waits for every direct-to-LDS load.
template <class T>
WT_INLINE Vector<u32, 2> read_transposed(char *__restrict__ from) {
    using Halves = __attribute__((address_space(3))) Vector<i16, 4>;
    using Bytes = __attribute__((address_space(3))) Vector<i32, 2>;
    if constexpr (sizeof(T) == 2)
        return bits_as<Vector<u32, 2>>(__builtin_amdgcn_ds_read_tr16_b64_v4i16((Halves *)from));
    else
        return bits_as<Vector<u32, 2>>(__builtin_amdgcn_ds_read_tr8_b64_v2i32((Bytes *)from));
}
