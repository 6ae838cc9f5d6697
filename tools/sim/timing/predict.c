#include "tools/sim/timing/predict.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "tools/sim/timing/cost.h"
#include "tools/sim/timing/rounds.h"

enum {
    // Raise it with any change to the model that fitted.def does not show.
    MODEL_REVISION = 2,
    MAX_REPLAYED_OPS = 1 << 20, // above which a CU does not run a second set of workgroups
};

typedef struct {
    const timing_parameters *parameters;
    const timing_sample *sample;
    timing_product product;
    timing_totals totals; // of all workgroups
    double reaching[TIMING_MAX_STREAMS][TIMING_PIPE_COUNT], far_ns[TIMING_MAX_STREAMS];
    timing_phase phases[TIMING_MAX_PHASES];
    unsigned phase_count;
    const timing_observer *observer;
} model;

// A launch at one clock.
typedef struct {
    double ghz;
    timing_cu_result cu; // of the CU that works longest
    double loop_utilisation;
} outcome;

static void add_totals(timing_totals *sum, double factor, const timing_totals *term) {
    for (int input = 0; input < CO_INPUT_COUNT; input++)
        sum->mfma_cycles[input] += factor * term->mfma_cycles[input];
    for (int stream = 0; stream < TIMING_MAX_STREAMS; stream++)
        sum->lines[stream] += factor * term->lines[stream];
    sum->wide_mfma_cycles += factor * term->wide_mfma_cycles;
    sum->flops += factor * term->flops;
    sum->written_bytes += factor * term->written_bytes;
}

static void find_totals(model *m) {
    const timing_sample *sample = m->sample;
    for (unsigned kind = 0; kind < sample->kind_count; kind++) {
        double selector[TIMING_MAX_KINDS] = {0}, share = 0;
        selector[kind] = 1;
        for (const timing_probe *p = sample->probes; p < sample->probes + sample->probe_count; p++)
            share += (double)p->count * timing_interpolate(sample, selector, p->length);
        add_totals(&m->totals, share, &sample->kinds[kind].totals);
    }
}

static bool was_written(const wtsim_timing *timing, uint64_t address) {
    for (size_t i = 0; i < SIM_COUNT(timing->written); i++)
        if (timing->written[i] == address)
            return true;
    return false;
}

// A benchmark uses its copies of the buffers in turn, and the MALL keeps them if it can hold all.
static double share_from_hbm(const model *m) {
    double bytes = 0;
    for (unsigned i = 0; i < m->sample->streams.count; i++)
        bytes += (double)m->sample->streams.list[i].bytes;
    if (m->product.mall_bytes == 0)
        return 1;
    return MAX(0, MIN(1, WTSIM_ROTATED_COPIES * bytes / m->product.mall_bytes - 0.5));
}

// Each byte comes from HBM once, and from the MALL after that. What an earlier kernel of the
// sequence wrote is still in the MALL.
static void follow_streams(model *m, const wtsim_timing *earlier) {
    const timing_sample *sample = m->sample;
    const timing_product *product = &m->product;
    double shared_wait = m->parameters->shared_wait;
    for (unsigned i = 0; i < TIMING_MAX_STREAMS; i++) {
        double size = (double)sample->streams.list[i].bytes;
        double read = m->totals.lines[i] * timing_line_bytes(sample->device.target.processor);
        double missing = 1 - sample->sharing[i].shared - sample->sharing[i].kept;
        double cold =
            read * missing > size && product->mall_bytes > 0 ? size / (read * missing) : 1;
        cold *= share_from_hbm(m);
        if (size < product->mall_bytes && was_written(earlier, sample->streams.list[i].address))
            cold = 0;
        m->reaching[i][TIMING_FABRIC] = missing;
        m->reaching[i][TIMING_HBM] = missing * cold;
        // Those that share a line, in this L2 or from another XCD, wait for part of its way.
        double waiting = missing + shared_wait * sample->sharing[i].shared;
        double from_hbm = MIN(1, cold * (1 + shared_wait * (product->xcds - 1)));
        m->far_ns[i] =
            waiting * (product->mall_ns + from_hbm * (product->hbm_ns - product->mall_ns));
    }
}

