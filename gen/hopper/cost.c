// Estimates a plan's time on sm_90, in cycles of the peak clock. Rates are in bytes per cycle.
#include "gen/hopper/hopper.h"

static const double LAUNCH = 6000, FINISH = 5000, LATENCY = 1600;
static const double MEMORY_RATE = 1500, L2_RATE = 5000, BOX_RATE = 8000; // the last is from L2 too
static const double FILL_RATE = 64, LDS_RATE = 128, STORE_RATE = 20;     // of one CU

// Each byte from L2 also draws power, and so lowers the clock.
static const double L2_DRAG = 0.24;

wt_cost_model wt_hopper_model(void) {
    wt_cost_model model = {
#define X(name, start) .name = (start),
        WT_COST_PARAMETERS(X)
#undef X
    };
    model.launch = LAUNCH;
    model.finish = FINISH;
    model.memory_rate = MEMORY_RATE;
    model.fabric_rate = model.l2_rate = model.store_rate = L2_RATE;
    model.flight_bytes = 1 << 16;
    return model;
}

static double parts_of(int64_t size, int part) {
    return (double)(size > 1 ? (size - 1) / part + 1 : 1);
}

// What a wave takes to widen its part of one block and one slab.
static double widening_cycles(const wt_format *format) {
    enum { WORDS = 8, PICKING_STEPS = 2 };
    static const double CYCLES_PER_STEP = 1.5;
    return format->widened * WORDS * CYCLES_PER_STEP *
           (PICKING_STEPS + format->recode_steps + format->widen_steps);
}

static wt_pace wgmma_pace(const wt_plan *plan) {
    enum { CYCLES_PER_COLUMN = 2, STORE_STEPS = 6, DRAINING = 100 };
    const wt_gemm *gemm = &plan->gemm;
    bool widens = wt_wgmma_widens(gemm), folds = wt_wgmma_folds(gemm);
    double columns = wt_side_lines(plan, WT_COLUMNS);
    double blocks = (double)wt_side_lines(plan, WT_ROWS) / WT_WARPGROUP_ROWS;
    double products = blocks * plan->tiling.tile_k / wt_slab_k(gemm);
    double multiplying =
        wt_larger(columns * CYCLES_PER_COLUMN,
                  (!widens * WT_WARPGROUP_ROWS + columns) * WT_SWIZZLED_BYTES / LDS_RATE);
    double widening = widening_cycles(&gemm->formats[WT_ROWS]),
           converting = widening + folds * columns;
    // Widening hides only in part, and not at all at the start of a k tile.
    double exposed = products * wt_smaller(multiplying, widening) / 2 + widens * DRAINING;
    double elements = blocks * columns / 2 / wt_dots(gemm); // of a lane on each SIMD
    return (wt_pace){
        .busy = wt_larger(products * wt_larger(multiplying, converting) + exposed,
                          wt_loaded_bytes(plan) / FILL_RATE),
        .alone = products * WT_WARPGROUP_WAVES / plan->waves *
                 (multiplying + converting + (widens || folds) * DRAINING),
        .epilogue = elements * (gemm->epilogue_steps + STORE_STEPS),
    };
}

void wt_hopper_pace(wt_plan *plan) {
    wt_cost_model model = wt_hopper_model();
    if (plan->tiling.pipeline == WT_WGMMA)
        plan->pace = wgmma_pace(plan);
    else
        wt_gemm_pace(plan, &model);
}

static double wgmma_cost(const wt_plan *plan, const int64_t sizes[WT_INDEX_COUNT], int cus) {
    const wt_tiling *tiling = &plan->tiling;
    const wt_gemm *gemm = &plan->gemm;
    int64_t rows = sizes[gemm->index[WT_ROWS]], columns = sizes[gemm->index[WT_COLUMNS]];
    double batch = parts_of(sizes[WT_BATCH], 1);
    double down = parts_of(rows, tiling->tile[WT_ROWS]);
    double across = parts_of(columns, tiling->tile[WT_COLUMNS]);
    double jobs = batch * down * across * tiling->split_k;
    double rounds = jobs < 0x1p52 ? parts_of((int64_t)jobs, cus) : jobs / cus;
    double steps = parts_of(sizes[WT_K], tiling->tile_k * tiling->split_k);

    double depth = batch * parts_of(sizes[WT_K], 1);
    double row_bytes = depth * (double)rows * wt_stored_bytes(gemm, WT_ROWS);
    double column_bytes = depth * (double)columns * wt_stored_bytes(gemm, WT_COLUMNS);
    double elements = batch * (double)rows * (double)columns;
    double moved = elements * (gemm->input_bytes + gemm->output_bytes);
    double partial = tiling->split_k > 1 ? elements * tiling->split_k * wt_dots(gemm) * 4 : 0;
    double stored = partial > 0 ? partial : moved;

    double step =
        wt_larger(wt_larger(plan->pace.busy, plan->pace.alone), LATENCY / (tiling->stages - 1));
    double on_cus = rounds * (steps * step + plan->pace.epilogue + stored / jobs / STORE_RATE);
    double l2 = (row_bytes * across + column_bytes * down) / BOX_RATE + stored / L2_RATE;
    double memory = (row_bytes + column_bytes + moved) / MEMORY_RATE;
    double finish = partial > 0 ? FINISH + (partial + moved) / L2_RATE : 0;
    return LAUNCH + LATENCY + wt_larger(on_cus, wt_larger(l2, memory)) + L2_DRAG * l2 +
           on_cus / 16 + finish;
}

double wt_hopper_cost(const wt_plan *plan, const int64_t sizes[WT_INDEX_COUNT], int cus) {
    if (plan->tiling.pipeline == WT_WGMMA)
        return wgmma_cost(plan, sizes, cus);
    // Ping-pong counts on an order of instructions, which NVIDIA's assembler does not keep.
    enum { PING_PONG_SLOWDOWN = 6 };
    wt_cost_model model = wt_hopper_model();
    return wt_gemm_cost(plan, &model, sizes, cus) *
           (plan->tiling.pipeline == WT_PING_PONG ? PING_PONG_SLOWDOWN : 1);
}
