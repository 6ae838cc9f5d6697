// What the library's entry points share. One lock guards all of it, and is held while a kernel
// runs: work is done when it is submitted, which is an order that streams allow.
#ifndef WT_SIM_HIP_STATE_H
#define WT_SIM_HIP_STATE_H

#include <pthread.h>

#include "tools/sim/hip/hip.h"
#include "tools/sim/launch.h"

enum { HIP_MAX_DEVICES = 16 };

typedef struct {
    sim_device device;
    hipError_t pending; // a kernel's fault, until a synchronising call returns it
} hip_device;

typedef enum {
    HIP_MODULE,
    HIP_FUNCTION,
    HIP_STREAM,
    HIP_EVENT,
    HIP_GRAPH,
    HIP_EXECUTABLE
} hip_kind;

// Starts every object that the caller has a handle to, so that a stale handle is an error.
typedef struct hip_object {
    struct hip_object *next;
    hip_kind kind;
    int device;
    uint64_t serial; // never used twice, unlike an address
} hip_object;

typedef struct {
    hip_device devices[HIP_MAX_DEVICES];
    int device_count;
    hip_object *objects;
    sim_options options;
    bool is_quiet, overcommits;
    wtsim_launch_handler launch_handler;
    void *launch_user;
    sim_fault last_fault;
    co_error bad_setting; // of an environment variable; there is then no device
} hip_state;

extern hip_state hip;
extern _Thread_local int hip_current_device;

// Holds the lock until the enclosing function returns.
#define HIP_LOCK() __attribute__((cleanup(hip_unlock), unused)) int hip_locked = hip_lock()
int hip_lock(void);
void hip_unlock(const int *locked);

// The same, for an entry point that needs the current device.
#define HIP_ENTER()                                                                                \
    HIP_LOCK();                                                                                    \
    HIP_TRY(hip_check_device(hip_current_device))

#define HIP_TRY(call)                                                                              \
    do {                                                                                           \
        hipError_t hip_result = (call);                                                            \
        if (hip_result)                                                                            \
            return hip_result;                                                                     \
    } while (0)

// Keeps the code for hipGetLastError and the reason for last_fault(), and returns the code.
hipError_t hip_fail(hipError_t code, const char *format, ...) __attribute__((format(printf, 2, 3)));
hipError_t hip_check_pointer(const void *pointer);
hipError_t hip_check_device(int device);
bool hip_set_devices(const char *list, co_error *error);

// Returns the device's pending fault, once.
hipError_t hip_take_fault(int device);

// A zeroed object on the current device, or NULL after hip_fail.
void *hip_create(hip_kind kind, size_t size);
void hip_destroy(void *object);
hipError_t hip_check_handle(const void *handle, hip_kind kind);

#endif
