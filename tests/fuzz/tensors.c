// A tensor file is refused with a cause, or its tensors lie within it and survive being written.
#include "gen/text.h"
#include "tests/fuzz/fuzz.h"
#include "tools/tensorfile/tensorfile.h"

long fuzz_accepted;

static void write_back(const tensorfile *file) {
    char *bytes = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&bytes, &size);
    REQUIRE(tensorfile_write(out, file->entries, file->count) && wt_close_text(out, &bytes));
    tensorfile again;
    wt_diagnostic diagnostic;
    REQUIRE(tensorfile_parse(bytes, size, &again, &diagnostic) && again.count == file->count);
    for (const tensorfile_entry *old = file->entries; old < file->entries + file->count; old++) {
        const tensorfile_entry *found = tensorfile_find(&again, old->name);
        REQUIRE(found && strcmp(found->dtype, old->dtype) == 0 && found->rank == old->rank &&
                memcmp(found->shape, old->shape, sizeof old->shape) == 0 &&
                found->bytes == old->bytes && memcmp(found->data, old->data, old->bytes) == 0);
    }
    tensorfile_close(&again);
    free(bytes);
}

static void parse(const uint8_t *data, size_t size) {
    tensorfile file;
    wt_diagnostic diagnostic;
    if (!tensorfile_parse(data, size, &file, &diagnostic)) {
        require_cause(&diagnostic);
        return;
    }
    fuzz_accepted++;
    write_back(&file);
    tensorfile_close(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    parse(data, size);
    // Most mutations spoil the header's length, so try again with it ending at the last brace.
    const uint8_t *brace = size > 8 ? memrchr(data + 8, '}', size - 8) : NULL;
    if (!brace)
        return 0;
    uint64_t length = (uint64_t)(brace - data) - 7;
    uint8_t *mended = malloc(size);
    memcpy(mended, data, size);
    parse(memcpy(mended, &length, sizeof length), size);
    free(mended);
    return 0;
}
