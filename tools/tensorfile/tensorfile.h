// Reads and writes safetensors files: 8 bytes of header length, a JSON header, then the data.
#ifndef WT_TOOLS_TENSORFILE_H
#define WT_TOOLS_TENSORFILE_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "gen/diagnostic.h"

enum { TENSORFILE_MAX_RANK = 16, TENSORFILE_MAX_HEADER_BYTES = 100000000 };

typedef struct {
    const char *name;
    const char *dtype; // as the format spells it, such as "BF16"
    int rank;
    int64_t shape[TENSORFILE_MAX_RANK];
    const void *data; // dense and little-endian; in a file it need not be aligned
    size_t bytes;
} tensorfile_entry;

typedef struct {
    size_t count;
    tensorfile_entry *entries; // in the order of their data
    struct json_t *header;
    void *mapping;
    size_t mapped_bytes;
} tensorfile;

// Both check the whole header against the data. After a failure there is nothing to close.
// The file is mapped, so only the tensors that are used are read.
bool tensorfile_open(const char *path, tensorfile *file, wt_diagnostic *diagnostic);
// The bytes must outlive the file.
bool tensorfile_parse(const void *bytes, size_t size, tensorfile *file, wt_diagnostic *diagnostic);
void tensorfile_close(tensorfile *file);

// Returns NULL if there is no such tensor.
const tensorfile_entry *tensorfile_find(const tensorfile *file, const char *name);

// Returns 0 for an unknown type.
int tensorfile_dtype_bits(const char *name);

// Returns false, with errno set, if the stream or the memory gave out.
bool tensorfile_write(FILE *out, const tensorfile_entry *entries, size_t count);
// `metadata` is an object of strings, or NULL.
bool tensorfile_write_with_metadata(FILE *out, const tensorfile_entry *entries, size_t count,
                                    struct json_t *metadata);

#endif
