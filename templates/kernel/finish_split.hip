#include "epilogue/partial_sums.hip"
#include "tile/order_banded.hip"

// The second launch, for tiles that have SPLIT_K slots each.
WT_INLINE void finish_gemm(const Arguments &args) {
    const u32 tiles = args.tiles, number = workgroup_index() % tiles;
    add_partial_sums(args, find_tile(args, number), workgroup_index() / tiles, number * SPLIT_K,
                     SPLIT_K);
}
