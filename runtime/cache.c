#include "runtime/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "runtime/context.h"
#include "runtime/files.h"
#include "runtime/image.h"
#include "runtime/locate.h"

enum { FORMAT_VERSION = 1 };
static const char magic[8] = {'w', 'a', 'v', 'e', 't', 'i', 'l', 'e'};

// Every file starts with this.
typedef struct {
    char magic[8];
    uint64_t version;
    unsigned char checksum[WT_HASH_BYTES]; // of all that follows it
    char name[WT_NAME_DIGITS];             // so that a file under another name does not count
} envelope;

// The code follows it.
typedef struct {
    envelope envelope;
    char kernel[WT_MAX_NAME + 1], variant[WT_VARIANT_NAME_BYTES], compiler[WT_IDENTITY_BYTES];
    wt_record record;
} entry;

typedef struct {
    envelope envelope;
    char identity[WT_IDENTITY_BYTES];
} note;

static void hash_bytes(unsigned char hash[WT_HASH_BYTES], const void *bytes, size_t size) {
    XXH128_canonical_t canonical;
    XXH128_canonicalFromHash(&canonical, XXH3_128bits(bytes, size));
    memcpy(hash, canonical.digest, WT_HASH_BYTES);
}

static void sum_file(unsigned char checksum[WT_HASH_BYTES], const envelope *file, size_t size) {
    size_t skipped = offsetof(envelope, name);
    hash_bytes(checksum, (const char *)file + skipped, size - skipped);
}

wt_key wt_key_make(const wt_target *target, const char *text, size_t family_length, size_t length) {
    wt_key key = {.target = target};
    unsigned char family[WT_HASH_BYTES];
    hash_bytes(family, text, family_length);
    hash_bytes(key.hash, text, length);
    memcpy(key.hash, family, WT_FAMILY_BYTES);
    return key;
}

void wt_key_name(const wt_key *key, char name[WT_NAME_DIGITS + 1]) {
    for (size_t i = 0; i < WT_HASH_BYTES; i++)
        snprintf(name + 2 * i, 3, "%02x", key->hash[i]);
}

const char *wt_cache_folder(const wt_context *context) {
    return context->cache_folder[0] ? context->cache_folder : NULL;
}

static bool path_of(char path[PATH_MAX], const char *folder, const wt_key *key,
                    const char *suffix) {
    char name[WT_NAME_DIGITS + 1];
    wt_key_name(key, name);
    return *folder && wt_path_format(path, "%s/%s/%s%s", folder, key->target->name, name, suffix);
}

// Returns a sound file of at least `least` bytes, which the caller frees, or NULL.
static void *read_file(const char *path, size_t least, size_t *size) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return NULL;
    envelope *file = (envelope *)wt_read_all(descriptor, size);
    close(descriptor);
    if (file && *size >= least && memcmp(file->magic, magic, sizeof magic) == 0 &&
        file->version == FORMAT_VERSION &&
        strncmp(file->name, basename(path), WT_NAME_DIGITS) == 0) {
        unsigned char checksum[WT_HASH_BYTES];
        sum_file(checksum, file, *size);
        if (memcmp(checksum, file->checksum, WT_HASH_BYTES) == 0)
            return file;
    }
    free(file);
    return NULL;
}

// Returns 0, or the errno of a folder that could not be made.
static int make_folders_above(char *path) {
    int failure = 0;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST && errno != ENOENT)
            failure = errno;
        *slash = '/';
    }
    return failure;
}

