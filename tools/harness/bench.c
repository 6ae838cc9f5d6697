#include "tools/harness/bench.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "runtime/error.h"

enum { SAMPLES = 21, MAX_LAUNCHES_PER_SAMPLE = 1000, DEVICE_TO_DEVICE = 3 };

#define ROTATED_BYTES 1e9    // four times the largest cache
#define WARM_UP_SECONDS 0.3  // the clock needs this long to settle at the power limit
#define SAMPLE_SECONDS 0.005 // long enough to hide the cost of the events

// Predicting

typedef struct {
    const wtsim_api *sim;
    wtsim_timing *timing;
    wt_error failure;
} prediction;

static void predict_launch(void *user, const wtsim_launch *launch) {
    prediction *state = user;
    if (state->failure.status == WT_OK && !state->sim->predict_launch(launch, state->timing))
        wt_error_set(&state->failure, WT_DEVICE_FAILED, "%s", state->sim->last_fault());
}

wt_status harness_predict(const harness_device *device, harness_starter start, void *user,
                          wtsim_timing *timing, wt_error *error) {
    prediction state = {.sim = device->sim, .timing = timing};
    device->sim->intercept_launches(predict_launch, &state);
    wt_status status = start(user, 0, error);
    device->sim->intercept_launches(NULL, NULL);
    if (status == WT_OK && state.failure.status)
        return WT_FAIL(error, state.failure.status, "%s", state.failure.message);
    return status;
}

// Measuring

typedef struct {
    const harness_device *device;
    harness_starter start;
    void *user;
    int copies, next_copy;
    void *events[2];
    int (*create)(void **event), (*create_with_flags)(void **event, unsigned flags);
    int (*destroy)(void *event), (*record)(void *event, void *stream);
    int (*elapsed)(float *milliseconds, void *from, void *to);
} stopwatch;

int harness_copies_for(double bytes) {
    return (int)fmin(HARNESS_MAX_COPIES, ceil(ROTATED_BYTES / fmax(bytes, 1)));
}

static wt_status create_events(stopwatch *watch, wt_error *error) {
    const wt_hip *hip = watch->device->hip;
    if (hip->cuda)
        *(void **)&watch->create_with_flags = dlsym(hip->library, "cuEventCreate");
    else
        *(void **)&watch->create = dlsym(hip->library, "hipEventCreate");
    *(void **)&watch->destroy =
        dlsym(hip->library, hip->cuda ? "cuEventDestroy_v2" : "hipEventDestroy");
    *(void **)&watch->record = dlsym(hip->library, hip->cuda ? "cuEventRecord" : "hipEventRecord");
    *(void **)&watch->elapsed =
        dlsym(hip->library, hip->cuda ? "cuEventElapsedTime" : "hipEventElapsedTime");
    if (!(watch->create || watch->create_with_flags) || !watch->destroy || !watch->record ||
        !watch->elapsed)
        return WT_FAIL(error, WT_NO_DEVICE, "%s lacks events", hip->path);
    int code = 0;
    for (void **event = watch->events; event < watch->events + 2 && code == 0; event++)
        code = watch->create ? watch->create(event) : watch->create_with_flags(event, 0);
    return wt_hip_check(hip, code, "hipEventCreate", error);
}

