// wavetile: turns a kernel's description into GPU code, and launches it. See docs/api.md.
//
// Every function may be called from any thread, and only the two that destroy need their handle to
// be idle. None prints, exits or changes the current device. `error` may always be NULL, and is
// written only on failure.
#ifndef WAVETILE_H
#define WAVETILE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define WT_API __attribute__((visibility("default")))
#else
#define WT_API
#endif

// The library's release, such as "0.1.0".
WT_API const char *wt_version(void);

// Later releases may add statuses. Treat one that you do not know as a failure.
typedef enum {
    WT_OK = 0,
    WT_BAD_REQUEST = 1,    // the spec, a hint, an option or the problem is wrong
    WT_NOT_PREPARED = 2,   // wt_prepare has not succeeded for this kernel and device
    WT_NO_DEVICE = 3,      // HIP is missing or finds no GPU
    WT_NO_COMPILER = 4,    // no compiler here has the target
    WT_COMPILE_FAILED = 5, // the compiler gave an error or crashed
    WT_DEVICE_FAILED = 6,  // a HIP call failed
    WT_SYSTEM_FAILED = 7,  // memory, files or processes
    WT_NOT_CACHED = 8,     // the cache lacks the kernel, and WT_NEVER_COMPILE is on
} wt_status;

typedef struct {
    wt_status status;
    char message[2044]; // the cause and what would work; it may have several lines
} wt_error;

// Contexts

typedef enum { WT_LOG_DEBUG = 0, WT_LOG_INFO = 1, WT_LOG_WARNING = 2 } wt_log_level;

// It may run on a thread of the library's, one call at a time, and must not call the library.
typedef void (*wt_log_function)(void *data, wt_log_level level, const char *message);

typedef enum {
    WT_COMPILER_AUTO = 0, // hiprtc, or clang where hiprtc is missing or lacks the target
    WT_COMPILER_HIPRTC = 1,
    WT_COMPILER_CLANG = 2,
    WT_COMPILER_NVRTC = 3, // the only one for sm_90, where WT_COMPILER_AUTO takes it too
} wt_compiler;

enum {
    WT_COMPILE_IN_PROCESS = 1, // run hiprtc without the helper; it can then end the process
    WT_NO_CACHE = 2,           // neither read nor write the cache or its layers
    WT_NO_TUNING = 4,          // read no tuning file, whatever the environment names
    WT_NEVER_COMPILE = 8,      // take code from the cache alone; or WAVETILE_NEVER_COMPILE=1
};

// A field left zero takes the environment variable beside it, if set, or else its default.
typedef struct {
    size_t size;                // sizeof(wt_options)
    const char *cache_folder;   // WAVETILE_CACHE_DIR
    const char *hip_library;    // WAVETILE_HIP_LIBRARY: HIP, the simulator or NVIDIA's libcuda
    const char *hiprtc_library; // WAVETILE_HIPRTC_LIBRARY
    const char *clang;          // WAVETILE_CLANG
    const char *helper;         // WAVETILE_HELPER: the program wavetile-compile
    wt_compiler compiler;       // WAVETILE_COMPILER: auto, hiprtc, clang or nvrtc
    uint32_t flags;
    wt_log_function log;
    void *log_data;
    const char *tuning_file;  // WAVETILE_TUNING: what `wavetile tune` wrote
    const char *cache_layers; // WAVETILE_CACHE_LAYERS: caches that are only read, as "/a:/b"
    uint64_t cache_limit;     // WAVETILE_CACHE_LIMIT: the most bytes to keep in cache_folder
    uint64_t compile_seconds; // WAVETILE_COMPILE_SECONDS: when a compiler's process is killed
} wt_options;

typedef struct wt_context wt_context;

// `options` may be NULL, and is copied. Nothing is opened until it is needed.
WT_API wt_context *wt_context_create(const wt_options *options, wt_error *error);

// Destroy the context's kernels first.
WT_API void wt_context_destroy(wt_context *context);

// Kernels

typedef struct wt_kernel wt_kernel;

// `name` picks one of the spec's kernels, and may be NULL if there is only one.
WT_API wt_kernel *wt_kernel_create(wt_context *context, const char *spec, const char *name,
                                   wt_error *error);

// Unloads the kernel's code, so no launch of it may be running and no graph may replay one.
WT_API void wt_kernel_destroy(wt_kernel *kernel);

// The spec in its canonical form, from which a binding learns the types and indices: a statement a
// line, without comments, hints or schedules. The text lives as long as the kernel.
WT_API const char *wt_kernel_text(const wt_kernel *kernel);

