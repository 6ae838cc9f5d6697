#include "tools/foreign/files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// A pipe or a device could block for ever, or never end.
static bool measure(const char *path, size_t *size, co_error *error) {
    struct stat status;
    if (stat(path, &status) != 0)
        return co_fail(error, "cannot read %s: %s", path, strerror(errno));
    *size = (size_t)status.st_size;
    return S_ISREG(status.st_mode) ||
           co_fail(error, "cannot read %s: it is not a regular file", path);
}

static void *read_bytes(const char *path, size_t size, co_error *error) {
    FILE *file = fopen(path, "rb");
    void *bytes = file ? malloc(size + 1) : NULL;
    if (!bytes || fread(bytes, 1, size, file) != size) {
        co_fail(error, "cannot read %s: %s", path,
                file && feof(file) ? "it ended early" : strerror(errno));
        free(bytes);
        bytes = NULL;
    }
    if (file)
        fclose(file);
    return bytes;
}

void *foreign_read_file(const char *path, size_t *size, co_error *error) {
    return measure(path, size, error) ? read_bytes(path, *size, error) : NULL;
}

static bool fits(const char *path, const foreign_buffer *buffer, co_error *error) {
    size_t size = 0;
    return measure(path, &size, error) &&
           (size == buffer->bytes ||
            co_fail(error, "%s holds %zu bytes, but buffer \"%s\" has %" PRIu64, path, size,
                    buffer->name, buffer->bytes));
}

bool foreign_check_files(const foreign_buffer *buffer, co_error *error) {
    return (!buffer->file || fits(buffer->file, buffer, error)) &&
           (!buffer->expected_file || fits(buffer->expected_file, buffer, error));
}

void *foreign_read_contents(const char *path, const foreign_buffer *buffer, co_error *error) {
    return fits(path, buffer, error) ? read_bytes(path, buffer->bytes, error) : NULL;
}
