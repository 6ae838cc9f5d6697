// What a bundle stores, and what it has loaded.
//
// A function that can fail returns a status, and writes why to `message` unless that is NULL.
#ifndef WT_TOOLS_AOT_LAUNCHER_STATE_H
#define WT_TOOLS_AOT_LAUNCHER_STATE_H

#include <pthread.h>

#include "tools/aot/launcher/table.h"

// The numbers are those of wt_status.
enum {
    WT_BUNDLE_OK = 0,
    WT_BUNDLE_BAD_REQUEST = 1,
    WT_BUNDLE_NOT_LOADED = 2,
    WT_BUNDLE_NO_DEVICE = 3,
    WT_BUNDLE_DEVICE_FAILED = 6,
    WT_BUNDLE_SYSTEM_FAILED = 7,
};

enum { WT_BUNDLE_MESSAGE_BYTES = 1024 };

__attribute__((format(printf, 2, 3), cold)) static inline void
wt_bundle_say(char *message, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (message)
        vsnprintf(message, WT_BUNDLE_MESSAGE_BYTES, format, arguments);
    va_end(arguments);
}

#define WT_BUNDLE_FAIL(message, status, ...) (wt_bundle_say(message, __VA_ARGS__), status)

typedef struct {
    const char *name;
    const uint64_t *record, *code; // packed
    size_t code_words;
} wt_stored_variant;

// One kernel for one target.
typedef struct {
    const wt_stored_variant *variants;
    wt_table table;
} wt_stored_kernel;

typedef struct {
    void *code; // the driver may read it for as long as the module is loaded
    void *handle;
    void *functions[WT_RECORD_MAX_LAUNCHES];
} wt_loaded_variant;

typedef struct {
    const wt_stored_kernel *stored;
    wt_record *records;
    wt_loaded_variant *variants;
} wt_loaded_kernel;

typedef struct {
    int index, cus;
    char name[256], target_id[256];
    int handle;    // CUDA's, for the device
    void *context; // likewise
} wt_bundle_gpu;

typedef struct wt_loaded_device {
    struct wt_loaded_device *next;
    wt_bundle_gpu gpu;
    wt_loaded_kernel kernels[];
} wt_loaded_device;

typedef struct {
    const char *name;
    int target_count, kernel_count;
    const char *const *targets;
    const wt_stored_kernel *kernels; // all of the first target's, then the next one's
    pthread_mutex_t lock;            // held while the list changes
    // A device is complete before it is linked, so launches read the list without the lock.
    wt_loaded_device *devices;
} wt_bundle;

#endif
