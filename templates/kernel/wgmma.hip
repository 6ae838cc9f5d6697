#include "tile/fill.hip"
#include "tile/ring_scales.hip"

// A workgroup stays on its CU and takes one job after another. Its producers fill a ring of LDS
// buffers, and run on into the next job while the consumers store the last one.

template <class Visit>
WT_INLINE void for_k_tiles(const Arguments &args, Visit visit) {
    Ring ring;
    WT_ROLLED
    for (u32 job = workgroup_index(); job < (u32)args.jobs; job += workgroup_count()) {
        const Work work = work_of(args, job);
        WT_ROLLED
        for (int tile = 0; tile < k_tiles_of(work); tile++, ring.advance())
            visit(work, (i64)tile * TILE_K, ring);
    }
}

// The first wave drives the copy engine, if that can reach every operand. The other three take
// turns to fetch a k tile's scales.
WT_INLINE void produce(const Arguments &args, const Maps &maps) {
    const int wave = producer_wave();
    int turn = 0;
    const auto fetch_scales = [&](const Work &work, i64 k, const Ring &ring) {
        turn = turn == 3 ? 1 : turn + 1;
        if (RING_HAS_SCALES && turn == wave)
            fill_scales(work, k, ring);
    };
    if (!maps.are_all_usable()) {
        for_k_tiles(args, [&](const Work &work, i64 k, const Ring &ring) {
            fetch_scales(work, k, ring);
            copy_tiles(work, k, ring);
        });
    } else if (wave == 0) {
        for_k_tiles(args, [&](const Work &work, i64 k, const Ring &ring) {
            load_tiles(work, maps, k, ring);
        });
    } else if (RING_HAS_SCALES) {
        for_k_tiles(args, fetch_scales);
    }
}

WT_INLINE void consume(const Arguments &args) {
    Ring ring;
    WT_ROLLED
    for (u32 job = workgroup_index(); job < (u32)args.jobs; job += workgroup_count()) {
        const Work work = work_of(args, job);
        Sums sums = sum_tile(work, ring);
        WT_UNROLL
        for (auto &row : sums.of)
            gather_columns(row);
        store_job(work, job, sums);
    }
}

WT_INLINE void gemm(const Arguments &args, const Maps &maps) {
    maps.prefetch();
    start_ring(1 + RING_HAS_SCALES * WAVE_SIZE);
    if (warpgroup_index() == WARPGROUPS) {
        give_registers();
        produce(args, maps);
    } else {
        take_registers();
        consume(args);
    }
}
