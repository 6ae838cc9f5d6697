#include "tools/tensorfile/tensorfile.h"

#include <endian.h>
#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static json_t *describe(const tensorfile_entry *entry, size_t begin) {
    json_t *shape = json_array();
    for (int i = 0; i < entry->rank; i++) {
        if (json_array_append_new(shape, json_integer(entry->shape[i])) != 0) {
            json_decref(shape);
            return NULL;
        }
    }
    return json_pack("{s:s, s:o, s:[II]}", "dtype", entry->dtype, "shape", shape, "data_offsets",
                     (json_int_t)begin, (json_int_t)begin + (json_int_t)entry->bytes);
}

// Wider elements come first, so that each tensor is aligned for a reader that maps the file.
static int widest_first(const void *left, const void *right) {
    const tensorfile_entry *x = left, *y = right;
    int by_width = tensorfile_dtype_bits(y->dtype) - tensorfile_dtype_bits(x->dtype);
    return by_width ? by_width : strcmp(x->name, y->name);
}

static char *header_text(const tensorfile_entry *entries, size_t count, json_t *metadata) {
    json_t *header = metadata ? json_pack("{sO}", "__metadata__", metadata) : json_object();
    size_t begin = 0, done = 0;
    while (done < count &&
           json_object_set_new(header, entries[done].name, describe(&entries[done], begin)) == 0)
        begin += entries[done++].bytes;
    char *text = done == count ? json_dumps(header, JSON_COMPACT) : NULL;
    json_decref(header);
    return text;
}

static bool write_in_order(FILE *out, const tensorfile_entry *entries, size_t count,
                           json_t *metadata) {
    char *header = header_text(entries, count, metadata);
    if (!header) {
        errno = ENOMEM;
        return false;
    }
    size_t padded = (strlen(header) + 7) / 8 * 8;
    uint64_t length = htole64(padded);
    bool written = fwrite(&length, sizeof length, 1, out) == 1 &&
                   fprintf(out, "%-*s", (int)padded, header) >= 0;
    free(header);
    for (size_t i = 0; written && i < count; i++)
        written = entries[i].bytes == 0 || fwrite(entries[i].data, entries[i].bytes, 1, out) == 1;
    return written;
}

bool tensorfile_write(FILE *out, const tensorfile_entry *entries, size_t count) {
    return tensorfile_write_with_metadata(out, entries, count, NULL);
}

bool tensorfile_write_with_metadata(FILE *out, const tensorfile_entry *entries, size_t count,
                                    json_t *metadata) {
    tensorfile_entry *sorted = calloc(count + 1, sizeof *sorted);
    if (!sorted)
        return false;
    for (size_t i = 0; i < count; i++)
        sorted[i] = entries[i];
    qsort(sorted, count, sizeof *sorted, widest_first);
    bool written = write_in_order(out, sorted, count, metadata);
    free(sorted);
    return written;
}
