// Whole-file reads and writes.
#ifndef WT_RUNTIME_FILES_H
#define WT_RUNTIME_FILES_H

#include <stdbool.h>
#include <stddef.h>

// Reads a regular file from its start into memory that ends in an uncounted zero byte, and that the
// caller frees. `size` may be NULL. Returns NULL on failure.
char *wt_read_all(int file, size_t *size);

bool wt_write_all(int file, const void *bytes, size_t size);

#endif
