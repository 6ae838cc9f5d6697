// Streams, and their capture.
#include "tools/sim/hip/stream.h"

// hipStreamLegacy and hipStreamPerThread are 1 and 2.
enum { LAST_DEFAULT_STREAM = 2 };

static _Thread_local hipStreamCaptureMode thread_mode;

hipError_t hip_resolve_stream(hipStream_t *stream) {
    if ((uintptr_t)*stream > LAST_DEFAULT_STREAM)
        return hip_check_handle(*stream, HIP_STREAM);
    *stream = NULL;
    return hipSuccess;
}

// The next stream that is in a capture, after `stream` or from the start.
static hipStream_t next_capturing(const struct hip_stream *stream) {
    for (hip_object *object = stream ? stream->object.next : hip.objects; object;
         object = object->next)
        if (object->kind == HIP_STREAM && ((hipStream_t)object)->origin)
            return (hipStream_t)object;
    return NULL;
}

static hipError_t refuse(const char *call, hipError_t code, bool (*forbids)(hipStream_t)) {
    hipError_t result = hipSuccess;
    for (hipStream_t stream = NULL; (stream = next_capturing(stream));) {
        if (forbids && !forbids(stream))
            continue;
        stream->origin->is_invalidated = true;
        result = hip_fail(code, "%s is not allowed during a capture, and invalidates it", call);
    }
    return result;
}

static bool forbids_unsafe_calls(hipStream_t stream) {
    hipStreamCaptureMode mode = stream->origin->mode;
    if (thread_mode == hipStreamCaptureModeRelaxed || mode == hipStreamCaptureModeRelaxed)
        return false;
    return pthread_equal(stream->origin->thread, pthread_self()) ||
           (thread_mode == hipStreamCaptureModeGlobal && mode == hipStreamCaptureModeGlobal);
}

static bool blocks_null_stream(hipStream_t stream) {
    return stream->is_blocking && stream->object.device == hip_current_device;
}

hipError_t hip_refuse_in_any_capture(const char *call, hipError_t code) {
    return refuse(call, code, NULL);
}

hipError_t hip_refuse_unless_relaxed(const char *call) {
    return refuse(call, hipErrorStreamCaptureUnsupported, forbids_unsafe_calls);
}

hipError_t hip_refuse_beside_blocking_capture(const char *call) {
    return refuse(call, hipErrorStreamCaptureImplicit, blocks_null_stream);
}

hipError_t hip_submit(hipStream_t stream, const hip_work *work) {
    if (!stream)
        HIP_TRY(hip_refuse_beside_blocking_capture("work on the null stream"));
    if (!stream || !stream->origin)
        return work->perform(work);
    if (stream->origin->is_invalidated)
        return hip_fail(hipErrorStreamCaptureInvalidated,
                        "an earlier call invalidated the capture");
    return hip_graph_add(stream->origin->graph, work);
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) {
    HIP_ENTER();
    HIP_TRY(hip_check_pointer(stream));
    if (flags > hipStreamNonBlocking)
        return hip_fail(hipErrorInvalidValue, "unknown stream flags %u", flags);
    if (!(*stream = hip_create(HIP_STREAM, sizeof **stream)))
        return hipErrorOutOfMemory;
    (*stream)->is_blocking = flags != hipStreamNonBlocking;
    return hipSuccess;
}

hipError_t hipStreamCreate(hipStream_t *stream) {
    return hipStreamCreateWithFlags(stream, 0);
}

static void leave_capture(hipStream_t origin) {
    for (hipStream_t stream = NULL; (stream = next_capturing(stream));)
        if (stream->origin == origin)
            stream->origin = NULL;
}

hipError_t hipStreamDestroy(hipStream_t stream) {
    HIP_ENTER();
    HIP_TRY(hip_check_handle(stream, HIP_STREAM));
    if (stream->origin == stream) {
        leave_capture(stream);
        hip_graph_free(stream->graph);
    }
    hip_destroy(stream);
    return hipSuccess;
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
    HIP_ENTER();
    HIP_TRY(hip_resolve_stream(&stream));
    if (!stream)
        HIP_TRY(hip_refuse_beside_blocking_capture("waiting for the null stream"));
    if (stream && stream->origin) {
        stream->origin->is_invalidated = true;
        return hip_fail(
            hipErrorStreamCaptureUnsupported,
            "waiting for a stream is not allowed during its capture, and invalidates it");
    }
    return hip_take_fault(hip_device_of(stream));
}

hipError_t hipStreamQuery(hipStream_t stream) {
    return hipStreamSynchronize(stream);
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode) {
    HIP_ENTER();
    HIP_TRY(hip_resolve_stream(&stream));
    if (!stream)
        return hip_fail(hipErrorStreamCaptureUnsupported, "a default stream cannot be captured");
    if (mode > hipStreamCaptureModeRelaxed)
        return hip_fail(hipErrorInvalidValue, "unknown capture mode %u", mode);
    if (stream->origin)
        return hip_fail(hipErrorIllegalState, "the stream is being captured already");
    if (!(stream->graph = hip_create(HIP_GRAPH, sizeof *stream->graph)))
        return hipErrorOutOfMemory;
    stream->origin = stream;
    stream->mode = mode;
    stream->thread = pthread_self();
    stream->is_invalidated = false;
    return hipSuccess;
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t *graph) {
    HIP_ENTER();
    HIP_TRY(hip_resolve_stream(&stream));
    HIP_TRY(hip_check_pointer(graph));
    *graph = NULL;
    if (!stream || !stream->origin)
        return hip_fail(hipErrorIllegalState, "the stream is not being captured");
    if (stream->origin != stream)
        return hip_fail(hipErrorStreamCaptureUnmatched, "another stream began this capture");
    if (stream->mode != hipStreamCaptureModeRelaxed &&
        !pthread_equal(stream->thread, pthread_self()))
        return hip_fail(hipErrorStreamCaptureWrongThread, "another thread began this capture");
    leave_capture(stream);
    if (stream->is_invalidated) {
        hip_graph_free(stream->graph);
        return hip_fail(hipErrorStreamCaptureInvalidated,
                        "an earlier call invalidated the capture");
    }
    *graph = stream->graph;
    return hipSuccess;
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus *status) {
    HIP_ENTER();
    HIP_TRY(hip_resolve_stream(&stream));
    HIP_TRY(hip_check_pointer(status));
    for (hipStream_t other = NULL; !stream && (other = next_capturing(other));)
        if (blocks_null_stream(other))
            return hip_fail(hipErrorStreamCaptureImplicit, "a blocking stream is being captured");
    *status = !stream || !stream->origin       ? hipStreamCaptureStatusNone
              : stream->origin->is_invalidated ? hipStreamCaptureStatusInvalidated
                                               : hipStreamCaptureStatusActive;
    return hipSuccess;
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode *mode) {
    HIP_ENTER();
    HIP_TRY(hip_check_pointer(mode));
    if (*mode > hipStreamCaptureModeRelaxed)
        return hip_fail(hipErrorInvalidValue, "unknown capture mode %u", *mode);
    hipStreamCaptureMode before = thread_mode;
    thread_mode = *mode;
    *mode = before;
    return hipSuccess;
}
