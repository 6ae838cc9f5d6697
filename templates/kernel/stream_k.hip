#include "epilogue/partial_sums.hip"
#include "tile/order_edges_last.hip"

// As many tiles as fill whole rounds of workgroups are computed whole. The k tiles of the rest are
// laid end to end, and each of one more round of workers takes an equal share. A share touches at
// most two tiles. Worker w leaves its sums for shared tile t in slot w + t.
WT_INLINE void gemm(const Arguments &args) {
    const u32 whole = args.tiles - args.shared_tiles, steps = args.k_tiles, share = args.share;
    if (workgroup_index() >= whole + (u32)args.workers)
        return;
    const bool is_worker = workgroup_index() >= whole;
    const u32 index = is_worker ? gather_by_die(workgroup_index() - whole, args.workers)
                                : gather_by_die(workgroup_index(), whole);
    u32 step = is_worker ? index * share : 0;
    const u32 end = is_worker ? smaller<u32>(step + share, args.shared_tiles * steps) : steps;
    WT_ROLLED
    do {
        const u32 shared = step / steps, count = smaller(end, (shared + 1) * steps) - step;
        const Tile tile = find_tile(args, is_worker ? whole + shared : index);
        const Sums sums = sum_tile({args, tile, span_of(args, step % steps, count)});
        if (is_worker)
            store_partial_sums(args, tile, sums, index + shared);
        else
            store_tile(args, tile, sums);
        step += count;
    } while (step < end);
}

WT_INLINE void finish_gemm(const Arguments &args) {
    const u32 tiles = args.shared_tiles, steps = args.k_tiles, share = args.share;
    const u32 shared = workgroup_index() % tiles;
    const u32 first = shared * steps / share, last = ((shared + 1) * steps - 1) / share;
    add_partial_sums(args, find_tile(args, args.tiles - tiles + shared), workgroup_index() / tiles,
                     first + shared, last - first + 1);
}
