#include "sm_90/tma.hip"
#include "tile/ring.hip"
#include "tile/source.hip"

// The two ways for producers to fill a buffer with an operand's k tile, as it is stored. In LDS it
// is slabs of Op::DEPTH along k, and each of those is boxes of Op::BOX_LINES.

// The copy engine is slow to fill lines with zeros, and no stored result depends on those outside
// the tensor. So only the boxes that start inside are loaded.
template <class Op>
WT_INLINE int boxes_inside(const Tile &tile) {
    const u32 lines = Op::FOR_ROWS ? tile.rows : tile.columns;
    return Op::BOX_LINES == Op::LINES ? 1 : (lines - 1) / Op::BOX_LINES + 1;
}

template <class Op>
WT_INLINE void load_tile(const Work &work, const Maps &maps, int k, const Ring &ring) {
    const int first = Op::FOR_ROWS ? work.tile.row : work.tile.column;
    const bool is_read_once = (Op::FOR_ROWS ? work.args.tiles_across : work.args.tiles_down) == 1;
    WT_UNROLL
    for (int box = 0; box < Op::LINES / Op::BOX_LINES; box++) {
        if (box > 0 && box == boxes_inside<Op>(work.tile))
            return;
        WT_UNROLL
        for (int slab = 0; slab < TILE_K / Op::DEPTH; slab++) {
            const int line = box * Op::BOX_LINES, row = slab * Op::LINES + line;
            load_box(ring.buffer() + Op::LDS_START + row * Op::ROW_BYTES, maps.map[Op::MAP],
                     Op::corner(work.tile.batch, first + line, k + slab * Op::DEPTH), is_read_once,
                     ring.full());
        }
    }
}

// By one wave.
WT_INLINE void load_tiles(const Work &work, const Maps &maps, i64 k, const Ring &ring) {
    int bytes = 0;
    for_operands([&](auto op) {
        using Op = decltype(op);
        bytes += boxes_inside<Op>(work.tile) * (Op::BOX_LINES * TILE_K * Op::BITS / 8);
    });
    ring.wait_until_empty();
    if (!is_elected())
        return;
    ring.full().announce(bytes);
    for_operands([&](auto op) { load_tile<decltype(op)>(work, maps, work.span.k + k, ring); });
}

// For any address and stride.
template <class Op>
WT_INLINE void copy_tile(const Work &work, i64 k, const Ring &ring) {
    using Unit = typename Op::Element;
    constexpr int units = PIECE_BYTES / sizeof(Unit), bytes = Op::LINES * TILE_K * Op::BITS / 8;
    const Source<Op> source = work;
    const int depth = smaller<i64>(work.span.depth - k, TILE_K);
    WT_ROLLED
    for (u32 offset = producer_index() * PIECE_BYTES; offset < bytes;
         offset += WARPGROUP_THREADS * PIECE_BYTES) {
        const int row = offset / Op::ROW_BYTES, along = offset % Op::ROW_BYTES * 8 / Op::BITS;
        const Place at = Op::ALONG_K ? Place{row % Op::LINES, row / Op::LINES * Op::DEPTH + along}
                                     : Place{row / TILE_K * Op::BOX_LINES + along, row % TILE_K};
        const int lines = source.lines - at.line, ks = depth - at.k;
        const int inside = smaller(lines, ks) <= 0 ? 0 : Op::ALONG_K ? ks : lines;
        const Unit *from = (const Unit *)source.at(at.line, k + at.k);
        Vector<Unit, units> piece;
        WT_UNROLL
        for (int i = 0; i < units; i++) {
            piece[i] = i * 8 * (int)sizeof(Unit) < inside * Op::BITS ? from[i] : Unit{};
            if constexpr (Op::BITS == 4) // what follows a row's last element may be anything
                piece[i] &= 2 * i + 1 < inside ? 0xff : 0x0f;
        }
        *(Piece *)(ring.buffer() + Op::LDS_START + swizzled<Op>(offset)) = bits_as<Piece>(piece);
    }
}

// By all producers.
WT_INLINE void copy_tiles(const Work &work, i64 k, const Ring &ring) {
    ring.wait_until_empty();
    for_operands([&](auto op) { copy_tile<decltype(op)>(work, k, ring); });
    publish_stores();
    if (producer_index() == 0)
        ring.full().arrive();
}
