#include "epilogue/cut.hip"
#include "epilogue/reduction.hip"
#include "tile/vectors.hip"

// What a lane has reduced of its part of a tile.
template <class R>
struct Tally {
    using Value = typename R::Value;
    static constexpr int ROWS = R::KEEPS_ROWS ? ROW_FRAGMENTS : 1;
    static constexpr int COLUMNS = R::KEEPS_COLUMNS ? VECTOR : 1;
    const int lane = lane_index(), own_row = lane_row(wave_index(), lane);
    const int own_column = lane_column(wave_index(), lane);
    Vector<Value, COLUMNS> totals[ROWS];

    WT_INLINE Tally() {
        WT_UNROLL
        for (int i = 0; i < ROWS; i++)
            totals[i] = R::none();
    }

    WT_INLINE void add(int fragment, Vector<Value, VECTOR> values, int count) {
        WT_UNROLL
        for (int e = 0; e < VECTOR; e++)
            totals[fragment % ROWS][e % COLUMNS] =
                R::combine(totals[fragment % ROWS][e % COLUMNS], e < count ? values[e] : R::none());
    }

    // Hands in the wave's totals, for `count` columns, and starts afresh.
    WT_INLINE void hand_in(const Arguments &args, const Tile &tile, i64 column, int count) {
        const i64 wave_down = (u64)tile.row / TILE_ROWS * WAVES_DOWN + own_row / WAVE_ROWS;
        const i64 wave_across =
            (u64)tile.column / TILE_COLUMNS * WAVES_ACROSS + own_column / WAVE_COLUMNS;
        WT_UNROLL
        for (int i = 0; i < ROWS; i++) {
            const int row = own_row + A::fragment_line(i);
            Value *to =
                R::partials(args).at({tile.batch, R::KEEPS_ROWS ? tile.row + row : wave_down,
                                      R::KEEPS_COLUMNS ? column : wave_across});
            Vector<Value, COLUMNS> all;
            WT_UNROLL
            for (int e = 0; e < COLUMNS; e++)
                all[e] = combine_lanes<R, R::KEEPS_ROWS ? MFMA_LINES : 1,
                                       R::KEEPS_COLUMNS ? MFMA_LINES : WAVE_SIZE>(totals[i][e]);
            totals[i] = R::none();
            const bool stores = (R::KEEPS_ROWS ? row < tile.rows : lane % MFMA_LINES == 0) &&
                                (R::KEEPS_COLUMNS || lane < MFMA_LINES);
            if (stores && count == COLUMNS)
                store_vector<COLUMNS>(to, all);
            WT_ROLLED
            for (int e = 0; stores && count < COLUMNS && e < count; e++)
                to[e] = all[e];
        }
    }

    // The lanes that hold the cut vector take back its results, which other threads have made.
    WT_INLINE void add_cut(const Arguments &args, const Tile &tile, int column) {
        bool holds = false;
        WT_UNROLL
        for (int vector = 0; vector < ROW_VECTORS; vector++)
            holds |= own_column + vector_column(vector) == column;
        if (!holds)
            return;
        WT_UNROLL
        for (int i = 0; i < ROW_FRAGMENTS; i++) {
            const int row = own_row + A::fragment_line(i);
            if (row < tile.rows)
                add(i, *(Vector<Value, VECTOR> *)cut_row<Value>(DOTS + R::NUMBER, row),
                    tile.columns - column);
        }
        if (R::KEEPS_COLUMNS)
            hand_in(args, tile, tile.column + column, tile.columns - column);
    }
};

template <class... Rs>
struct TalliesOf : Tally<Rs>... {
    WT_INLINE void add(int fragment, const Results<VECTOR> &results) {
        (Tally<Rs>::add(fragment, Rs::of(results), VECTOR), ...);
    }

    WT_INLINE void end_vector(const Arguments &args, const Tile &tile, i64 column) {
        ((Rs::KEEPS_COLUMNS ? Tally<Rs>::hand_in(args, tile, column, VECTOR) : void()), ...);
    }

    WT_INLINE void keep_cut(int row, int e, const Results<1> &results) {
        ((cut_row<typename Rs::Value>(DOTS + Rs::NUMBER, row)[e] = Rs::of(results)[0]), ...);
    }

    WT_INLINE void add_cut(const Arguments &args, const Tile &tile, int column) {
        barrier();
        (Tally<Rs>::add_cut(args, tile, column), ...);
    }

    WT_INLINE void end_tile(const Arguments &args, const Tile &tile) {
        ((Rs::KEEPS_COLUMNS ? void() : Tally<Rs>::hand_in(args, tile, 0, 1)), ...);
    }
};
