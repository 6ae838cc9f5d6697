#include "tools/tensorfile/tensorfile.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gen/arithmetic.h"

#define REFUSE(...) wt_refuse(diagnostic, WT_NOWHERE, __VA_ARGS__)

static const struct {
    const char *name;
    int bits;
} dtypes[] = {
    {"F64", 64},        {"F32", 32},        {"F16", 16},    {"BF16", 16},   {"F8_E4M3", 8},
    {"F8_E5M2", 8},     {"F8_E8M0", 8},     {"F6_E2M3", 6}, {"F6_E3M2", 6}, {"F4", 4},
    {"I64", 64},        {"I32", 32},        {"I16", 16},    {"I8", 8},      {"U64", 64},
    {"U32", 32},        {"U16", 16},        {"U8", 8},      {"BOOL", 8},    {"C64", 64},
    {"F8_E4M3FNUZ", 8}, {"F8_E5M2FNUZ", 8},
};

int tensorfile_dtype_bits(const char *name) {
    for (int i = 0; i < WT_COUNT_OF(dtypes); i++)
        if (strcmp(dtypes[i].name, name) == 0)
            return dtypes[i].bits;
    return 0;
}

static bool read_shape(const json_t *shape, tensorfile_entry *entry, wt_diagnostic *diagnostic) {
    if (!json_is_array(shape) || json_array_size(shape) > TENSORFILE_MAX_RANK)
        return REFUSE("the shape of '%.128s' must be a list of at most %d extents", entry->name,
                      TENSORFILE_MAX_RANK);
    entry->rank = (int)json_array_size(shape);
    for (int i = 0; i < entry->rank; i++) {
        const json_t *extent = json_array_get(shape, (size_t)i);
        if (!json_is_integer(extent) || json_integer_value(extent) < 0)
            return REFUSE("the extents of '%.128s' must be whole numbers from 0 up", entry->name);
        entry->shape[i] = json_integer_value(extent);
    }
    return true;
}

static bool check_bytes(const tensorfile_entry *entry, wt_diagnostic *diagnostic) {
    uint64_t bits = (uint64_t)tensorfile_dtype_bits(entry->dtype);
    if (bits == 0) // a type that the format gained later must not hide the other tensors
        return true;
    for (int i = 0; i < entry->rank; i++)
        if (__builtin_mul_overflow(bits, (uint64_t)entry->shape[i], &bits))
            return REFUSE("the shape of '%.128s' is too large for any file", entry->name);
    if (bits % 8 != 0 || bits / 8 != entry->bytes)
        return REFUSE("the type and shape of '%.128s' need %" PRIu64
                      " bytes, but its data_offsets span %zu",
                      entry->name, bits / 8 + (bits % 8 != 0), entry->bytes);
    return true;
}

static bool read_entry(json_t *fields, const char *data, size_t data_bytes, tensorfile_entry *entry,
                       wt_diagnostic *diagnostic) {
    json_t *shape = NULL;
    json_int_t begin = 0, end = 0;
    json_error_t error;
    if (json_unpack_ex(fields, &error, 0, "{s:s, s:o, s:[II!]}", "dtype", &entry->dtype, "shape",
                       &shape, "data_offsets", &begin, &end) != 0)
        return REFUSE("'%.128s' needs a dtype, a shape and two data_offsets (%s)", entry->name,
                      error.text);
    if (begin < 0 || end < begin)
        return REFUSE("the data_offsets of '%.128s' must rise from 0, but are %lld and %lld",
                      entry->name, begin, end);
    if ((uint64_t)end > data_bytes)
        return REFUSE("the file is truncated: '%.128s' ends at byte %lld of the data, which has "
                      "%zu; copy or save it again",
                      entry->name, end, data_bytes);
    entry->data = data + begin;
    entry->bytes = (size_t)(end - begin);
    return read_shape(shape, entry, diagnostic) && check_bytes(entry, diagnostic);
}

static int by_place(const void *left, const void *right) {
    const tensorfile_entry *x = left, *y = right;
    if (x->data != y->data)
        return x->data < y->data ? -1 : 1;
    return (x->bytes > y->bytes) - (x->bytes < y->bytes);
}

