#include "gen/gemm/cost.h"

#include "gen/gemm/gemm.h"

const wt_cost_model wt_cost_models[WT_TARGET_COUNT] = {
#include "gen/gemm/cost_fitted.def"
};

static const double L1_BYTES_PER_CYCLE = 64, BY_ELEMENT_SLOWDOWN = 30;

static double larger(double x, double y) {
    return x > y ? x : y;
}

static double smaller(double x, double y) {
    return x < y ? x : y;
}

// Doubles from 2^52 on are whole already.
static double round_down(double x) {
    return x < 0x1p52 ? (double)(int64_t)x : x;
}

static double round_up(double x) {
    return round_down(x) + (round_down(x) < x);
}

// Two things that overlap take a little more than the longer, and most so when they are equal.
static double overlap(double x, double y, double friction) {
    double low = smaller(x, y), high = larger(x, y);
    return low > 0 ? high + friction * low * low / high : high;
}

// One k tile

static int part_of(int first_half, int all, int half) {
    return half ? all - first_half : first_half;
}

// Each product runs beside the other wave's move before it, and then beside this wave's next.
static double ping_pong_cycles(const wt_plan *plan, const wt_cost_model *model, double matrix) {
    static const struct {
        int row_half, column_half;
        wt_side read_side;
        int read_half;
    } turns[] = {
        {0, 0, WT_ROWS, 0}, {0, 1, WT_COLUMNS, 1}, {1, 0, WT_ROWS, 1}, {1, 1, WT_COLUMNS, 0}};
    enum { TURNS = WT_COUNT_OF(turns) };
    const wt_operand *rows = &plan->operands[WT_ROWS], *columns = &plan->operands[WT_COLUMNS];
    bool direct = plan->tiling.stages > 1;
    double pieces = (double)plan->tiling.tile_k / wt_slice_k(&plan->tiling) *
                    wt_fragment_bytes(plan) / WT_PIECE_BYTES;
    double products[TURNS], moves[TURNS], cycles = 0;
    for (int i = 0; i < TURNS; i++) {
        int before = (i + TURNS - 1) % TURNS;
        const wt_operand *read = &plan->operands[turns[i].read_side];
        const wt_operand *refilled = &plan->operands[turns[before].read_side];
        products[i] = matrix / 2 / (rows->fragments * columns->fragments) *
                      part_of(rows->half_fragments, rows->fragments, turns[i].row_half) *
                      part_of(columns->half_fragments, columns->fragments, turns[i].column_half);
        moves[i] = (direct ? model->turn_1 : model->turn_0) +
                   model->turn_read * pieces *
                       part_of(read->half_fragments, read->fragments, turns[i].read_half) +
                   (direct ? model->turn_load_1 : model->turn_load_0) * refilled->loads_per_pass *
                       part_of(refilled->half_passes, refilled->passes, turns[before].read_half);
    }
    for (int i = 0; i < TURNS; i++)
        cycles += larger(products[i], moves[i]) + larger(products[i], moves[(i + 1) % TURNS]);
    return cycles;
}

static double loaded_bytes(const wt_plan *plan) {
    const wt_tiling *tiling = &plan->tiling;
    if (tiling->pipeline != WT_STREAMING)
        return plan->buffer_bytes;
    return (double)(tiling->tile[0] + tiling->tile[1]) * tiling->tile_k * wt_element_bytes(plan);
}

static double lds_cycles(const wt_plan *plan, const wt_cost_model *model) {
    const wt_tiling *tiling = &plan->tiling;
    if (tiling->pipeline == WT_STREAMING)
        return 0;
    int lines = (plan->operands[WT_ROWS].fragments + plan->operands[WT_COLUMNS].fragments) *
                tiling->instruction->m;
    double read_bytes = (double)plan->waves * lines * tiling->tile_k * wt_element_bytes(plan);
    return read_bytes / (4 * plan->target->lds[WT_LDS_READ_16]->banks) +
           loaded_bytes(plan) / 1024 *
               (tiling->stages > 1 ? model->lds_write_1 : model->lds_write_0);
}