// A CU gets its workgroups' share of each bandwidth.
static timing_surroundings surround(const model *m, double ghz, double running, unsigned resident) {
    const timing_parameters *parameters = m->parameters;
    const timing_product *product = &m->product;
    double sharers = running / resident,
           line = timing_line_bytes(m->sample->device.target.processor);
    double l2 = MAX(1, sharers / product->xcds) / product->l2_bytes_per_cycle; // cycles per byte
    double fabric = MAX(sharers, product->xcds) * ghz / (1000 * product->fabric_tbs);
    double hbm = sharers * ghz / (1000 * product->hbm_tbs);
    timing_surroundings around = {
        .l1_cycles = product->l1_cycles,
        .l2_cycles = product->l2_cycles,
        .line_cycles = {line * l2, line * fabric, line * hbm},
        .sector_cycles = TIMING_SECTOR_BYTES * l2 * parameters->store_cost,
        .write_back_cycles = TIMING_SECTOR_BYTES * hbm * parameters->write_back_cost,
        .atomic_sector_cycles = TIMING_SECTOR_BYTES * fabric * parameters->atomic_cost,
        .atomic_cycles = product->l2_cycles + product->hbm_ns * ghz,
        .queueing = parameters->queueing,
    };
    for (unsigned i = 0; i < TIMING_MAX_STREAMS; i++) {
        memcpy(around.streams[i].reaching, m->reaching[i], sizeof m->reaching[i]);
        around.streams[i].far_cycles = m->far_ns[i] * ghz;
    }
    return around;
}

// One round of a phase. Where many follow each other, workgroups that share a CU fall out of step
// and hide each other's start and end, which a second set of them shows.
static bool run_round(const model *m, unsigned kind, timing_phase phase, outcome *out) {
    const timing_trace *trace = &m->sample->kinds[kind];
    unsigned resident = (unsigned)ceil(phase.running / m->product.compute_units - 0.01);
    resident = MIN(MAX(resident, 1), m->sample->per_cu);
    size_t ops = trace->waves[0].count * trace->wave_count * resident;
    unsigned sets = resident > 1 && phase.rounds >= 2 && ops < MAX_REPLAYED_OPS ? 2 : 1;
    timing_surroundings around = surround(m, out->ghz, phase.running, resident);
    timing_cu_job job = {.trace = trace,
                         .around = &around,
                         .resident = resident,
                         .total = sets * resident,
                         .dispatch_cycles = m->parameters->dispatch_ns * out->ghz,
                         .observer = m->observer};
    timing_cu_result all;
    if (!timing_extrapolate_cu(job, &all, &out->loop_utilisation))
        return false;
    out->cu = (timing_cu_result){0};
    timing_add_result(&out->cu, 1.0 / sets, &all);
    out->cu.drain_cycles = all.drain_cycles;
    return true;
}

static bool find_phases(model *m) {
    const timing_sample *sample = m->sample;
    double durations[TIMING_MAX_KINDS] = {1};
    double places = (double)m->product.compute_units * sample->per_cu;
    timing_phase full = {MIN((double)sample->workgroups, places), 1};
    for (unsigned kind = 0; sample->kind_count > 1 && kind < sample->kind_count; kind++) {
        outcome out = {.ghz = m->product.peak_ghz};
        if (!run_round(m, kind, full, &out))
            return false;
        durations[kind] = out.cu.cycles;
    }
    double typical = durations[sample->typical];
    for (unsigned kind = 0; kind < sample->kind_count; kind++)
        durations[kind] /= typical;
    m->phase_count = timing_find_phases(sample, durations, m->phases);
    return m->phase_count > 0;
}

