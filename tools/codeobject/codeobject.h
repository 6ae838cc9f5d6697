// Reads an AMDGPU code object: its target, its kernels and the image that a loader maps.
#ifndef WT_TOOLS_CODEOBJECT_H
#define WT_TOOLS_CODEOBJECT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    char text[512];
} co_error;

// Fills in the error and returns false.
bool co_fail(co_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

typedef enum { CO_GFX908, CO_GFX90A, CO_GFX942, CO_GFX950, CO_PROCESSOR_COUNT } co_processor;
typedef enum { CO_FEATURE_ANY, CO_FEATURE_OFF, CO_FEATURE_ON } co_feature;

typedef struct {
    co_processor processor;
    co_feature sramecc, xnack;
} co_target;

typedef struct {
    char text[32];
} co_target_id;

const char *co_processor_name(co_processor processor);

// Takes an id such as "gfx90a:sramecc+:xnack-", with the features in any order.
bool co_target_parse(const char *id, co_target *target, co_error *error);
bool co_target_from_elf_flags(uint32_t flags, co_target *target, co_error *error);
co_target_id co_target_format(co_target target);

// A feature that the code leaves open suits either setting of the device.
bool co_target_runs_on(co_target code, co_target device);

typedef struct {
    char *name; // empty if the compiler left it out
    char *kind; // "global_buffer", "by_value", "hidden_block_count_x", ...
    uint32_t offset, size;
} co_argument;

// Whether the runtime fills it in, and not the caller.
bool co_is_hidden(const co_argument *argument);

// A descriptor's `properties`: what a wave finds in its first scalar registers, in this order.
enum {
    CO_WANTS_SCRATCH_DESCRIPTOR = 1 << 0,
    CO_WANTS_DISPATCH_POINTER = 1 << 1,
    CO_WANTS_QUEUE_POINTER = 1 << 2,
    CO_WANTS_ARGUMENT_POINTER = 1 << 3,
    CO_WANTS_DISPATCH_ID = 1 << 4,
    CO_WANTS_FLAT_SCRATCH = 1 << 5,
    CO_WANTS_SCRATCH_SIZE = 1 << 6,
};

// The 64 bytes from which the hardware sets up a wave.
typedef struct {
    uint32_t lds_bytes, scratch_bytes, kernarg_bytes, reserved0;
    int64_t entry_offset;
    uint8_t reserved1[20];
    uint32_t rsrc3, rsrc1, rsrc2;
    uint16_t properties, kernarg_preload;
    uint32_t reserved2;
} co_descriptor;

typedef struct {
    char *name;
    uint64_t address, end; // of its code in the image
    co_descriptor descriptor;
    co_argument *arguments; // hidden ones included
    size_t argument_count;
    uint32_t kernarg_bytes, lds_bytes, max_workgroup_size;
    uint32_t scratch_bytes;       // per lane
    uint32_t vgprs, agprs, sgprs; // in use; vgprs does not include agprs
    uint32_t vgpr_spills, sgpr_spills;
    uint32_t allocated_vgprs; // per lane, AGPRs included (gfx908: in each of its two files)
} co_kernel;

// The loader stores the image's address plus `addend` in the 8 bytes at `address`.
typedef struct {
    uint64_t address, addend;
} co_relocation;

typedef struct {
    co_target target;
    unsigned version; // 4, 5 or 6
    co_kernel *kernels;
    size_t kernel_count;
    uint8_t *file; // a copy of the input
    size_t file_size;
    uint8_t *image; // the loadable segments, each at its address
    size_t image_size;
    co_relocation *relocations;
    size_t relocation_count;
} co_object;

// Returns NULL for anything but a whole code object for one of the four processors.
co_object *co_read(const void *bytes, size_t size, co_error *error);
void co_free(co_object *object);

// The length of an ELF file by its own headers, which it trusts. 0 if this is no 64-bit ELF file.
size_t co_claimed_size(const void *bytes);

const co_kernel *co_find_kernel(const co_object *object, const char *name);

#endif
