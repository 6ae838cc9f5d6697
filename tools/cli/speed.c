#include "tools/cli/speed.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "gen/arithmetic.h"

static const struct {
    const char *key, *label;
} uses[WTSIM_USE_COUNT] = {
    [WTSIM_USE_MFMA] = {"mfma", "MFMAs"},
    [WTSIM_USE_VALU] = {"valu", "other vector instructions"},
    [WTSIM_USE_ISSUE] = {"issue", "issuing the remaining instructions"},
    [WTSIM_USE_LDS] = {"lds", "waiting for LDS or scalar loads"},
    [WTSIM_USE_MEMORY_QUEUE] = {"memory_queue", "waiting for room in the L1's queue"},
    [WTSIM_USE_MEMORY_WAIT] = {"memory_wait", "waiting for global memory"},
    [WTSIM_USE_BARRIER] = {"barrier", "waiting at barriers"},
    [WTSIM_USE_NO_WORKGROUP] = {"no_workgroup", "SIMDs without a workgroup"},
    [WTSIM_USE_LAUNCH] = {"launch", "starting kernels and workgroups"},
};

static const struct {
    const char *key, *label;
} bounds[] = {
    {"mfma", "the matrix cores"},
    {"power", "the matrix cores, at the clock that the power limit allows"},
    {"valu", "vector instructions"},
    {"lds", "the LDS banks"},
    {"l1", "the L1's rate"},
    {"l2", "the L2's bandwidth"},
    {"fabric", "the bandwidth behind the L2"},
    {"hbm", "HBM's bandwidth"},
    {"latency", "latency: nothing is busy for most of the time"},
    {"launch", "the cost of a launch"},
};

wt_status cli_speed_of_problem(harness_problem *problem, cli_speed *speed, wt_error *error) {
    *speed = (cli_speed){0};
    wt_status status = harness_bench(problem, &speed->timing, error);
    if (status)
        return status;
    ref_work work = ref_work_of(&problem->values);
    speed->flops = work.flops;
    speed->bytes = work.bytes;
    return WT_OK;
}

static double per_microsecond(const cli_speed *speed, double amount) {
    return speed->timing.us > 0 ? amount / speed->timing.us : 0;
}

// Work on the padding of edge tiles is not useful.
static double loop_utilisation(const cli_speed *speed) {
    const wtsim_timing *predicted = &speed->timing.predicted;
    double useful = speed->flops > 0 ? fmin(1, speed->flops / predicted->mfma_flops) : 1;
    return useful * predicted->main.loop_mfma_utilisation;
}

static json_t *json_if(bool is_known, double value) {
    return is_known ? json_real(value) : json_null();
}

static json_t *describe_prediction(const cli_speed *speed) {
    const wtsim_timing *predicted = &speed->timing.predicted;
    json_t *cycles_in = json_object();
    for (int use = 0; use < WTSIM_USE_COUNT; use++)
        json_object_set_new(cycles_in, uses[use].key, json_real(round(predicted->cycles_in[use])));
    // clang-format off
    return json_pack("{sf sI ss? sf so so si s{sf sf sf sf} ss so}",
        "loop_mfma_utilisation", loop_utilisation(speed),
        "lds_conflict_cycles", (json_int_t)llround(predicted->main.lds_conflict_cycles),
        "bound", predicted->main.bound,
        "cycles", round(predicted->cycles),
        "ghz", json_if(predicted->steps, per_microsecond(speed, predicted->cycles) / 1000),
        "cycles_in", cycles_in,
        "steps", predicted->steps,
        "bytes",
            "l2_read", round(predicted->l2_read_bytes),
            "fabric_read", round(predicted->fabric_read_bytes),
            "hbm_read", round(predicted->hbm_read_bytes),
            "written", round(predicted->written_bytes),
        "model", predicted->model,
        "model_median_error", json_if(predicted->median_error > 0, predicted->median_error));
    // clang-format on
}

