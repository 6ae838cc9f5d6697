#include "runtime/files.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_FILE = 1 << 28 };

char *wt_read_all(int file, size_t *size) {
    struct stat info;
    if (fstat(file, &info) != 0 || !S_ISREG(info.st_mode) || info.st_size > LARGEST_FILE)
        return NULL;
    size_t length = (size_t)info.st_size;
    char *bytes = malloc(length + 1);
    if (!bytes)
        return NULL;
    for (size_t done = 0; done < length;) {
        ssize_t count = TEMP_FAILURE_RETRY(pread(file, bytes + done, length - done, (off_t)done));
        if (count <= 0) {
            free(bytes);
            return NULL;
        }
        done += (size_t)count;
    }
    bytes[length] = '\0';
    if (size)
        *size = length;
    return bytes;
}

bool wt_write_all(int file, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(write(file, (const char *)bytes + done, size - done));
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}