static void add_wait(timing_cu_result *cu, wtsim_use use, double cycles) {
    cu->cycles += cycles;
    cu->spent[use] += cycles;
}

static bool run_launch(const model *m, double ghz, outcome *total) {
    *total = (outcome){.ghz = ghz};
    double drain = 0;
    for (unsigned i = 0; i < m->phase_count; i++) {
        outcome round = {.ghz = ghz};
        if (!run_round(m, m->sample->typical, m->phases[i], &round))
            return false;
        timing_add_result(&total->cu, m->phases[i].rounds, &round.cu);
        drain = round.cu.drain_cycles;
        if (i == 0)
            total->loop_utilisation = round.loop_utilisation;
    }
    // Write-backs overlap later work, but they share HBM with the reads, and the last must finish.
    add_wait(&total->cu, WTSIM_USE_MEMORY_WAIT,
             MAX(drain, total->cu.pipe_busy[TIMING_HBM] - total->cu.cycles));
    double code_kib = m->sample->kinds[m->sample->typical].code_bytes / 1024.0;
    add_wait(&total->cu, WTSIM_USE_LAUNCH,
             ghz * (1000 * m->product.launch_us + code_kib * m->parameters->fetch_ns_per_kib));
    return true;
}

// The clock that the power limit allows, if the launch takes this many cycles. Past a certain load
// a cycle's length grows in step with the share of cycles in which the matrix cores work.
static double allowed_ghz(const model *m, double cycles) {
    const timing_product *product = &m->product;
    double peak_ns = 1 / product->peak_ghz, busy = 0, extra_ns = 0;
    for (int input = 0; input < CO_INPUT_COUNT; input++)
        busy += m->totals.mfma_cycles[input];
    if (busy == 0)
        return product->peak_ghz;
    double wide = 1 + (m->parameters->wide_mfma_power - 1) * m->totals.wide_mfma_cycles / busy;
    for (int input = 0; input < CO_INPUT_COUNT; input++)
        if (product->dense_ghz[input] > 0)
            extra_ns +=
                m->totals.mfma_cycles[input] / busy * (wide / product->dense_ghz[input] - peak_ns);
    double load = busy / (TIMING_SIMDS * product->compute_units * cycles);
    double onset = m->parameters->throttling_load;
    return extra_ns > 0 && load > onset ? 1 / (peak_ns + extra_ns * (load - onset) / (1 - onset))
                                        : product->peak_ghz;
}

// Waits for memory take fewer cycles at a lower clock, so the two are solved for together, by the
// secant method.
static bool settle_clock(const model *m, outcome *out) {
    outcome fast, slow;
    if (!run_launch(m, m->product.peak_ghz, &fast))
        return false;
    *out = fast;
    double ghz = allowed_ghz(m, fast.cu.cycles);
    if (ghz >= fast.ghz)
        return true;
    if (!run_launch(m, ghz, &slow))
        return false;
    double slope = MAX(0, (fast.cu.cycles - slow.cu.cycles) / (fast.ghz - slow.ghz));
    slope = MIN(slope, slow.cu.cycles / slow.ghz);
    for (int step = 0; step < 16; step++)
        ghz = allowed_ghz(m, slow.cu.cycles + slope * (ghz - slow.ghz));
    *out = slow;
    if (slow.ghz - ghz > 0.005 * ghz && !run_launch(m, ghz, out))
        return false;
    out->ghz = (out->ghz + allowed_ghz(m, out->cu.cycles)) / 2;
    return true;
}

// Most of a launch may go to workgroups that find no work, as where attention's lengths are far
// below its extents. The typical one then has no main loop, so the busiest stands for those that
// do.
static unsigned working_kind(const timing_sample *sample) {
    unsigned busiest = sample->typical;
    if (sample->kinds[busiest].totals.flops > 0)
        return busiest;
    for (unsigned kind = 0; kind < sample->kind_count; kind++)
        if (sample->kinds[kind].totals.flops > sample->kinds[busiest].totals.flops)
            busiest = kind;
    return busiest;
}