static json_t *describe_measurement(const harness_timing *timing) {
    // clang-format off
    return json_pack("{sn sn sf sf si si si}",
        "loop_mfma_utilisation",
        "lds_conflict_cycles",
        "us_p10", timing->measured.low_us,
        "us_p90", timing->measured.high_us,
        "samples", timing->measured.samples,
        "launches_per_sample", timing->measured.launches_per_sample,
        "copies", timing->measured.copies);
    // clang-format on
}

json_t *cli_json_speed(const cli_speed *speed) {
    const harness_timing *timing = &speed->timing;
    // clang-format off
    json_t *result = json_pack("{ss sf so sf}",
        "source", timing->is_measured ? "measured" : "simulated",
        "us", timing->us,
        "tflops", json_if(speed->flops > 0, per_microsecond(speed, speed->flops) / 1e6),
        "tb_per_s", per_microsecond(speed, speed->bytes) / 1e6);
    // clang-format on
    json_object_update_new(result, timing->is_measured ? describe_measurement(timing)
                                                       : describe_prediction(speed));
    return result;
}

static void print_time(const harness_timing *timing, const char *row) {
    printf(row, "time");
    printf("%.1f us, ", timing->us);
    if (timing->is_measured)
        printf("measured (the middle 80%% of %d samples span %.1f to %.1f)\n",
               timing->measured.samples, timing->measured.low_us, timing->measured.high_us);
    else if (timing->predicted.median_error > 0)
        printf("simulated (the model's median error here is %.0f%%)\n",
               100 * timing->predicted.median_error);
    else
        puts("simulated (the model has no calibration for this device)");
}

static void print_prediction(const cli_speed *speed, const char *row) {
    const wtsim_timing *predicted = &speed->timing.predicted;
    for (int i = 0; predicted->main.bound && i < WT_COUNT_OF(bounds); i++) {
        if (strcmp(bounds[i].key, predicted->main.bound) == 0) {
            printf(row, "bound by");
            puts(bounds[i].label);
        }
    }
    if (predicted->mfma_flops > 0) {
        printf(row, "main loop");
        printf("%.1f%% of the MFMA peak, with %.0f cycles of LDS conflicts, simulated\n",
               100 * loop_utilisation(speed), predicted->main.lds_conflict_cycles);
    }
    printf(row, "traffic");
    printf("%.4g MB read from the L2, %.4g from beyond it, %.4g from HBM; %.4g written\n",
           predicted->l2_read_bytes / 1e6, predicted->fabric_read_bytes / 1e6,
           predicted->hbm_read_bytes / 1e6, predicted->written_bytes / 1e6);
    printf(row, "cycles");
    printf("%.0f at %.2f GHz (peak %.2f), simulated, of which\n", predicted->cycles,
           per_microsecond(speed, predicted->cycles) / 1000, predicted->peak_ghz);
    for (int use = 0; use < WTSIM_USE_COUNT; use++) {
        double percent = 100 * predicted->cycles_in[use] / predicted->cycles;
        if (percent >= 0.05) {
            printf(row, "");
            printf("%5.1f%%  %s\n", percent, uses[use].label);
        }
    }
}

void cli_print_speed(const cli_speed *speed, const char *row) {
    const harness_timing *timing = &speed->timing;
    if (!timing->is_measured && !timing->predicted.steps) {
        printf(row, "time");
        puts("none: nothing is launched at these sizes");
        return;
    }
    print_time(timing, row);
    printf(row, "rates");
    if (speed->flops > 0)
        printf("%.1f TFLOP/s and ", per_microsecond(speed, speed->flops) / 1e6);
    printf("%.2f TB/s of operands, %s\n", per_microsecond(speed, speed->bytes) / 1e6,
           timing->is_measured ? "measured" : "simulated");
    if (!timing->is_measured)
        print_prediction(speed, row);
}
