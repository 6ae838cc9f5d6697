#include "attention/work.hip"

// Workgroups are dealt to the dies in turn, so taking the heads in turn keeps each head's k and v
// in one L2. Last rows come first: they see the most keys, which leaves short work for the end.
WT_INLINE Work find_work(const Arguments &args) {
    const u32 heads = args.batches * args.kv_heads, index = workgroup_index();
    const u32 tiles = ((u32)args.sq * GROUP + TILE_ROWS - 1) / TILE_ROWS, items = tiles * SPLIT_K;
    if (index >= heads * items)
        return {};
    const u32 first_head = index / items / HEADS_TOGETHER * HEADS_TOGETHER;
    const u32 together = smaller(heads - first_head, HEADS_TOGETHER);
    const u32 turn = index - first_head * items, head = first_head + turn % together;
    const u32 item = turn / together, tile = tiles - 1 - item / SPLIT_K;
    return {uniform(sequence_at(args, head / (u32)args.kv_heads)),
            (int)(head % (u32)args.kv_heads),
            (int)tile * TILE_ROWS,
            (int)(item % SPLIT_K),
            SPLIT_K,
            (head * tiles + tile) * SPLIT_K};
}