// The first round of the workgroups that work. Idle ones take no share of a CU or of memory.
static bool run_working_round(const model *m, outcome *out) {
    unsigned kind = working_kind(m->sample);
    timing_phase phase = m->phases[0];
    if (kind != m->sample->typical) {
        double working = MAX(1, m->totals.flops / m->sample->kinds[kind].totals.flops);
        phase.running = MIN(phase.running, working);
        phase.rounds = working / phase.running;
    }
    return run_round(m, kind, phase, out);
}

// Names the busiest resource, if any is busy for most of the time.
static const char *find_bound(const model *m, const outcome *out) {
    const timing_cu_result *cu = &out->cu;
    const struct {
        const char *name;
        double cycles;
    } uses[] = {
        {"latency", 0.6 * cu->cycles},
        {"launch", 1.5 * cu->spent[WTSIM_USE_LAUNCH]},
        {out->ghz < 0.95 * m->product.peak_ghz ? "power" : "mfma", cu->spent[WTSIM_USE_MFMA]},
        {"valu", cu->valu_busy},
        {"lds", cu->lds_busy},
        {"l1", cu->l1_busy},
        {"l2", cu->pipe_busy[TIMING_L2]},
        {"fabric", cu->pipe_busy[TIMING_FABRIC]},
        {"hbm", cu->pipe_busy[TIMING_HBM]},
    };
    size_t most = 0;
    for (size_t i = 1; i < SIM_COUNT(uses); i++)
        if (uses[i].cycles >= uses[most].cycles)
            most = i;
    return uses[most].name;
}

static void describe_model(const timing_parameters *parameters, const timing_product *product,
                           wtsim_timing *timing) {
    uint32_t hash = 2166136261U; // FNV-1a
    for (size_t i = 0; i < sizeof *parameters; i++)
        hash = (hash ^ ((const uint8_t *)parameters)[i]) * 16777619U;
    snprintf(timing->model, sizeof timing->model, "%d-%08x", MODEL_REVISION, hash);
    timing->median_error = product->median_error;
    timing->peak_ghz = product->peak_ghz;
    timing->hbm_tbs = product->hbm_tbs;
}

static double peak_tflops(const model *m) {
    co_mfma_input most = 0;
    for (co_mfma_input input = 0; input < CO_INPUT_COUNT; input++)
        if (m->totals.mfma_cycles[input] > m->totals.mfma_cycles[most])
            most = input;
    return 2e-3 * co_mfma_peak(m->sample->device.target.processor, most) * TIMING_SIMDS *
           m->product.compute_units * m->product.peak_ghz;
}

static void report_main(const model *m, const outcome *out, wtsim_timing *timing) {
    const timing_sample *sample = m->sample;
    timing->main.us = out->cu.cycles / out->ghz / 1000;
    timing->main.mfma_flops = m->totals.flops;
    timing->main.peak_tflops = peak_tflops(m);
    timing->main.bound = find_bound(m, out);
    timing->main.workgroups = sample->workgroups;
    timing->main.workgroups_per_cu = sample->per_cu;
    timing->main.loop_mfma_utilisation = out->loop_utilisation;
    timing->main.lds_conflict_cycles =
        sample->kinds[working_kind(sample)].totals.loop_conflict_cycles;
}

