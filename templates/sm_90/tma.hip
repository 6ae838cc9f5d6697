#include "sm_90/signal.hip"

// The launch describes each operand to the copy engine, and sets a bit for each that it could.
struct alignas(64) TensorMap {
    u64 opaque[16];
};

struct Maps {
    TensorMap map[MAPS];
    u32 usable;

    WT_INLINE bool are_all_usable() const { return usable == (1 << MAPS) - 1; }

    WT_INLINE void prefetch() const {
        if (thread_index() < MAPS && are_all_usable())
            asm volatile("prefetch.tensormap [%0];" ::"l"(&map[thread_index()]));
    }
};

#define WT_LOAD_BOX(rank, corner_registers)                                                        \
    asm volatile(                                                                                  \
        "cp.async.bulk.tensor." rank ".shared::cluster.global.mbarrier::complete_tx::bytes"        \
        ".L2::cache_hint [%0], [%1, {" corner_registers "}], [%2], %3;" ::"r"(lds_address(to)),    \
        "l"(&map), "r"(lds_address(&landed)), "l"(is_read_once ? evict_first : evict_in_turn),     \
        "r"(corner[0]), "r"(corner[1]), "r"(corner[2 % RANK]), "r"(corner[3 % RANK])               \
        : "memory")

// Starts to copy a box of a tensor, with zeros for what lies outside. Its bytes count towards
// `landed`.
template <int RANK>
WT_INLINE void load_box(char *to, const TensorMap &map, Vector<i32, RANK> corner, bool is_read_once,
                        Signal &landed) {
    constexpr u64 evict_first = 0x12f0000000000000, evict_in_turn = 0x1000000000000000;
    if constexpr (RANK == 2)
        WT_LOAD_BOX("2d", "%4, %5");
    else if constexpr (RANK == 3)
        WT_LOAD_BOX("3d", "%4, %5, %6");
    else
        WT_LOAD_BOX("4d", "%4, %5, %6, %7");
}
