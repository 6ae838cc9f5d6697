// Events. They take the host's time, so the time between two is what simulating took.
#include <time.h>

#include "tools/sim/hip/stream.h"

struct hip_event {
    hip_object object;
    bool has_timing, is_recorded;
    struct timespec time;
    uint64_t capture; // the serial of the graph that it was last recorded into, or 0
};

// The origin of the capture that the event is in, if that is still going on.
static hipStream_t capture_of(const struct hip_event *event) {
    for (hip_object *object = hip.objects; object; object = object->next) {
        hipStream_t stream = (hipStream_t)object;
        if (object->kind == HIP_STREAM && stream->origin == stream &&
            stream->graph->object.serial == event->capture)
            return stream;
    }
    return NULL;
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
    HIP_ENTER();
    HIP_TRY(hip_check_pointer(event));
    if (!(*event = hip_create(HIP_EVENT, sizeof **event)))
        return hipErrorOutOfMemory;
    (*event)->has_timing = !(flags & hipEventDisableTiming);
    return hipSuccess;
}

hipError_t hipEventCreate(hipEvent_t *event) {
    return hipEventCreateWithFlags(event, 0);
}

hipError_t hipEventDestroy(hipEvent_t event) {
    HIP_ENTER();
    HIP_TRY(hip_check_handle(event, HIP_EVENT));
    hip_destroy(event);
    return hipSuccess;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
    HIP_ENTER();
    HIP_TRY(hip_check_handle(event, HIP_EVENT));
    HIP_TRY(hip_resolve_stream(&stream));
    if (event->object.device != hip_device_of(stream))
        return hip_fail(hipErrorInvalidHandle, "the event and the stream are on different devices");
    if (!stream)
        HIP_TRY(hip_refuse_beside_blocking_capture("an event on the null stream"));
    event->capture = stream && stream->origin ? stream->origin->graph->object.serial : 0;
    event->is_recorded = !event->capture;
    clock_gettime(CLOCK_MONOTONIC, &event->time);
    return hipSuccess;
}

// Waiting for a captured event draws the stream into that capture.
hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
    HIP_ENTER();
    HIP_TRY(hip_check_handle(event, HIP_EVENT));
    HIP_TRY(hip_resolve_stream(&stream));
    if (flags)
        return hip_fail(hipErrorInvalidValue, "hipStreamWaitEvent takes no flags");
    hipStream_t origin = capture_of(event);
    if (!origin)
        return hipSuccess;
    if (!stream)
        return hip_fail(hipErrorStreamCaptureImplicit, "a default stream cannot join a capture");
    if (stream->origin && stream->origin != origin)
        return hip_fail(hipErrorStreamCaptureMerge, "the stream is in another capture");
    stream->origin = origin;
    return hipSuccess;
}

hipError_t hipEventSynchronize(hipEvent_t event) {
    HIP_ENTER();
    HIP_TRY(hip_check_handle(event, HIP_EVENT));
    hipStream_t origin = capture_of(event);
    if (!origin)
        return hip_take_fault(event->object.device);
    origin->is_invalidated = true;
    return hip_fail(hipErrorCapturedEvent, "waiting for a captured event invalidates the capture");
}

hipError_t hipEventQuery(hipEvent_t event) {
    return hipEventSynchronize(event);
}

hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t stop) {
    HIP_ENTER();
    HIP_TRY(hip_check_pointer(milliseconds));
    HIP_TRY(hip_check_handle(start, HIP_EVENT));
    HIP_TRY(hip_check_handle(stop, HIP_EVENT));
    if (!start->is_recorded || !stop->is_recorded || !start->has_timing || !stop->has_timing ||
        start->object.device != stop->object.device)
        return hip_fail(hipErrorInvalidHandle,
                        "both events must have timing and have been recorded, on one device");
    *milliseconds = (float)((double)(stop->time.tv_sec - start->time.tv_sec) * 1e3 +
                            (double)(stop->time.tv_nsec - start->time.tv_nsec) / 1e6);
    return hipSuccess;
}
