// The planner's cost model, in cycles. It only has to rank plans, and to be quick.
#include "gen/gemm/gemm.h"

static const double LOAD_LATENCY = 1100, L1_BYTES_PER_CYCLE = 64, LDS_WRITE_BYTES_PER_CYCLE = 100;
static const double BARRIER = 60, ISSUE = 4, START = 500, LAUNCH_MICROSECONDS = 2;
static const double BY_ELEMENT_SLOWDOWN = 30;

static double larger(double x, double y) {
    return x > y ? x : y;
}

static double smaller(double x, double y) {
    return x < y ? x : y;
}

// Doubles from 2^52 on are whole already.
static double round_up(double x) {
    double whole = x < 0x1p52 ? (double)(int64_t)x : x;
    return whole + (whole < x);
}

void wt_gemm_time(wt_plan *plan) {
    const wt_tiling *tiling = &plan->tiling;
    const wt_target *target = plan->target;
    const wt_operand *rows = &plan->operands[WT_ROWS], *columns = &plan->operands[WT_COLUMNS];
    bool streaming = tiling->pipeline == WT_STREAMING;
    double simds = target->simds_per_cu, area = (double)tiling->tile[0] * tiling->tile[1];
    double crowding = round_up(plan->waves / simds) * simds / plan->waves;

    const wt_instruction *mfma = tiling->instruction;
    double matrix =
        area * tiling->tile_k / (mfma->m * mfma->n * mfma->k) * mfma->cycles[target->id] / simds;
    double bytes =
        (double)(tiling->tile[0] + tiling->tile[1]) * tiling->tile_k * wt_element_bytes(plan);
    double read_bytes = (double)plan->waves * (rows->fragments + columns->fragments) * mfma->m *
                        tiling->tile_k * wt_element_bytes(plan);
    double lds = streaming ? 0
                           : read_bytes / (4 * target->lds[WT_LDS_READ_16]->banks) +
                                 bytes / LDS_WRITE_BYTES_PER_CYCLE;
    double l1 = bytes / L1_BYTES_PER_CYCLE;
    double busy = larger(matrix, larger(lds, l1));
    busy += 0.1 * (matrix + lds + l1 - busy);
    if (tiling->pipeline == WT_INTERLEAVE && tiling->stages == 1)
        busy *= 1.08;
    int barriers = streaming                          ? 0
                   : tiling->pipeline == WT_PING_PONG ? 1
                   : tiling->stages > 1               ? 1
                                                      : 2;
    double alone = larger(busy, matrix * crowding) + barriers * BARRIER;
    plan->k_tile = (wt_duration){
        (float)busy, (float)larger(alone, LOAD_LATENCY / larger(1, tiling->stages - 0.5))};

    double stores =
        area * (wt_type_bytes(plan->gemm.output) + plan->gemm.input_bytes) / L1_BYTES_PER_CYCLE;
    double steps = area / target->wave_size / simds * (plan->gemm.epilogue_steps + 3) * ISSUE;
    double ends = larger(stores, steps) + l1;
    plan->ends = (wt_duration){(float)ends, (float)(ends + START + 2 * LOAD_LATENCY)};
}

// The time for each CU to run its part of some workgroups of `k_tiles` turns each.
static double cycles_of(const wt_plan *plan, double workgroups, double k_tiles, int cus) {
    double each = round_up(workgroups / cus), rounds = round_up(each / plan->occupancy);
    return larger(each * (k_tiles * plan->k_tile.busy + plan->ends.busy),
                  rounds * (k_tiles * plan->k_tile.alone + plan->ends.alone));
}

// Loads straight to LDS need rows that start on 4 bytes. The strides are taken to be dense.
static bool goes_by_element(const wt_plan *plan, const int64_t sizes[WT_INDEX_COUNT]) {
    for (int side = 0; side < WT_SIDES && plan->tiling.stages > 1; side++) {
        int64_t stride = sizes[plan->gemm.along_k[side] ? WT_K : plan->gemm.index[side]];
        if (stride % 4 * wt_element_bytes(plan) % 4 != 0)
            return true;
    }
    return false;
}

double wt_plan_cost(const wt_plan *plan, const int64_t sizes[WT_INDEX_COUNT], int cus) {
    const wt_tiling *tiling = &plan->tiling;
    const wt_target *target = plan->target;
    double batch = (double)sizes[WT_BATCH], k = (double)sizes[WT_K];
    double rows = (double)sizes[plan->gemm.index[WT_ROWS]];
    double columns = (double)sizes[plan->gemm.index[WT_COLUMNS]];
    double tiles = batch * round_up(rows / tiling->tile[WT_ROWS]) *
                   round_up(columns / tiling->tile[WT_COLUMNS]);
    double k_tiles = round_up(k / tiling->tile_k), slots = 0, cycles = 0;
    if (tiling->stream_k) {
        double workers = (double)cus * plan->occupancy;
        double whole = (round_up((tiles + 1) / workers) - 1) * workers, shared = tiles - whole;
        double share =
            larger(round_up(shared * k_tiles / workers), smaller(k_tiles, WT_LEAST_SHARE));
        workers = round_up(shared * k_tiles / larger(share, 1));
        cycles = cycles_of(plan, whole, k_tiles, cus) + cycles_of(plan, workers, share, cus) +
                 plan->ends.alone;
        slots = workers + shared;
    } else {
        cycles = cycles_of(plan, tiles * tiling->split_k, round_up(k_tiles / tiling->split_k), cus);
        slots = tiling->split_k > 1 ? tiles * tiling->split_k : 0;
    }
    if (goes_by_element(plan, sizes))
        cycles *= BY_ELEMENT_SLOWDOWN;

    double rate = target->memory_bytes_per_cycle * smaller(1, (double)cus / target->default_cus);
    double bytes =
        batch * ((rows + columns) * k * wt_element_bytes(plan) +
                 rows * columns * (wt_type_bytes(plan->gemm.output) + plan->gemm.input_bytes));
    double memory = bytes / rate + plan->ends.alone;
    cycles = larger(cycles, memory) + 0.1 * smaller(cycles, memory);

    double launch = LAUNCH_MICROSECONDS * 1000 * target->gigahertz;
    double partial_bytes =
        slots * batch * rows * columns / larger(tiles, 1) * wt_type_bytes(plan->gemm.sum);
    if (wt_plan_uses_workspace(plan))
        cycles += launch + 2 * LOAD_LATENCY + 2 * partial_bytes / rate;
    return launch + cycles;
}