void wt_gemm_pace(wt_plan *plan, const wt_cost_model *model) {
    const wt_tiling *tiling = &plan->tiling;
    const wt_instruction *mfma = tiling->instruction;
    bool direct = tiling->stages > 1;
    double simds = plan->target->simds_per_cu, area = (double)tiling->tile[0] * tiling->tile[1];
    double matrix = area * tiling->tile_k / (mfma->m * mfma->n * mfma->k) *
                    mfma->cycles[plan->target->id] / simds;
    double lds = lds_cycles(plan, model), bytes = loaded_bytes(plan);
    double crowding = round_up(plan->waves / simds) * simds / plan->waves;
    double steps =
        area / plan->target->wave_size / simds * (plan->gemm.epilogue_steps + model->store_steps);
    double alone = matrix * crowding, start = model->start, flight = model->flight_streaming;
    if (tiling->pipeline == WT_PING_PONG) {
        alone = ping_pong_cycles(plan, model, matrix);
        flight = model->flight_ping_pong * tiling->stages;
    } else if (tiling->pipeline == WT_INTERLEAVE) {
        alone += direct ? model->stall_1 + model->stall_lds_1 * lds
                        : model->stall_0 + model->stall_lds_0 * lds;
        flight = direct ? model->flight_1 * (tiling->stages - 0.5) : model->flight_0;
    } else {
        alone += model->stall_load * bytes / (plan->threads * WT_PIECE_BYTES);
        start += model->reduction * plan->waves * area / (mfma->m * mfma->n);
    }
    double memory_units = overlap(lds, bytes / L1_BYTES_PER_CYCLE, model->cu_friction);
    plan->pace = (wt_pace){
        .power = matrix * (mfma->m > 16 ? model->wide_mfma : 1),
        .busy = overlap(matrix, memory_units, model->cu_friction),
        .alone = alone,
        .tiles_in_flight = flight,
        .start = start,
        .epilogue = steps * model->epilogue_step,
    };
}

// A launch

typedef struct {
    const wt_plan *plan;
    const wt_cost_model *model;
    double cus, chip;     // the CUs in use, and what part of the chip's bandwidth they have
    double down, across;  // tiles of one matrix
    double rows, columns; // of a tile, that lie inside the output on average
    double line_bytes;    // of a k tile, likewise
    double latency;
} launch;

// The time for a CU to run `together` workgroups side by side.
static double round_cycles(const launch *at, double together, double k_tiles, double exposed) {
    const wt_cost_model *model = at->model;
    const wt_pace *pace = &at->plan->pace;
    double bytes = together * (at->rows + at->columns) * at->line_bytes;
    double waiting = at->latency * larger(1 / pace->tiles_in_flight, bytes / model->flight_bytes);
    double working = together > 1 ? overlap(together * pace->busy, pace->alone, model->cu_friction)
                                  : larger(pace->busy, pace->alone);
    double filling = at->latency * larger(1, bytes / model->flight_bytes);
    return (k_tiles - 1) * overlap(working, waiting, model->latency_friction) + working +
           together * pace->epilogue + exposed * (pace->start + filling);
}

// The time for the busiest CU, when each workgroup stores `stored` bytes for each element.
static double phase_cycles(const launch *at, double workgroups, double k_tiles, double stored) {
    const wt_cost_model *model = at->model;
    if (workgroups == 0)
        return 0;
    double places = at->plan->occupancy, each = round_up(workgroups / at->cus);
    double rounds = round_up(each / places), last = each - (rounds - 1) * places;
    double cycles = round_cycles(at, larger(last, 1), larger(k_tiles, 1), 1);
    if (rounds > 1)
        cycles += (rounds - 1) * round_cycles(at, places, larger(k_tiles, 1),
                                              places > 1 ? model->exposed_ends : 1);
    double tile_bytes = at->rows * at->columns * stored;
    return cycles + larger(each * tile_bytes / L1_BYTES_PER_CYCLE,
                           workgroups * tile_bytes / (at->chip * model->store_rate));
}

// The workgroups that run on a die together share the lines of a block of tiles.
static double traffic_cycles(const launch *at, double workgroups, double k_tiles) {
    const wt_plan *plan = at->plan;
    double dies = larger(1, at->chip * plan->target->dies);
    double together = larger(1, smaller(workgroups, at->cus * plan->occupancy) / dies);
    double high = smaller(smaller(at->down, together), larger(plan->band, together / at->across));
    double wide = smaller(at->across, together / high), bytes = k_tiles * at->line_bytes / at->chip;
    return larger(bytes * (at->rows + at->columns) / at->model->l2_rate,
                  bytes * (at->rows / wide + at->columns / high) / at->model->fabric_rate);
}

