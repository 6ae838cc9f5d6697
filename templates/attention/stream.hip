#include "attention/work.hip"
#include "target/exchange.hip"
#include "target/global.hip"
#include "target/window.hip"

// Goes through the tiles of k or v. No key outside the workgroup's part is ever read, so it may
// hold anything: in its place comes zero, or the last key inside.
template <class Op>
struct Stream {
    using Stored = typename Op::Stored;
    static constexpr int PIECE = PIECE_BYTES / sizeof(Element), BYTES = PIECE * sizeof(Stored);
    static constexpr int LANE_KEYS = (TILE_KEYS + WAVE_SIZE - 1) / WAVE_SIZE;
    static constexpr bool IN_ROWS = !PAGED && !Op::KEYS_LAST;
    const Arguments &args;
    const Sequence sequence;
    const Stored *const start;
    const int thread = thread_index();
    const Stored *tile;   // the next one's first key, if they lie in rows
    Keys keys;            // that are yet to be loaded
    i32 pages[LANE_KEYS]; // of this lane's keys in the next tile
    Words<BYTES> loaded[Op::PASSES][Op::LOADS_PER_PASS];

    WT_INLINE Stream(const Arguments &args, const Work &work, Keys keys)
        : args(args), sequence(work.sequence),
          start(Op::start(args, sequence.batch, (i64)work.kv_head * GROUP)),
          tile(start + Op::key_offset(args, 0, (i64)sequence.keys.first + keys.first)), keys(keys) {
        look_up_pages();
    }

    WT_INLINE int lane_key(int i) const {
        return smaller(keys.first + i * WAVE_SIZE + lane_index() % TILE_KEYS, keys.end - 1);
    }

    WT_INLINE void look_up_pages() {
        WT_UNROLL
        for (int i = 0; i < LANE_KEYS; i++)
            pages[i] = page_at(args, sequence.batch, lane_key(i));
    }

    template <class Load>
    WT_INLINE void load_pieces(int thread, Load load) {
        WT_UNROLL
        for (int i = 0; i < Op::LOADS; i++) {
            const int pass = i / Op::LOADS_PER_PASS, along_k = i % Op::LOADS_PER_PASS;
            const Place place = Op::piece(pass * THREADS + thread);
            loaded[pass][along_k] = load(Op::cell({place.line, place.k + along_k}));
        }
    }

    WT_INLINE u64 stride() const { return Op::key_offset(args, 0, 1) * sizeof(Stored); }
    WT_INLINE bool fits_window() const { return IN_ROWS && stride() < OUTSIDE / (2 * TILE_KEYS); }

    WT_INLINE Window window(bool is_open = true) const {
        const u32 step = is_open ? stride() : 0, row = is_open ? Op::COLUMNS * sizeof(Stored) : 0;
        const int count = smaller(keys.end - keys.first, TILE_KEYS);
        return window_at(tile, uniform(count > 0 ? count * step + (row - step) : 0));
    }

    WT_INLINE u32 window_offset(Cell cell) const {
        const u32 offset = cell.key * (u32)stride() + cell.column * sizeof(Stored);
        return cell.column < Op::COLUMNS ? offset : OUTSIDE;
    }

    // Each lane works out where its own keys are, and the others ask it.
    WT_INLINE void load_by_address(int thread) {
        i64 own[LANE_KEYS];
        WT_UNROLL
        for (int i = 0; i < LANE_KEYS; i++)
            own[i] = Op::key_offset(args, pages[i], (i64)sequence.keys.first + lane_key(i));
        const auto at = [&](Cell cell, int e) {
            const int column = smaller(cell.column, Op::COLUMNS - (Op::KEYS_LAST ? 1 : PIECE));
            const int key = cell.key + e;
            i64 offset = from_lane(own[0], key);
            WT_UNROLL
            for (int i = 1; i < LANE_KEYS; i++) {
                const i64 later = from_lane(own[i], key);
                offset = key >= i * WAVE_SIZE ? later : offset;
            }
            return start + column * Op::column_stride(args) + offset;
        };
        const bool in_pages = !PAGED || (PAGE_KEYS | keys.first) % PIECE == 0;
        if (!Op::KEYS_LAST || (keys.end - keys.first >= TILE_KEYS && in_pages))
            return load_pieces(thread, [&](Cell cell) {
                return bits_as<Words<BYTES>>(load_vector<PIECE>(at(cell, 0)));
            });
        load_pieces(thread_index(), [&](Cell cell) {
            Vector<Stored, PIECE> elements;
            WT_ROLLED
            for (int e = 0; e < PIECE; e++)
                elements[e] = *at(cell, e);
            return bits_as<Words<BYTES>>(elements);
        });
    }

    WT_INLINE void advance() {
        keys.first += TILE_KEYS;
        tile += Op::key_offset(args, 0, 1) * TILE_KEYS;
        look_up_pages();
    }

    WT_INLINE Piece widened(Words<BYTES> words) const {
        if constexpr (BYTES == PIECE_BYTES)
            return words;
        else
            return Piece{Op::widen(words[0], 0), Op::widen(words[0], 1), Op::widen(words[1], 0),
                         Op::widen(words[1], 1)};
    }

    WT_INLINE void write(int buffer) {
        WT_UNROLL
        for (int pass = 0; pass < Op::PASSES; pass++) {
            Piece pieces[Op::LOADS_PER_PASS];
            WT_UNROLL
            for (int i = 0; i < Op::LOADS_PER_PASS; i++)
                pieces[i] = widened(loaded[pass][i]);
            write_pass<Op>(typename Op::Write{}, buffer, pass * THREADS, thread, pieces);
        }
    }
};