static void report(const model *m, const outcome *out, wtsim_timing *timing) {
    const timing_cu_result *cu = &out->cu;
    double us = cu->cycles / out->ghz / 1000, busy = 0;
    for (int input = 0; input < CO_INPUT_COUNT; input++)
        busy += m->totals.mfma_cycles[input] / (TIMING_SIMDS * m->product.compute_units);
    // The mean CU works less than the one that was simulated, if the last round is partial.
    double running = 0, rounds = 0;
    for (unsigned i = 0; i < m->phase_count; i++) {
        running += m->phases[i].rounds * MIN(1, m->phases[i].running / m->product.compute_units);
        rounds += m->phases[i].rounds;
    }
    double working = busy > 0 && cu->spent[WTSIM_USE_MFMA] > 0
                         ? MIN(1, busy / cu->spent[WTSIM_USE_MFMA])
                         : running / rounds;
    for (int use = 0; use < WTSIM_USE_COUNT; use++) {
        double share = use == WTSIM_USE_LAUNCH ? 1 : working;
        timing->cycles_in[use] += share * MAX(0, cu->spent[use]);
        timing->cycles_in[WTSIM_USE_NO_WORKGROUP] += (1 - share) * cu->spent[use];
    }
    timing->us += us;
    timing->cycles += cu->cycles;
    timing->steps++;
    timing->mfma_flops += m->totals.flops;
    timing->written_bytes += m->totals.written_bytes;
    for (unsigned i = 0; i < TIMING_MAX_STREAMS; i++) {
        double bytes = m->totals.lines[i] * timing_line_bytes(m->sample->device.target.processor);
        timing->l2_read_bytes += bytes;
        timing->fabric_read_bytes += bytes * m->reaching[i][TIMING_FABRIC];
        timing->hbm_read_bytes += bytes * m->reaching[i][TIMING_HBM];
        if (m->sample->streams.list[i].is_written)
            timing->written[timing->written_count++ % SIM_COUNT(timing->written)] =
                m->sample->streams.list[i].address;
    }
    if (m->totals.flops >= timing->main.mfma_flops)
        report_main(m, out, timing);
    describe_model(m->parameters, &m->product, timing);
}

static bool solve(const timing_parameters *parameters, const timing_sample *sample,
                  const wtsim_timing *earlier, model *m, outcome *out) {
    *m = (model){.parameters = parameters,
                 .sample = sample,
                 .product = timing_product_of(parameters, sample->device)};
    find_totals(m);
    follow_streams(m, earlier);
    return find_phases(m) && settle_clock(m, out);
}

bool timing_add_sample(const timing_parameters *parameters, const timing_sample *sample,
                       wtsim_timing *timing) {
    model m;
    outcome out;
    if (!solve(parameters, sample, timing, &m, &out))
        return false;
    if (working_kind(sample) != sample->typical) {
        outcome working = {.ghz = out.ghz};
        if (!run_working_round(&m, &working))
            return false;
        out.loop_utilisation = working.loop_utilisation;
    }
    report(&m, &out, timing);
    return true;
}

bool timing_observe_sample(const timing_sample *sample, const timing_observer *observer) {
    model m;
    outcome out;
    if (!solve(&timing_committed, sample, &(wtsim_timing){0}, &m, &out))
        return false;
    m.observer = observer;
    return run_working_round(&m, &out);
}

void timing_add_clear(const timing_parameters *parameters, sim_device device, uint64_t bytes,
                      wtsim_timing *timing) {
    timing_product product = timing_product_of(parameters, device);
    double filling_us = (double)bytes * parameters->write_back_cost / (1e6 * product.hbm_tbs);
    double cycles_per_us = 1000 * product.peak_ghz;
    timing->us += parameters->clear_us + filling_us;
    timing->cycles += (parameters->clear_us + filling_us) * cycles_per_us;
    timing->cycles_in[WTSIM_USE_LAUNCH] += parameters->clear_us * cycles_per_us;
    timing->cycles_in[WTSIM_USE_MEMORY_WAIT] += filling_us * cycles_per_us;
    timing->written_bytes += (double)bytes;
    timing->steps++;
    describe_model(parameters, &product, timing);
}

bool timing_add_launch(const sim_launch *launch, wtsim_timing *timing, sim_fault *fault) {
    timing_sample sample;
    bool succeeded =
        timing_take_sample(launch, &sample, fault) &&
        (timing_add_sample(&timing_committed, &sample, timing) || timing_lacks_memory(fault));
    timing_sample_free(&sample);
    return succeeded;
}