// The format wants each byte of the data in exactly one tensor.
static bool check_coverage(tensorfile *file, const char *data, size_t data_bytes,
                           wt_diagnostic *diagnostic) {
    qsort(file->entries, file->count, sizeof *file->entries, by_place);
    size_t covered = 0;
    for (size_t i = 0; i < file->count; i++) {
        const tensorfile_entry *entry = &file->entries[i];
        size_t begin = (size_t)((const char *)entry->data - data);
        if (begin < covered)
            return REFUSE("the data of '%.128s' and '%.128s' overlap", entry[-1].name, entry->name);
        if (begin > covered)
            return REFUSE("%zu bytes before '%.128s' belong to no tensor", begin - covered,
                          entry->name);
        covered += entry->bytes;
    }
    if (covered < data_bytes)
        return REFUSE("the last %zu bytes belong to no tensor", data_bytes - covered);
    return true;
}

static bool read_entries(tensorfile *file, const char *data, size_t data_bytes,
                         wt_diagnostic *diagnostic) {
    file->entries = calloc(json_object_size(file->header) + 1, sizeof *file->entries);
    if (!file->entries)
        return wt_out_of_memory(diagnostic);
    const char *name = NULL;
    json_t *fields = NULL;
    json_object_foreach(file->header, name, fields) {
        if (strcmp(name, "__metadata__") == 0)
            continue;
        tensorfile_entry *entry = &file->entries[file->count++];
        entry->name = name;
        if (!read_entry(fields, data, data_bytes, entry, diagnostic))
            return false;
    }
    return check_coverage(file, data, data_bytes, diagnostic);
}

bool tensorfile_parse(const void *bytes, size_t size, tensorfile *file, wt_diagnostic *diagnostic) {
    *file = (tensorfile){0};
    uint64_t header_bytes = 0;
    if (size <= sizeof header_bytes)
        return REFUSE("%zu bytes are too few for a safetensors file", size);
    memcpy(&header_bytes, bytes, sizeof header_bytes);
    header_bytes = le64toh(header_bytes);
    const char *header = (const char *)bytes + sizeof header_bytes;
    size_t rest = size - sizeof header_bytes;
    if (header[0] != '{')
        return REFUSE("this is not a safetensors file; write one with safetensors.numpy.save_file "
                      "or safetensors.torch.save_file");
    if (header_bytes > TENSORFILE_MAX_HEADER_BYTES)
        return REFUSE("the header claims %" PRIu64 " bytes, and the format allows %d", header_bytes,
                      TENSORFILE_MAX_HEADER_BYTES);
    if (header_bytes > rest)
        return REFUSE("the file is truncated: its header needs %" PRIu64
                      " bytes and has %zu; copy or save it again",
                      header_bytes, rest);

    json_error_t error;
    file->header = json_loadb(header, header_bytes, JSON_REJECT_DUPLICATES, &error);
    if (!file->header)
        return REFUSE("the header is not valid JSON: %s", error.text);
    if (read_entries(file, header + header_bytes, rest - header_bytes, diagnostic))
        return true;
    tensorfile_close(file);
    return false;
}

static bool map_and_parse(int descriptor, tensorfile *file, wt_diagnostic *diagnostic) {
    struct stat info;
    if (fstat(descriptor, &info) != 0 || !S_ISREG(info.st_mode))
        return REFUSE("tensors must come from a regular file, not a folder, pipe or device");
    size_t size = (size_t)info.st_size;
    if (size == 0)
        return REFUSE("the file is empty");
    void *mapping = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (mapping == MAP_FAILED)
        return REFUSE("cannot read it: %s", strerror(errno));
    if (!tensorfile_parse(mapping, size, file, diagnostic)) {
        munmap(mapping, size);
        return false;
    }
    file->mapping = mapping;
    file->mapped_bytes = size;
    return true;
}

bool tensorfile_open(const char *path, tensorfile *file, wt_diagnostic *diagnostic) {
    *file = (tensorfile){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); // a pipe must not hold us up
    if (descriptor < 0)
        return REFUSE("cannot open it: %s", strerror(errno));
    bool parsed = map_and_parse(descriptor, file, diagnostic);
    close(descriptor);
    return parsed;
}

void tensorfile_close(tensorfile *file) {
    free(file->entries);
    json_decref(file->header);
    if (file->mapping)
        munmap(file->mapping, file->mapped_bytes);
    *file = (tensorfile){0};
}

const tensorfile_entry *tensorfile_find(const tensorfile *file, const char *name) {
    for (size_t i = 0; i < file->count; i++)
        if (strcmp(file->entries[i].name, name) == 0)
            return &file->entries[i];
    return NULL;
}