// Readers see all of a file or none of it, and no lock is held that a dead process could leave.
// Returns 0 or an errno.
static int publish(const char *path, const void *bytes, size_t size) {
    // Process ids repeat across containers, and mkstemp's files are private to one user.
    unsigned long long unique = 0;
    char part[PATH_MAX];
    if (getrandom(&unique, sizeof unique, 0) < 0)
        return errno;
    if (!wt_path_format(part, "%s%s%016llx", path, WT_PART_SUFFIX, unique))
        return ENAMETOOLONG;
    int folder_failure = make_folders_above(part);
    int descriptor = open(part, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return errno == ENOENT && folder_failure ? folder_failure : errno;
    int failure = wt_write_all(descriptor, bytes, size) ? 0 : errno;
    if (close(descriptor) != 0 && !failure)
        failure = errno;
    if (!failure && rename(part, path) != 0)
        failure = errno;
    if (failure)
        unlink(part);
    return failure;
}

static int write_file(const char *path, envelope *file, size_t size) {
    memcpy(file->magic, magic, sizeof magic);
    file->version = FORMAT_VERSION;
    memcpy(file->name, basename(path), WT_NAME_DIGITS);
    sum_file(file->checksum, file, size);
    return publish(path, file, size);
}

#define IS_TEXT(array) (memchr(array, 0, sizeof(array)) != NULL)

static entry *read_entry(const char *path, size_t *code_bytes) {
    size_t size = 0;
    entry *file = read_file(path, sizeof *file, &size);
    if (!file)
        return NULL;
    *code_bytes = size - sizeof *file;
    if (IS_TEXT(file->kernel) && IS_TEXT(file->variant) && IS_TEXT(file->compiler) &&
        file->record.version == WT_RECORD_VERSION && wt_image_valid(file + 1, *code_bytes))
        return file;
    free(file);
    return NULL;
}

wt_lookup wt_cache_read(const char *folder, const wt_key *key, wt_binary *binary) {
    char path[PATH_MAX];
    if (!path_of(path, folder, key, WT_ENTRY_SUFFIX) || access(path, F_OK) != 0)
        return WT_ABSENT;
    size_t code_bytes = 0;
    entry *file = read_entry(path, &code_bytes);
    if (!file)
        return WT_DAMAGED;
    memcpy(&binary->record, &file->record, sizeof binary->record);
    memcpy(binary->compiler, file->compiler, sizeof binary->compiler);
    binary->code = memmove(file, file + 1, code_bytes);
    binary->code_bytes = code_bytes;
    binary->cache_hit = true;
    return WT_FOUND;
}

void wt_cache_mark_used(const wt_context *context, const wt_key *key) {
    char path[PATH_MAX];
    if (path_of(path, context->cache_folder, key, WT_ENTRY_SUFFIX))
        utimensat(AT_FDCWD, path, NULL, 0);
}

void wt_cache_write(wt_context *context, const wt_key *key, const char *kernel, const char *variant,
                    const wt_binary *binary) {
    char path[PATH_MAX];
    size_t size = sizeof(entry) + binary->code_bytes;
    entry *file =
        path_of(path, context->cache_folder, key, WT_ENTRY_SUFFIX) ? calloc(size, 1) : NULL;
    if (!file)
        return;
    snprintf(file->kernel, sizeof file->kernel, "%s", kernel);
    snprintf(file->variant, sizeof file->variant, "%s", variant);
    snprintf(file->compiler, sizeof file->compiler, "%s", binary->compiler);
    memcpy(&file->record, &binary->record, sizeof file->record);
    memcpy(file + 1, binary->code, binary->code_bytes);
    int failure = write_file(path, &file->envelope, size);
    free(file);
    if (failure)
        wt_log(context, WT_LOG_WARNING,
               "cannot write to the cache in %s (%s), so %s will be compiled again next time; "
               "WAVETILE_CACHE_DIR names another folder",
               context->cache_folder, strerror(failure), kernel);
}

bool wt_cache_read_note(const wt_context *context, const wt_key *key,
                        char identity[WT_IDENTITY_BYTES]) {
    char path[PATH_MAX];
    size_t size = 0;
    note *file = path_of(path, context->cache_folder, key, WT_NOTE_SUFFIX)
                     ? read_file(path, sizeof *file, &size)
                     : NULL;
    bool sound = file && IS_TEXT(file->identity);
    if (sound)
        memcpy(identity, file->identity, WT_IDENTITY_BYTES);
    free(file);
    return sound;
}

void wt_cache_write_note(wt_context *context, const wt_key *key, const char *identity) {
    char path[PATH_MAX];
    note file = {0};
    snprintf(file.identity, sizeof file.identity, "%s", identity);
    if (path_of(path, context->cache_folder, key, WT_NOTE_SUFFIX))
        write_file(path, &file.envelope, sizeof file);
}

void wt_cache_visit(wt_cache_item *item, void (*visit)(void *data, const wt_cache_item *item),
                    void *data) {
    size_t code_bytes = 0;
    entry *file = read_entry(item->path, &code_bytes);
    item->damaged = !file;
    item->kernel = file ? file->kernel : "";
    item->variant = file ? file->variant : "";
    item->compiler = file ? file->compiler : "";
    visit(data, item);
    free(file);
}
