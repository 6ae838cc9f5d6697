#include "gen/gemm/cost.h"

#include "gen/gemm/gemm.h"

const wt_cost_model wt_cost_models[WT_TARGET_COUNT] = {
#include "gen/gemm/cost_fitted.def"
};

static const double L1_BYTES = 32768, L1_BYTES_PER_CYCLE = 64, SECTOR_BYTES = 64;
enum { SMALL_GFX942_CUS = 80 };
static const double BY_ELEMENT_SLOWDOWN = 30;
static const double SCALE_TABLE_LATENCIES = 1.5; // to fill the first one in LDS

// What a vector instruction takes, and the part of an MFMA's cycles in which one can issue.
static const double VECTOR_CYCLES = 4, OPEN_PART = 0.75;

// Doubles from 2^52 on are whole already.
static double round_down(double x) {
    return x < 0x1p52 ? (double)(int64_t)x : x;
}

static double round_up(double x) {
    return round_down(x) + (round_down(x) < x);
}

// Two things that overlap take a little more than the longer, and most so when they are equal.
static double overlap(double x, double y, double friction) {
    double low = wt_smaller(x, y), high = wt_larger(x, y);
    return low > 0 ? high + friction * low * low / high : high;
}

// One k tile

static int part_of(int first_half, int all, int half) {
    return half ? all - first_half : first_half;
}

// A wave's vector instructions in a k tile, to convert one side.
static double converting_steps(const wt_plan *plan, wt_side side) {
    enum { SCALE_LOAD_STEPS = 8, STREAMED_CODE_STEPS = 2 };
    const wt_format *format = &plan->gemm.formats[side];
    const wt_share *share = &plan->shares[side];
    bool streaming = plan->tiling.pipeline == WT_STREAMING;
    wt_scale_table table = wt_scale_table_of(plan, side);
    double fragments = (double)share->fragments * plan->tiling.tile_k / wt_slice_k(&plan->tiling) /
                       (streaming ? plan->waves : 1);
    double widened = fragments * wt_fragment_k(plan) / 4;
    double scale_loads =
        streaming ? fragments * wt_divide_up(table.per_fragment, table.lines) * format->scale_loads
                  : (double)table.passes * table.line_registers / plan->chunk_tiles;
    return format->widen_steps * widened +
           format->recode_steps * (streaming ? widened : share->loads * WT_PIECE_BYTES / 4.0) +
           (streaming && format->scaling == WT_MICROSCALED ? STREAMED_CODE_STEPS
                                                           : SCALE_LOAD_STEPS) *
               scale_loads;
}

// The cycles of a SIMD that a wave takes to multiply a k tile. Folds mostly hide behind the MFMAs,
// but not where reads and refills take those gaps.
static double multiplying_cycles(const wt_plan *plan) {
    const wt_gemm *gemm = &plan->gemm;
    const wt_tiling *tiling = &plan->tiling;
    int rows = plan->shares[WT_ROWS].fragments, columns = plan->shares[WT_COLUMNS].fragments;
    double slices = (double)tiling->tile_k / wt_slice_k(tiling) /
                    (tiling->pipeline == WT_STREAMING ? plan->waves : 1);
    double mfma = tiling->k_pack * wt_mfma_cycles(plan), ones = gemm->shifted * rows * mfma;
    bool by_column = wt_scale_table_of(plan, WT_COLUMNS).lines < plan->vector;
    double fold = gemm->folds * (1.25 + by_column + gemm->shifted) * VECTOR_CYCLES *
                  wt_result_sums(tiling->instruction, plan->target);
    double open = tiling->pipeline == WT_INTERLEAVE ? 0 : mfma * OPEN_PART;
    return slices * (ones + rows * columns * (mfma + wt_larger(0, fold - open)));
}

