#include "attention/work.hip"
#include "epilogue/combine.hip"

// Each sequence has as many items of work as its lengths call for, and every wave adds them up to
// find its own. Lanes take a sequence each.

WT_INLINE Sequence lane_sequence(const Arguments &args, i64 first) {
    const i64 batch = first + lane_index();
    return batch < args.batches ? sequence_at(args, batch) : Sequence{};
}

// The most keys that a tile of its rows sees.
WT_INLINE u32 tile_keys(const Sequence &sequence) {
    return smaller<i64>(sequence.keys.used, WINDOW ? (i64)WINDOW + TILE_ROWS : sequence.keys.used);
}

// The length of part at which all sequences together make `budget` items. Each tile has one part
// that may be short, and those count too, for as long as they are not most of them.
template <class Budgeted>
WT_INLINE u32 part_keys(const Budgeted &args) {
    if constexpr (!BY_LENGTHS) {
        return 0;
    } else {
        f64 keys = 0;
        u32 tiles = 0;
        WT_ROLLED
        for (i64 first = 0; first < args.batches; first += WAVE_SIZE) {
            const Sequence own = lane_sequence(args, first);
            keys += (f64)row_tiles(own) * tile_keys(own);
            tiles += row_tiles(own);
        }
        const u32 budget = args.budget;
        tiles = smaller(combine_lanes<Adding<u32>, 1, WAVE_SIZE>(tiles), budget);
        const f64 even = combine_lanes<Adding<f64>, 1, WAVE_SIZE>(keys) / (budget - tiles * 5 / 8);
        return max((u32)smaller(even, 0x1p30) + 1, LEAST_PART_KEYS);
    }
}

// The sum of the lanes up to and including this one.
WT_INLINE u32 running_sum(u32 value) {
    const int lane = lane_index();
    WT_UNROLL
    for (int step = 1; step < WAVE_SIZE; step *= 2) {
        const u32 before = from_lane(value, lane - step);
        value += lane >= step ? before : 0;
    }
    return value;
}

WT_INLINE Work find_work(const Arguments &args) {
    const u32 heads = args.kv_heads, item = workgroup_index() / heads, share = part_keys(args);
    u32 items_before = 0, slots_before = 0;
    WT_ROLLED
    for (i64 first = 0; first < args.batches; first += WAVE_SIZE) {
        const Sequence own = lane_sequence(args, first);
        const u32 parts = BY_LENGTHS ? max((tile_keys(own) + share - 1) / share, 1u) : SPLIT_K;
        const u32 items = row_tiles(own) * parts, slots = parts > 1 ? items : 0;
        const u32 items_end = items_before + running_sum(items);
        const u32 slots_end = slots_before + running_sum(slots);
        const u64 beyond = lanes_where(items_end > item);
        const auto of_lane = [&](u32 value) {
            return (u32)uniform(from_lane(value, beyond ? __builtin_ctzll(beyond) : WAVE_SIZE - 1));
        };
        if (!beyond) {
            items_before = of_lane(items_end);
            slots_before = of_lane(slots_end);
            continue;
        }
        // Last rows come first, since they see the most keys.
        const u32 count = of_lane(parts), left = of_lane(items_end) - 1 - item;
        const u32 tile = left / count, part = count - 1 - left % count;
        if (item - part + count > args.items) // only starts that go backwards make more
            break;
        const u32 head = workgroup_index() % heads,
                  slot = of_lane(slots_end - slots) + tile * count;
        return {uniform(sequence_at(args, first + __builtin_ctzll(beyond))),
                (int)head,
                (int)tile * TILE_ROWS,
                (int)part,
                (int)count,
                slot * heads + head * count};
    }
    return {};
}