// Each kind of slot is numbered from 0, and indexes one array of a wt_problem.
typedef enum {
    WT_SLOT_SIZE = 0,   // named as its index: "m"
    WT_SLOT_TENSOR = 1, // inputs and outputs
    WT_SLOT_STRIDE = 2, // named as its tensor and index: "a.m"
    WT_SLOT_SCALAR = 3, // passed by value
} wt_slot_kind;

WT_API int wt_slot_count(const wt_kernel *kernel, wt_slot_kind kind);

// Returns -1 if the kernel has no such slot.
WT_API int wt_slot_find(const wt_kernel *kernel, wt_slot_kind kind, const char *name,
                        wt_error *error);

// Returns NULL if the kernel has no such slot. The text lives as long as the kernel.
WT_API const char *wt_slot_name(const wt_kernel *kernel, wt_slot_kind kind, int slot);

// Preparing. Hints are sizes to be fast at, such as "m=1..64 n=4096", and may be NULL.

// Compiles and loads the variants that suit the hints, beside those that the device already has.
// Afterwards the kernel is right at every size. Only this and wt_precompile do slow work.
WT_API wt_status wt_prepare(wt_kernel *kernel, int device, const char *hints, wt_error *error);

// Caches what wt_prepare would compile for a GPU such as "gfx942" with `cus` compute units (0: the
// target's default). It needs no GPU. With WT_NEVER_COMPILE it checks that all of that is cached.
WT_API wt_status wt_precompile(wt_kernel *kernel, const char *target, int cus, const char *hints,
                               wt_error *error);

// Launching

// Stands for a size that the spec fixes, or for a dense stride.
#define WT_DEFAULT INT64_MIN

typedef struct {
    size_t size; // sizeof(wt_problem)
    // Sizes and strides beyond their count are WT_DEFAULT.
    const int64_t *sizes;
    size_t size_count;
    const void *const *tensors; // device pointers, outputs included
    size_t tensor_count;
    const int64_t *strides; // in elements, or in bytes for a type under 8 bits
    size_t stride_count;
    const double *scalars; // converted to the spec's types
    size_t scalar_count;
    // Limits, for wt_select.
    int32_t max_cus;         // 0: all of the device's
    int32_t limit_workspace; // whether the next field counts
    size_t max_workspace_bytes;
} wt_problem;

// The shape of the tensor in a slot. Both read only the problem's sizes and strides, and need no
// wt_prepare.

// Returns the rank, or -1. Writes the first `capacity` extents, outermost first, in elements: k/128
// gives the number of groups.
WT_API int wt_tensor_extents(const wt_kernel *kernel, int slot, const wt_problem *problem,
                             int64_t *extents, size_t capacity, wt_error *error);

// The bytes from its first element to the end of its last, which is what to allocate.
WT_API wt_status wt_tensor_bytes(const wt_kernel *kernel, int slot, const wt_problem *problem,
                                 size_t *bytes, wt_error *error);

// Copies a dense tensor into the layout that its spec names, if any. Both are in host memory, lie
// apart, and have the bytes that wt_tensor_bytes gives with no strides. It reads only the sizes.
WT_API wt_status wt_tensor_pack(const wt_kernel *kernel, int slot, const wt_problem *problem,
                                const void *plain, void *packed, wt_error *error);

// It stays valid as long as its kernel, and may be copied.
typedef struct {
    const char *name; // of the variant: the settings of a schedule that pins it
    size_t workspace_bytes;
    size_t workspace_alignment; // at most 256, so memory from hipMalloc serves
    const void *internal_variant;
    int64_t internal[4];
} wt_choice;

// Picks the fastest prepared variant within the problem's limits. It reads no tensor pointers.
WT_API wt_status wt_select(const wt_kernel *kernel, int device, const wt_problem *problem,
                           wt_choice *choice, wt_error *error);

// Checks the problem, and queues the kernel on a hipStream_t or CUstream of the choice's device.
// `workspace` is device memory of the choice's size, with any contents, or NULL if that size is 0.
WT_API wt_status wt_launch(const wt_choice *choice, const wt_problem *problem, void *workspace,
                           void *stream, wt_error *error);

// No choice among the variants prepared so far needs more workspace than `*bytes`, for any problem
// within `sizes` (written as hints) that has this max_cus.
WT_API wt_status wt_workspace_bound(const wt_kernel *kernel, int device, const char *sizes,
                                    int max_cus, size_t *bytes, wt_error *error);

#ifdef __cplusplus
}
#endif

#endif
