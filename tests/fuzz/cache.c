// Any bytes in the cache are a miss, or an entry whose code lies within it.
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "runtime/cache.h"
#include "runtime/image.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/support.h"

long fuzz_accepted;

#define NAME "00000000000000000000000000000000"
enum { CHECKSUM_AT = 16, NAME_AT = 32, NAME_END = 64 };

static wt_context *context;
static const char *entry_path, *note_path;

static void start(void) {
    REQUIRE(test_shell("mkdir '%s'", test_scratch_path("gfx942")).status == 0);
    entry_path = test_scratch_path("gfx942/" NAME ".entry");
    note_path = test_scratch_path("gfx942/" NAME ".compiler");
    REQUIRE(symlink(entry_path, note_path) == 0);
    context = wt_context_create(
        &(wt_options){.size = sizeof(wt_options), .cache_folder = test_scratch_path("")}, NULL);
}

// No mutation would get past the checksum, so the file is given a right one.
static void write_sealed(const uint8_t *data, size_t size) {
    uint8_t *file = malloc(size);
    memcpy(file, data, size);
    if (size >= NAME_END) {
        memset(file + NAME_AT, '0', NAME_END - NAME_AT);
        XXH128_canonicalFromHash((XXH128_canonical_t *)(file + CHECKSUM_AT),
                                 XXH3_128bits(file + NAME_AT, size - NAME_AT));
    }
    unlink(entry_path); // some file systems flush a file that is overwritten
    test_write_file(entry_path, file, size);
    free(file);
}

static void use_code(const void *code, size_t size) {
    fuzz_accepted++;
    wt_image_suits(code, "gfx942:sramecc+:xnack-");
    const char *producer = wt_image_producer(code);
    REQUIRE(!producer || producer + strlen(producer) < (const char *)code + size);
}

static void use_item(void *sound, const wt_cache_item *item) {
    *(bool *)sound = !item->damaged;
    REQUIRE(strlen(item->kernel) <= WT_MAX_NAME && strlen(item->variant) < WT_VARIANT_NAME_BYTES &&
            strlen(item->compiler) < WT_IDENTITY_BYTES);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!context)
        start();
    if (wt_image_valid(data, size)) // a bare code object takes fewer mutations to reach into
        use_code(data, size);
    write_sealed(data, size);

    wt_key key = {.target = &wt_targets[WT_GFX942]};
    static wt_binary binary;
    bool hit = wt_cache_read(wt_cache_folder(context), &key, &binary) == WT_FOUND, listed = !hit;
    if (hit)
        use_code(binary.code, binary.code_bytes);
    wt_binary_free(&binary);
    REQUIRE(wt_cache_list(context, use_item, &listed, NULL) == WT_OK && listed == hit);

    char identity[WT_IDENTITY_BYTES];
    if (wt_cache_read_note(context, &key, identity)) {
        REQUIRE(strlen(identity) < sizeof identity);
        fuzz_accepted += size == NAME_END + sizeof identity;
    }
    return 0;
}