static wt_status take_sample(stopwatch *watch, int launches, double *us, wt_error *error) {
    const wt_hip *hip = watch->device->hip;
    wt_status status =
        wt_hip_check(hip, watch->record(watch->events[0], NULL), "hipEventRecord", error);
    for (int i = 0; i < launches && status == WT_OK; i++) {
        status = watch->start(watch->user, watch->next_copy, error);
        watch->next_copy = (watch->next_copy + 1) % watch->copies;
    }
    if (status == WT_OK)
        status = wt_hip_check(hip, watch->record(watch->events[1], NULL), "hipEventRecord", error);
    if (status == WT_OK)
        status = harness_device_wait(watch->device, error);
    if (status)
        return status;
    float milliseconds = 0;
    int code = watch->elapsed(&milliseconds, watch->events[0], watch->events[1]);
    *us = 1000.0 * milliseconds / launches;
    return wt_hip_check(hip, code, "hipEventElapsedTime", error);
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// Also finds how many launches make up a sample.
static wt_status warm_up(stopwatch *watch, int *launches, wt_error *error) {
    wt_status status = WT_OK;
    *launches = 1;
    for (double start = seconds(), us = 0;
         status == WT_OK && seconds() < start + WARM_UP_SECONDS;) {
        status = take_sample(watch, *launches, &us, error);
        *launches = (int)fmin(MAX_LAUNCHES_PER_SAMPLE, ceil(1e6 * SAMPLE_SECONDS / fmax(us, 1)));
    }
    return status;
}

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

wt_status harness_measure(const harness_device *device, harness_starter start, void *user,
                          int copies, harness_timing *timing, wt_error *error) {
    stopwatch watch = {.device = device, .start = start, .user = user, .copies = copies};
    double us[SAMPLES] = {0};
    int launches = 0;
    wt_status status = create_events(&watch, error);
    if (status == WT_OK)
        status = warm_up(&watch, &launches, error);
    for (int i = 0; i < SAMPLES && status == WT_OK; i++)
        status = take_sample(&watch, launches, &us[i], error);
    for (int i = 0; i < 2 && watch.events[i]; i++)
        watch.destroy(watch.events[i]);
    qsort(us, SAMPLES, sizeof *us, ascending);
    *timing = (harness_timing){
        .is_measured = true,
        .us = us[SAMPLES / 2],
        .measured = {us[SAMPLES / 10], us[SAMPLES - 1 - SAMPLES / 10], SAMPLES, launches, copies},
    };
    return status;
}

// Problems

static wt_status start_problem(void *user, int copy, wt_error *error) {
    harness_problem *const *problems = user;
    return harness_launch(problems[copy], NULL, error);
}

// The copy has the original's contents on the device, and none on the host.
static wt_status copy_problem(const harness_problem *original, harness_problem *copy,
                              wt_error *error) {
    const wt_hip *hip = original->kernel->device->hip;
    harness_problem_init(copy, original->kernel, original->values.sizes);
    memcpy(copy->values.scalars, original->values.scalars, sizeof copy->values.scalars);
    memcpy(copy->placements, original->placements, sizeof copy->placements);
    copy->launch = original->launch; // for its limits
    wt_status status = harness_reserve(copy, error);
    for (int i = 0; i < original->kernel->spec->parameter_count && status == WT_OK; i++) {
        const harness_buffer *from = &original->buffers[i], *to = &copy->buffers[i];
        int code = to->allocation ? hip->hipMemcpy(to->allocation, from->allocation,
                                                   to->allocated_bytes, DEVICE_TO_DEVICE)
                                  : 0;
        status = wt_hip_check(hip, code, "hipMemcpy", error);
    }
    return status;
}

// Inputs matter: zeros draw less power, and so run at a higher clock.
static wt_status measure_problem(harness_problem *problem, harness_timing *timing,
                                 wt_error *error) {
    bool were_even = problem->values.even_lengths;
    problem->values.even_lengths = true;
    wt_status status = harness_fill(problem, REF_RANDOM, 1, error);
    problem->values.even_lengths = were_even;
    if (status == WT_OK)
        status = harness_place(problem, error);
    double bytes = 0;
    for (int i = 0; i < problem->kernel->spec->parameter_count; i++)
        bytes += (double)problem->buffers[i].allocated_bytes;
    harness_problem *problems[HARNESS_MAX_COPIES] = {problem};
    int copies = harness_copies_for(bytes);
    for (int i = 1; i < copies && status == WT_OK; i++)
        status = (problems[i] = malloc(sizeof *problem)) ? copy_problem(problem, problems[i], error)
                                                         : wt_fail_memory(error);
    if (status == WT_OK)
        status = harness_measure(problem->kernel->device, start_problem, (void *)problems, copies,
                                 timing, error);
    for (int i = 1; i < copies && problems[i]; i++) {
        harness_problem_free(problems[i]);
        free(problems[i]);
    }
    return status;
}

wt_status harness_bench(harness_problem *problem, harness_timing *timing, wt_error *error) {
    const harness_device *device = problem->kernel->device;
    *timing = (harness_timing){0};
    if (!device->sim)
        return measure_problem(problem, timing, error);
    wt_status status = harness_place_lengths(problem, error);
    if (status == WT_OK)
        status =
            harness_predict(device, start_problem, (void *)&problem, &timing->predicted, error);
    timing->us = timing->predicted.us;
    return status;
}
