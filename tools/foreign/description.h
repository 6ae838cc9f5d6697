// A launch description: the JSON file that says how to run a code object made elsewhere.
// docs/foreign-kernels.md gives the format.
#ifndef WT_TOOLS_FOREIGN_DESCRIPTION_H
#define WT_TOOLS_FOREIGN_DESCRIPTION_H

#include "tools/codeobject/codeobject.h"
#include "tools/foreign/compare.h"

enum { FOREIGN_FORMAT_VERSION = 1 };

// Paths are ready to open, and NULL where the description gives none.
typedef struct {
    char *name;
    uint64_t bytes;
    char *file;   // holds the first contents
    uint8_t fill; // every byte's first value, if there is no file
    char *save;
    char *expected_file;
    foreign_tolerance tolerance;
} foreign_buffer;

// The 8 argument bytes at `offset` are to hold the address of a buffer.
typedef struct {
    uint32_t offset;
    size_t buffer;
} foreign_pointer;

typedef struct {
    co_object *object;
    const co_kernel *kernel;
    uint32_t grid[3], block[3]; // in workgroups, and in threads
    uint32_t dynamic_lds_bytes;
    uint8_t *arguments;    // in the kernel's layout, with zeros in place of the pointers
    size_t argument_bytes; // hidden arguments, which the runtime adds, are not counted
    foreign_pointer *pointers;
    size_t pointer_count;
} foreign_launch;

typedef struct {
    enum { FOREIGN_LAUNCH, FOREIGN_CLEAR } kind;
    foreign_launch launch;
    size_t cleared_buffer;
} foreign_step;

typedef struct {
    co_target target;       // on which every code object of the steps runs
    uint32_t compute_units; // of the device to simulate; 0 for the target's usual number
    double flops;           // the useful work of all steps; 0 if it is not stated
    foreign_buffer *buffers;
    size_t buffer_count;
    foreign_step *steps;
    size_t step_count;
} foreign_description;

// Reads the file and its code objects and checks them against each other. It opens no buffer's
// file. Returns NULL on failure.
foreign_description *foreign_read(const char *path, co_error *error);
void foreign_free(foreign_description *description);

#endif