// Each product runs beside the other wave's move before it, and then beside this wave's next.
static double ping_pong_cycles(const wt_plan *plan, const wt_cost_model *model) {
    static const struct {
        int row_half, column_half;
        wt_side read_side;
        int read_half;
    } turns[] = {
        {0, 0, WT_ROWS, 0}, {0, 1, WT_COLUMNS, 1}, {1, 0, WT_ROWS, 1}, {1, 1, WT_COLUMNS, 0}};
    enum { TURNS = WT_COUNT_OF(turns) };
    const wt_share *rows = &plan->shares[WT_ROWS], *columns = &plan->shares[WT_COLUMNS];
    bool direct = plan->tiling.stages > 1;
    double products[TURNS], moves[TURNS], cycles = 0, multiplying = multiplying_cycles(plan);
    for (int i = 0; i < TURNS; i++) {
        int before = (i + TURNS - 1) % TURNS;
        wt_side side = turns[i].read_side;
        const wt_share *read = &plan->shares[side];
        const wt_share *refilled = &plan->shares[turns[before].read_side];
        double fragments = part_of(read->half_fragments, read->fragments, turns[i].read_half);
        double reads = (double)plan->tiling.tile_k / wt_slice_k(&plan->tiling) *
                       wt_fragment_k(plan) * plan->operands[side].bits / (8 * WT_PIECE_BYTES);
        products[i] = multiplying / (rows->fragments * columns->fragments) *
                      part_of(rows->half_fragments, rows->fragments, turns[i].row_half) *
                      part_of(columns->half_fragments, columns->fragments, turns[i].column_half);
        moves[i] =
            (direct ? model->turn_1 : model->turn_0) + model->turn_read * reads * fragments +
            (direct ? model->turn_load_1 : model->turn_load_0) *
                part_of(refilled->half_loads, refilled->loads, turns[before].read_half) +
            converting_steps(plan, side) * fragments / read->fragments * VECTOR_CYCLES / OPEN_PART;
    }
    for (int i = 0; i < TURNS; i++)
        cycles += wt_larger(products[i], moves[i]) + wt_larger(products[i], moves[(i + 1) % TURNS]);
    return cycles;
}

static double loaded_bytes(const wt_plan *plan) {
    const wt_tiling *tiling = &plan->tiling;
    if (tiling->pipeline != WT_STREAMING)
        return plan->buffer_bytes;
    return tiling->tile_k * (tiling->tile[WT_ROWS] * wt_stored_bytes(&plan->gemm, WT_ROWS) +
                             tiling->tile[WT_COLUMNS] * wt_stored_bytes(&plan->gemm, WT_COLUMNS));
}

static double lds_cycles(const wt_plan *plan, const wt_cost_model *model) {
    const wt_tiling *tiling = &plan->tiling;
    if (tiling->pipeline == WT_STREAMING)
        return 0;
    double bits = 0;
    for (int side = 0; side < WT_SIDES; side++)
        bits += plan->shares[side].fragments * tiling->instruction->m * plan->operands[side].bits;
    return plan->waves * bits / 8 * tiling->tile_k /
               (4 * plan->target->lds[WT_LDS_READ_16]->banks) +
           loaded_bytes(plan) / 1024 *
               (tiling->stages > 1 ? model->lds_write_1 : model->lds_write_0);
}

