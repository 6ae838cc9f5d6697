// The lock, the settings, handles and errors.
#include "tools/sim/hip/state.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

hip_state hip;
_Thread_local int hip_current_device;

// A launch handler may ask for last_fault().
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static _Thread_local hipError_t last_error;

bool hip_set_devices(const char *list, co_error *error) {
    hip_device devices[HIP_MAX_DEVICES] = {0};
    int count = 0;
    for (const char *rest = list; *(rest += strspn(rest, ", ")); count++) {
        char text[64];
        size_t length = strcspn(rest, ", ");
        snprintf(text, sizeof text, "%.*s", (int)length, rest);
        rest += length;
        if (count == HIP_MAX_DEVICES)
            return co_fail(error, "there can be at most %d devices", HIP_MAX_DEVICES);
        if (!sim_device_parse(text, &devices[count].device, error))
            return false;
    }
    memcpy(hip.devices, devices, sizeof devices);
    hip.device_count = count;
    return true;
}

// A bad value is reported, and has no effect.
static uint64_t read_number(const char *variable, uint64_t most, uint64_t otherwise) {
    const char *text = getenv(variable);
    if (!text || !*text)
        return otherwise;
    char *end = NULL;
    errno = 0;
    uint64_t number = strtoull(text, &end, 0);
    if (!*end && !errno && !strchr(text, '-') && number <= most)
        return number;
    co_fail(&hip.bad_setting, "%s must be a whole number from 0 to %" PRIu64 ", not \"%s\"",
            variable, most, text);
    return otherwise;
}

static void read_settings(void) {
    hip.options.seed = read_number("WAVETILE_SIM_SEED", UINT64_MAX, 0);
    hip.options.checks = read_number("WAVETILE_SIM_CHECKS", 1, 1) ? WTSIM_CHECK_ALL : 0;
    hip.options.instruction_limit = read_number("WAVETILE_SIM_INSTRUCTION_LIMIT", UINT64_MAX, 0);
    hip.options.threads = (unsigned)read_number("WAVETILE_SIM_THREADS", UINT_MAX, 0);
    const char *list = getenv("WAVETILE_SIM_DEVICES");
    co_error error;
    if (!*hip.bad_setting.text && !hip_set_devices(list ? list : "gfx942", &error))
        co_fail(&hip.bad_setting, "WAVETILE_SIM_DEVICES: %s", error.text);
    if (*hip.bad_setting.text) // HIP's callers have no other way to learn the cause
        fprintf(stderr, "wavetile-sim: %s\n", hip.bad_setting.text);
}

int hip_lock(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
    return pthread_mutex_lock(&lock);
}

void hip_unlock(const int *locked) {
    (void)locked;
    pthread_mutex_unlock(&lock);
}

hipError_t hip_fail(hipError_t code, const char *format, ...) {
    bool is_fault_pending = false;
    for (int i = 0; i < hip.device_count; i++)
        is_fault_pending |= hip.devices[i].pending != hipSuccess;
    va_list arguments;
    va_start(arguments, format);
    if (!is_fault_pending)
        vsnprintf(hip.last_fault.text, sizeof hip.last_fault.text, format, arguments);
    va_end(arguments);
    return last_error = code;
}

hipError_t hip_check_pointer(const void *pointer) {
    return pointer ? hipSuccess : hip_fail(hipErrorInvalidValue, "an argument is NULL");
}

hipError_t hip_check_device(int device) {
    if (!hip.device_count)
        return hip_fail(hipErrorNoDevice, "%s",
                        *hip.bad_setting.text ? hip.bad_setting.text
                                              : "the list of devices is empty");
    if (device < 0 || device >= hip.device_count)
        return hip_fail(hipErrorInvalidDevice, "there is no device %d, only 0 to %d", device,
                        hip.device_count - 1);
    return hipSuccess;
}

hipError_t hip_take_fault(int device) {
    hipError_t fault = hip.devices[device].pending;
    hip.devices[device].pending = hipSuccess;
    if (fault)
        last_error = fault;
    return fault;
}

void *hip_create(hip_kind kind, size_t size) {
    static uint64_t serial;
    hip_object *object = calloc(1, size);
    if (!object) {
        hip_fail(hipErrorOutOfMemory, "out of memory");
        return NULL;
    }
    *object = (hip_object){hip.objects, kind, hip_current_device, ++serial};
    return hip.objects = object;
}

void hip_destroy(void *object) {
    hip_object **link = &hip.objects;
    while (*link != object)
        link = &(*link)->next;
    *link = (*link)->next;
    free(object);
}

hipError_t hip_check_handle(const void *handle, hip_kind kind) {
    static const char *const names[] = {"module", "function", "stream",
                                        "event",  "graph",    "executable graph"};
    for (const hip_object *object = hip.objects; object; object = object->next)
        if (object == handle && object->kind == kind)
            return hipSuccess;
    return hip_fail(hipErrorInvalidHandle, "this %s was never created, or is gone", names[kind]);
}

#define NAME_CASE(name, number, text)                                                              \
    case name:                                                                                     \
        return #name;
#define TEXT_CASE(name, number, text)                                                              \
    case name:                                                                                     \
        return text;

const char *hipGetErrorName(hipError_t error) {
    switch (error) { HIP_ERRORS(NAME_CASE) }
    return "hipErrorUnknown";
}

const char *hipGetErrorString(hipError_t error) {
    switch (error) { HIP_ERRORS(TEXT_CASE) }
    return "unknown error";
}

hipError_t hipPeekAtLastError(void) {
    return last_error;
}

hipError_t hipGetLastError(void) {
    hipError_t error = last_error;
    last_error = hipSuccess;
    return error;
}