static double finish_cycles(const launch *at, double tiles, double slots) {
    const wt_cost_model *model = at->model;
    if (tiles == 0)
        return 0;
    double bytes =
        at->rows * at->columns *
        (slots * wt_type_bytes(at->plan->gemm.sum) + tiles * wt_type_bytes(at->plan->gemm.output));
    return model->finish + model->finish_slots * slots / tiles +
           model->finish_groups * tiles * wt_finish_parts(at->plan) / at->cus +
           bytes / (at->chip * model->fabric_rate);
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

double wt_gemm_cost(const wt_plan *plan, const wt_cost_model *model,
                    const int64_t sizes[WT_INDEX_COUNT], int cus) {
    const wt_tiling *tiling = &plan->tiling;
    const wt_gemm *gemm = &plan->gemm;
    double batch = larger((double)sizes[WT_BATCH], 1), k = larger((double)sizes[WT_K], 1);
    double rows = larger((double)sizes[gemm->index[WT_ROWS]], 1);
    double columns = larger((double)sizes[gemm->index[WT_COLUMNS]], 1);
    double k_tiles = round_up(k / tiling->tile_k), k_bytes = k * wt_element_bytes(plan);
    launch at = {.plan = plan,
                 .model = model,
                 .cus = cus,
                 .chip = smaller(1, (double)cus / plan->target->default_cus),
                 .down = round_up(rows / tiling->tile[WT_ROWS]),
                 .across = round_up(columns / tiling->tile[WT_COLUMNS]),
                 .line_bytes = k_bytes / k_tiles};
    at.rows = rows / at.down;
    at.columns = columns / at.across;
    double cold = (rows + columns) / (rows * at.across + columns * at.down);
    at.latency = model->near_latency + model->far_latency * smaller(1, model->coldness * cold);

    double tiles = batch * at.down * at.across,
           stored = wt_type_bytes(gemm->output) + gemm->input_bytes;
    double whole = tiles, workers = 0, share = 0, slots = 0;
    if (tiling->stream_k) {
        double places = at.cus * plan->occupancy;
        whole = round_down(tiles / places) * places;
        share =
            larger(round_up((tiles - whole) * k_tiles / places), smaller(k_tiles, WT_LEAST_SHARE));
        workers = round_up((tiles - whole) * k_tiles / share);
        slots = workers + (round_down(k_tiles / share) * share < k_tiles ? tiles - whole : 0);
    } else if (tiling->split_k > 1) {
        whole = 0;
        share = round_up(k_tiles / tiling->split_k);
        slots = workers = tiles * tiling->split_k;
    }
    double partial = wt_type_bytes(gemm->sum) * slots / larger(workers, 1);
    double on_cus =
        phase_cycles(&at, whole, k_tiles, stored) + phase_cycles(&at, workers, share, partial);
    if (slots > workers) // some workers start twice
        on_cus += plan->pace.start + at.latency + plan->pace.epilogue;
    double memory = batch * ((rows + columns) * k_bytes + rows * columns * stored) /
                    (at.chip * model->memory_rate);
    double on_chip = larger(memory, traffic_cycles(&at, whole + workers, tiles * k_tiles));
    double cycles = overlap(on_cus, on_chip + plan->pace.start + at.latency, model->chip_friction);
    double at_limit = model->power_busy * tiles * k_tiles * plan->pace.power / at.cus +
                      model->power_idle * cycles;
    cycles = larger(cycles, at_limit) * (goes_by_element(plan, sizes) ? BY_ELEMENT_SLOWDOWN : 1);
    // A plan with a workspace loses a tie, since its caller has to provide one.
    return model->launch + cycles + finish_cycles(&at, tiles - whole, slots) +
           wt_plan_uses_workspace(plan);
}

double wt_plan_cost(const wt_plan *plan, const int64_t sizes[WT_INDEX_COUNT], int cus) {
    return wt_gemm_cost(plan, &wt_cost_models[plan->target->id], sizes, cus);
}