void wt_gemm_pace(wt_plan *plan, const wt_cost_model *model) {
    const wt_tiling *tiling = &plan->tiling;
    const wt_instruction *mfma = tiling->instruction;
    bool direct = tiling->stages > 1;
    double simds = plan->target->simds_per_cu, area = (double)tiling->tile[0] * tiling->tile[1];
    double accumulators = wt_dots(&plan->gemm) * area / (mfma->m * mfma->n);
    double matrix = accumulators * tiling->tile_k / mfma->k * wt_mfma_cycles(plan) / simds;
    double multiplying = multiplying_cycles(plan), lds = lds_cycles(plan, model);
    double converting =
        VECTOR_CYCLES * (converting_steps(plan, WT_ROWS) + converting_steps(plan, WT_COLUMNS));
    double bytes = loaded_bytes(plan), hidden = wt_smaller(converting, multiplying * OPEN_PART);
    double steps =
        area / plan->target->wave_size / simds * (plan->gemm.epilogue_steps + model->store_steps);
    double alone = round_up(plan->waves / simds) * (multiplying + converting);
    double start = model->start, flight = model->flight_streaming;
    if (tiling->pipeline == WT_PING_PONG) {
        alone = ping_pong_cycles(plan, model);
        flight = model->flight_ping_pong * (tiling->stages - tiling->realign);
    } else if (tiling->pipeline == WT_INTERLEAVE) {
        alone += direct ? model->stall_1 + model->stall_lds_1 * lds
                        : model->stall_0 + model->stall_lds_0 * lds;
        flight = direct ? model->flight_1 * (tiling->stages - 1) : model->flight_0;
    } else {
        alone += model->stall_load * bytes / (plan->threads * WT_PIECE_BYTES);
        start += model->reduction * plan->waves * accumulators;
    }
    double memory_units = overlap(lds, bytes / L1_BYTES_PER_CYCLE, model->cu_friction);
    double vector_units = plan->waves / simds * (multiplying + converting - hidden);
    plan->pace = (wt_pace){
        .power = matrix * (mfma->m > 16 ? model->wide_mfma : 1),
        .busy = overlap(vector_units, memory_units, model->cu_friction),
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
    double row_bytes, column_bytes; // that each side has in a k tile, likewise
    double cached_bytes;            // of the cache lines that both lie in
    double latency;
} launch;

// The time for a CU to run `together` workgroups side by side.
static double round_cycles(const launch *at, double together, double k_tiles, double exposed) {
    const wt_cost_model *model = at->model;
    const wt_pace *pace = &at->plan->pace;
    double bytes = together * at->cached_bytes;
    // A pipeline that drains needs whole trips to memory for a tile.
    double trips = 1 + model->extra_trips * (round_up(at->cached_bytes / L1_BYTES) - 1);
    double waiting =
        at->latency *
        wt_larger((at->plan->tiling.pipeline == WT_INTERLEAVE ? trips : 1) / pace->tiles_in_flight,
                  bytes / model->flight_bytes);
    double working = together > 1 ? overlap(together * pace->busy, pace->alone, model->cu_friction)
                                  : wt_larger(pace->busy, pace->alone);
    double filling = at->latency * wt_larger(1, bytes / model->flight_bytes);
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
    double cycles = round_cycles(at, wt_larger(last, 1), wt_larger(k_tiles, 1), 1);
    if (rounds > 1)
        cycles += (rounds - 1) * round_cycles(at, places, wt_larger(k_tiles, 1),
                                              places > 1 ? model->exposed_ends : 1);
    double tile_bytes = at->rows * at->columns * stored;
    return cycles + wt_larger(each * tile_bytes / L1_BYTES_PER_CYCLE,
                              workgroups * tile_bytes / (at->chip * model->store_rate));
}

// The workgroups that run on a die together share the lines of a block of tiles.
static double traffic_cycles(const launch *at, double workgroups, double k_tiles) {
    const wt_plan *plan = at->plan;
    double dies = wt_larger(1, at->chip * plan->target->dies);
    double together = wt_larger(1, wt_smaller(workgroups, at->cus * plan->occupancy) / dies);
    double high =
        wt_smaller(wt_smaller(at->down, together), wt_larger(plan->band, together / at->across));
    double wide = wt_smaller(at->across, together / high), steps = k_tiles / at->chip;
    return wt_larger(steps * at->cached_bytes / at->model->l2_rate,
                     steps * (at->row_bytes / wide + at->column_bytes / high) /
                         at->model->fabric_rate);
}

static double finish_cycles(const launch *at, double tiles, double slots) {
    const wt_cost_model *model = at->model;
    const wt_gemm *gemm = &at->plan->gemm;
    if (tiles == 0)
        return 0;
    double bytes = at->rows * at->columns *
                   (slots * wt_dots(gemm) * wt_type_bytes(gemm->sum) + tiles * gemm->output_bytes);
    // One that reduces has a workgroup for each tile, which takes the slots one by one.
    double by_tile = gemm->tiled_reductions == 0
                         ? 0
                         : at->plan->pace.epilogue + slots / tiles * at->latency +
                               bytes / wt_smaller(tiles, at->cus) / L1_BYTES_PER_CYCLE;
    return model->finish + by_tile + model->finish_slots * slots / tiles +
           model->finish_groups * tiles * wt_finish_parts(at->plan) / at->cus +
           bytes / (at->chip * model->fabric_rate);
}

// An operand's stride is taken to be dense. Only its low bits count.
static int stride_bytes(const wt_gemm *gemm, const wt_source *source,
                        const int64_t sizes[WT_INDEX_COUNT]) {
    int elements = (int)(sizes[source->along_k ? WT_K : gemm->index[source->side]] % 1024);
    return wt_divide_up(elements * wt_types[gemm->formats[source->side].stored].bits, 8);
}

// Loads straight to LDS need rows that start on 4 bytes.
static bool goes_by_element(const wt_plan *plan, const int64_t sizes[WT_INDEX_COUNT]) {
    for (int i = 0; i < plan->gemm.operand_count && plan->tiling.stages > 1; i++)
        if (stride_bytes(&plan->gemm, &plan->gemm.sources[i], sizes) % 4 != 0)
            return true;
    return false;
}

// A line of a k tile fetches whole cache lines, and more of them unless it starts on one.
static double cached_bytes(const wt_plan *plan, wt_side side, const int64_t sizes[WT_INDEX_COUNT],
                           double k) {
    const wt_gemm *gemm = &plan->gemm;
    const wt_format *format = &gemm->formats[side];
    double bytes = k * wt_types[format->stored].bits / 8, scales = 0;
    int grain =
        wt_lowest_bit(stride_bytes(gemm, &gemm->sources[side], sizes) | WT_CACHE_LINE_BYTES);
    if (plan->tiling.realign && grain >= WT_PIECE_BYTES)
        grain = WT_CACHE_LINE_BYTES;
    double across = plan->tiling.tile[side] * wt_types[format->stored].bits / 8.0;
    if (gemm->sources[side].along_k)
        bytes += WT_CACHE_LINE_BYTES - wt_smaller(grain, bytes);
    else
        bytes *= 1 + (WT_CACHE_LINE_BYTES - wt_min(grain, wt_lowest_bit((int)across))) / across;
    double fetches = plan->tiling.pipeline != WT_STREAMING ? 1.0 / plan->chunk_tiles
                     : format->scaling == WT_DEQUANTISED   ? plan->waves
                                                           : 1;
    if (format->scales_along_k)
        scales = (double)WT_CACHE_LINE_BYTES / format->group_lines * fetches;
    return (bytes + scales) * (1 + wt_is_paired(gemm, side));
}

// A store costs whole sectors, which the runs of a wave's own vectors may not fill.
static double sectors_over_bytes(const wt_plan *plan) {
    int run = plan->vector * wt_type_bytes(plan->gemm.output) * plan->target->wave_size /
              plan->tiling.instruction->m;
    return plan->stored_vector ? 1 : wt_larger(1, SECTOR_BYTES / run);
}

double wt_gemm_cost(const wt_plan *plan, const wt_cost_model *model,
                    const int64_t sizes[WT_INDEX_COUNT], int cus) {
    const wt_tiling *tiling = &plan->tiling;
    const wt_gemm *gemm = &plan->gemm;
    double batch = wt_larger((double)sizes[WT_BATCH], 1), k = wt_larger((double)sizes[WT_K], 1);
    double rows = wt_larger((double)sizes[gemm->index[WT_ROWS]], 1);
    double columns = wt_larger((double)sizes[gemm->index[WT_COLUMNS]], 1);
    double k_tiles = round_up(k / tiling->tile_k), depth = k / k_tiles;
    double row_bytes = wt_stored_bytes(gemm, WT_ROWS),
           column_bytes = wt_stored_bytes(gemm, WT_COLUMNS);
    launch at = {.plan = plan,
                 .model = model,
                 .cus = cus,
                 .chip = wt_smaller(1, (double)cus / plan->target->default_cus),
                 .down = round_up(rows / tiling->tile[WT_ROWS]),
                 .across = round_up(columns / tiling->tile[WT_COLUMNS])};
    at.rows = rows / at.down;
    at.columns = columns / at.across;
    at.row_bytes = at.rows * depth * row_bytes;
    at.column_bytes = at.columns * depth * column_bytes;
    at.cached_bytes = at.rows * cached_bytes(plan, WT_ROWS, sizes, depth) +
                      at.columns * cached_bytes(plan, WT_COLUMNS, sizes, depth);
    double operands = k * (rows * row_bytes + columns * column_bytes);
    double cold = operands / (k_tiles * at.down * at.across * (at.row_bytes + at.column_bytes));
    at.latency = model->near_latency + model->far_latency * wt_smaller(1, model->coldness * cold);

    double tiles = batch * at.down * at.across, stored = gemm->output_bytes + gemm->input_bytes;
    double whole = tiles, workers = 0, share = 0, slots = 0;
    if (tiling->stream_k) {
        double places = at.cus * plan->occupancy;
        whole = round_down(tiles / places) * places;
        share = wt_larger(round_up((tiles - whole) * k_tiles / places),
                          wt_smaller(k_tiles, WT_LEAST_SHARE));
        workers = round_up((tiles - whole) * k_tiles / share);
        slots = workers + (round_down(k_tiles / share) * share < k_tiles ? tiles - whole : 0);
    } else if (tiling->split_k > 1) {
        whole = 0;
        share = round_up(k_tiles / tiling->split_k);
        slots = workers = tiles * tiling->split_k;
    }
    double partial = wt_dots(gemm) * wt_type_bytes(gemm->sum) * slots / wt_larger(workers, 1);
    double touched = gemm->output_bytes * sectors_over_bytes(plan) + gemm->input_bytes;
    double on_cus =
        phase_cycles(&at, whole, k_tiles, touched) + phase_cycles(&at, workers, share, partial);
    if (slots > workers) // some workers start twice
        on_cus += plan->pace.start + at.latency + plan->pace.epilogue;
    double memory = batch * (operands + rows * columns * stored) / (at.chip * model->memory_rate);
    double on_chip = wt_larger(memory, traffic_cycles(&at, whole + workers, tiles * k_tiles));
    double cycles = overlap(on_cus, on_chip + plan->pace.start + at.latency, model->chip_friction);
    double at_limit = model->power_busy * tiles * k_tiles * plan->pace.power / at.cus +
                      model->power_idle * cycles;
    cycles = wt_larger(cycles, at_limit) * (goes_by_element(plan, sizes) ? BY_ELEMENT_SLOWDOWN : 1);
    if (tiling->pipeline != WT_STREAMING && wt_has_scales(gemm))
        cycles += SCALE_TABLE_LATENCIES * at.latency;
    // The simpler plan wins a tie.
    return model->launch + cycles + finish_cycles(&at, tiles - whole, slots) +
           wt_plan_shares_k(plan) + tiling->realign;
}

// The gfx942 with 80 CUs is no partition of the large one. It has half of its L2s and most of its
// memory's rate, and a clock so low that power is no limit.
static wt_cost_model of_small_gfx942(wt_cost_model model, double part_of_cus) {
    static const double CLOCK = 0.61, L2S = 0.5, MEMORY = 0.83;
    model.launch *= CLOCK;
    model.finish *= CLOCK;
    model.far_latency *= CLOCK;
    model.memory_rate *= MEMORY / CLOCK / part_of_cus;
    model.fabric_rate = model.memory_rate;
    model.l2_rate *= L2S / part_of_cus;
    model.store_rate *= L2S / part_of_cus;
    model.power_busy = model.power_idle = 0;
    return model;
}

double wt_gemm_fitted_cost(const wt_plan *plan, const int64_t sizes[WT_INDEX_COUNT], int cus) {
    const wt_cost_model *model = &wt_cost_models[plan->target->id];
    if (plan->target->id != WT_GFX942 || cus != SMALL_GFX942_CUS)
        return wt_gemm_cost(plan, model, sizes, cus);
    wt_cost_model small = of_small_gfx942(*model, (double)cus / plan->target->default_cus);
    return wt_gemm_cost(plan, &small, sizes, cus);
}
