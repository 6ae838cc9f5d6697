#include "tools/foreign/files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void *foreign_read_file(const char *path, size_t *size, co_error *error) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) {
        co_fail(error, "cannot read %s: it is not a regular file", path);
        return NULL;
    }
    FILE *file = exists ? fopen(path, "rb") : NULL;
    void *bytes = file ? malloc((size_t)status.st_size + 1) : NULL;
    if (bytes)
        *size = fread(bytes, 1, (size_t)status.st_size, file);
    if (!bytes || ferror(file)) {
        co_fail(error, "cannot read %s: %s", path, strerror(errno));
        free(bytes);
        bytes = NULL;
    }
    if (file)
        fclose(file);
    return bytes;
}

void *foreign_read_contents(const char *path, const foreign_buffer *buffer, co_error *error) {
    size_t size = 0;
    void *bytes = foreign_read_file(path, &size, error);
    if (!bytes || size == buffer->bytes)
        return bytes;
    co_fail(error, "%s holds %zu bytes, but buffer \"%s\" has %" PRIu64, path, size, buffer->name,
            buffer->bytes);
    free(bytes);
    return NULL;
}

bool foreign_write_file(const char *path, const void *bytes, size_t size, co_error *error) {
    FILE *file = fopen(path, "wb");
    bool written = file && fwrite(bytes, 1, size, file) == size;
    return (file && fclose(file) == 0 && written) ||
           co_fail(error, "cannot write %s: %s", path, strerror(errno));
}
