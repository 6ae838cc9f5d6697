// What wavetile's own tools use beyond the public API. Only the static library offers it.
#ifndef WT_RUNTIME_INTERNAL_H
#define WT_RUNTIME_INTERNAL_H

#include "gen/generate.h"
#include "runtime/hip.h"
#include "runtime/wavetile.h"

enum { WT_IDENTITY_BYTES = 256, WT_VARIANT_NAME_BYTES = 256, WT_PATH_BYTES = 4096 };

// One compiled variant.
typedef struct {
    void *code; // a plain ELF
    size_t code_bytes;
    wt_record record;
    char compiler[WT_IDENTITY_BYTES]; // such as "hiprtc 6.3.42134, clang 19.1.7"
    bool cache_hit;
} wt_binary;

// Compiles a plan through the cache. `target_id` may add features to the plan's target, as in
// "gfx90a:xnack-", or be NULL. `source` may be NULL. It replaces the emitter's, is compiled with
// line tables, and is never cached.
wt_status wt_build(wt_context *context, const wt_spec *spec, const wt_plan *plan,
                   const char *target_id, const char *source, wt_binary *binary, wt_error *error);
void wt_binary_free(wt_binary *binary);

// As wt_kernel_create, for text of any bytes. Errors in it are reported against `file`.
wt_kernel *wt_kernel_parse(wt_context *context, const char *text, size_t length, const char *file,
                           const char *name, wt_error *error);
const wt_spec *wt_kernel_spec(const wt_kernel *kernel);
const wt_signature *wt_kernel_signature(const wt_kernel *kernel);

// Loads a copy of a binary that wt_build made from `plan`, as one more variant.
wt_status wt_prepare_binary(wt_kernel *kernel, int device, const wt_plan *plan,
                            const wt_binary *binary, wt_error *error);

// NULL if there is no cache: it is turned off, or the environment names no folder.
const char *wt_cache_folder(const wt_context *context);

typedef struct {
    const char *path, *target;
    int64_t bytes, modified; // when it was last used, in seconds since 1970
    bool damaged;            // or of another format; the fields below are then empty
    const char *kernel, *variant, *compiler;
} wt_cache_item;

// Visits the entries in the order of their paths.
wt_status wt_cache_list(const wt_context *context,
                        void (*visit)(void *data, const wt_cache_item *item), void *data,
                        wt_error *error);

// Removes the files that wavetile wrote and no others, and counts the entries among them.
wt_status wt_cache_clear(const wt_context *context, size_t *removed, wt_error *error);

typedef struct {
    char path[WT_PATH_BYTES];         // empty if none was found
    char identity[WT_IDENTITY_BYTES]; // empty if it does not work
    unsigned targets;                 // a bit per row of wt_targets that it compiles for
    wt_error problem;                 // why it is missing or lacks a target; else WT_OK
} wt_compiler_report;

// Tries one kind of compiler on an empty kernel for each of its vendor's targets.
void wt_compiler_examine(wt_context *context, wt_compiler compiler, wt_compiler_report *report);

// The path of wavetile-compile, or NULL if it was not found.
const char *wt_helper_path(wt_context *context);

#endif
