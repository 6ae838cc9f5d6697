#include "attention/work.hip"
#include "sm_90/copy.hip"
#include "sm_90/warpgroup.hip"
#include "target/global.hip"

// The producers' way through the tiles of k or v. They copy pieces, since the copy engine knows no
// pages and no lengths. No key outside the workgroup's part is read: zeros take its place. In LDS
// a tile lies as it is stored, in panels whose lines have 128 bytes.
template <class Op>
struct Gatherer {
    using Stored = typename Op::Stored;
    static constexpr int PIECE = PIECE_BYTES / sizeof(Element), BYTES = PIECE * sizeof(Stored);
    static constexpr int LINE_PIECES = Op::ROW_BYTES / PIECE_BYTES, PANEL = LINE_PIECES * PIECE;
    static constexpr int PASS_LINES = WARPGROUP_THREADS / LINE_PIECES;
    static constexpr int LINES = Op::KEYS_LAST ? Op::PADDED : TILE_KEYS;
    static constexpr int PASSES = LINES / PASS_LINES;
    static constexpr int PANELS = (Op::KEYS_LAST ? TILE_KEYS : Op::PADDED) / PANEL;
    const Arguments &args;
    const Sequence &sequence;
    const Stored *const start;
    Keys keys; // that are yet to be loaded

    WT_INLINE Gatherer(const Arguments &args, const Work &work, Keys keys)
        : args(args), sequence(work.sequence),
          start(Op::start(args, sequence.batch, (i64)work.kv_head * GROUP)), keys(keys) {}

    // Whether every piece lies whole in one page, and can be loaded at once.
    WT_INLINE bool is_aligned() const {
        const u64 steps =
            Op::KEYS_LAST ? Op::column_stride(args) | PAGE_KEYS | (sequence.keys.first + keys.first)
                          : Op::key_offset(args, 0, 1);
        return ((u64)start | (steps | Op::key_offset(args, 1, 0)) * sizeof(Stored)) % BYTES == 0;
    }

    // Where a thread's piece number i starts in the tile, and in LDS.
    static WT_INLINE Cell cell_of(u32 thread, int i) {
        const int line = i / PANELS * PASS_LINES + thread / LINE_PIECES;
        const int along = i % PANELS * PANEL + thread % LINE_PIECES * PIECE;
        return Op::KEYS_LAST ? Cell{along, line} : Cell{line, along};
    }

    static WT_INLINE char *place_of(char *buffer, u32 thread, int i) {
        const int line = i % PANELS * LINES + i / PANELS * PASS_LINES;
        return buffer + swizzled<Op>(thread * PIECE_BYTES) + (Op::LDS_START + line * Op::ROW_BYTES);
    }

    // How many elements of the piece that starts here are in use.
    WT_INLINE int inside(Cell cell) const {
        const int left = keys.end - keys.first - cell.key;
        const bool has_column = Op::COLUMNS == Op::PADDED || cell.column < Op::COLUMNS;
        return left <= 0 || !has_column ? 0 : Op::KEYS_LAST ? smaller(left, PIECE) : PIECE;
    }

    WT_INLINE i32 page_of(Cell cell) const {
        return page_at(args, sequence.batch, smaller(keys.first + cell.key, keys.end - 1));
    }

    WT_INLINE const Stored *address_of(Cell cell, i32 page) const {
        return start +
               Op::key_offset(args, page, (i64)sequence.keys.first + keys.first + cell.key) +
               cell.column * Op::column_stride(args);
    }

    static WT_INLINE Piece widened(Words<BYTES> words) {
        if constexpr (BYTES == PIECE_BYTES)
            return words;
        else
            return Piece{Op::widen(words[0], 0), Op::widen(words[0], 1), Op::widen(words[1], 0),
                         Op::widen(words[1], 1)};
    }

    // Pages are looked up first, so that those loads are under way together. 8-bit floats then go
    // through registers, as many at once as the producers have room for.
    WT_INLINE void copy_pieces(char *buffer, u32 thread) const {
        constexpr int count = PASSES * PANELS, at_once = count % 8 ? 4 : 8;
        i32 pages[count];
        WT_UNROLL
        for (int i = 0; i < count; i++)
            pages[i] = page_of(cell_of(thread, i));
        WT_UNROLL
        for (int first = 0; first < count; first += at_once) {
            Words<BYTES> loaded[at_once] = {};
            WT_UNROLL
            for (int i = first; i < first + at_once; i++) {
                const Cell cell = cell_of(thread, i);
                const Stored *from = address_of(cell, pages[i]);
                if constexpr (BYTES == PIECE_BYTES)
                    start_copy(place_of(buffer, thread, i), from, inside(cell) * sizeof(Stored));
                else if (inside(cell) > 0)
                    loaded[i - first] = load_aligned<BYTES>(from);
            }
            WT_UNROLL
            for (int i = first; i < first + at_once && BYTES < PIECE_BYTES; i++)
                *(Piece *)place_of(buffer, thread, i) = widened(loaded[i - first]);
        }
    }

    // Without pages or edges, a thread's pieces are evenly spaced. Its instructions compete with
    // the softmax, and this way has a fifth as many.
    WT_INLINE void copy_whole_tile(char *buffer, u32 thread) const {
        const Stored *from = address_of(cell_of(thread, 0), 0);
        const i64 line = Op::KEYS_LAST ? Op::column_stride(args) : Op::key_offset(args, 0, 1);
        WT_UNROLL
        for (int pass = 0; pass < PASSES; pass++, from += PASS_LINES * line) {
            WT_UNROLL
            for (int panel = 0; panel < PANELS; panel++)
                start_copy(place_of(buffer, thread, pass * PANELS + panel), from + panel * PANEL,
                           PIECE_BYTES);
        }
    }

    WT_INLINE void copy_elements(char *buffer, u32 thread) const {
        WT_ROLLED
        for (int i = 0; i < PASSES * PANELS; i++) {
            const Cell first = cell_of(thread, i);
            Vector<Stored, PIECE> elements;
            WT_UNROLL
            for (int e = 0; e < PIECE; e++) {
                const Cell cell = {first.key + e * Op::KEYS_LAST,
                                   first.column + e * !Op::KEYS_LAST};
                elements[e] = e < inside(first) ? *address_of(cell, page_of(cell)) : Stored{};
            }
            *(Piece *)place_of(buffer, thread, i) = widened(bits_as<Words<BYTES>>(elements));
        }
    }

    WT_INLINE void fill(char *buffer) {
        constexpr bool is_plain = !PAGED && BYTES == PIECE_BYTES && Op::COLUMNS == Op::PADDED;
        const bool is_cut = keys.end - keys.first < TILE_KEYS;
        if (!is_aligned() || (is_cut && BYTES < PIECE_BYTES && Op::KEYS_LAST))
            copy_elements(buffer, producer_index());
        else if (is_plain && !is_cut)
            copy_whole_tile(buffer, producer_index());
        else
            copy_pieces(buffer, producer_index());
        keys.first += TILE_KEYS;
    }
};
