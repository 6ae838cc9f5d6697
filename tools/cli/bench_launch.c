#include "tools/cli/bench_launch.h"

#include "runtime/error.h"
#include "tools/foreign/job.h"

// Larger buffers are taken to hold operands, on which no branch or address depends.
enum { MAX_STEERING_BYTES = 4 << 20 };

typedef struct {
    const harness_device *device;
    foreign_job jobs[HARNESS_MAX_COPIES];
    wtsim_timing *predicted;
} rotation;

// The device's own text for a refused call is only the name of an error code.
static wt_status refused(const harness_device *device, const co_error *cause, wt_error *error) {
    const char *reason = device->sim ? device->sim->last_fault() : "";
    return WT_FAIL(error, WT_BAD_REQUEST, "%s%s%s", cause->text, *reason ? ": " : "", reason);
}

static wt_status start_steps(void *user, int copy, wt_error *error) {
    rotation *state = user;
    const foreign_description *description = state->jobs[copy].description;
    const wtsim_api *sim = state->device->sim;
    for (size_t i = 0; i < description->step_count; i++) {
        const foreign_step *step = &description->steps[i];
        co_error cause;
        if (sim && step->kind == FOREIGN_CLEAR)
            sim->predict_clear(description->buffers[step->cleared_buffer].bytes, state->predicted);
        else if (!foreign_start_step(&state->jobs[copy], i, &cause))
            return refused(state->device, &cause, error);
    }
    return WT_OK;
}

static bool place(foreign_job *job, const foreign_description *description,
                  const harness_device *device, co_error *cause) {
    bool succeeded = foreign_place(job, description, device->hip, cause);
    for (size_t i = 0; succeeded && i < description->buffer_count; i++) {
        const foreign_buffer *buffer = &description->buffers[i];
        if (!device->sim || ((buffer->file || buffer->fill) && buffer->bytes <= MAX_STEERING_BYTES))
            succeeded = foreign_upload_buffer(job, i, cause);
    }
    return succeeded;
}

wt_status cli_bench_launch(const foreign_description *description, const harness_device *device,
                           cli_speed *speed, wt_error *error) {
    *speed = (cli_speed){.flops = description->flops};
    for (size_t i = 0; i < description->buffer_count; i++)
        speed->bytes += (double)description->buffers[i].bytes;
    rotation state = {.device = device, .predicted = &speed->timing.predicted};
    int copies = device->sim ? 1 : harness_copies_for(speed->bytes), placed = 0;
    wt_status status = WT_OK;
    co_error cause;
    while (placed < copies && status == WT_OK)
        if (!place(&state.jobs[placed++], description, device, &cause))
            status = refused(device, &cause, error);
    if (status == WT_OK && device->sim) {
        status = harness_predict(device, start_steps, &state, state.predicted, error);
        speed->timing.us = state.predicted->us;
    } else if (status == WT_OK) {
        status = harness_measure(device, start_steps, &state, copies, &speed->timing, error);
    }
    while (placed--)
        foreign_release(&state.jobs[placed]);
    return status;
}
