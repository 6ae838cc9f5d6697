#include "runtime/cache.h"

#include <dirent.h>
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
#include "runtime/error.h"
#include "runtime/files.h"
#include "runtime/image.h"
#include "runtime/locate.h"

enum { FORMAT_VERSION = 1, HASH_BYTES = 16, NAME_DIGITS = 2 * HASH_BYTES };
static const char magic[8] = {'w', 'a', 'v', 'e', 't', 'i', 'l', 'e'};
static const char entry_suffix[] = ".entry", note_suffix[] = ".compiler", part_suffix[] = ".part-";

// Every file starts with this.
typedef struct {
    char magic[8];
    uint64_t version;
    unsigned char checksum[HASH_BYTES]; // of all that follows it
    char name[NAME_DIGITS];             // so that a file under another name does not count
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

static void hash_bytes(unsigned char hash[HASH_BYTES], const void *bytes, size_t size) {
    XXH128_canonical_t canonical;
    XXH128_canonicalFromHash(&canonical, XXH3_128bits(bytes, size));
    memcpy(hash, canonical.digest, HASH_BYTES);
}

static void sum_file(unsigned char checksum[HASH_BYTES], const envelope *file, size_t size) {
    size_t skipped = offsetof(envelope, name);
    hash_bytes(checksum, (const char *)file + skipped, size - skipped);
}

wt_key wt_key_make(const wt_target *target, const char *text, size_t length) {
    wt_key key = {.target = target};
    hash_bytes(key.hash, text, length);
    return key;
}

const char *wt_cache_folder(const wt_context *context) {
    return context->cache_folder[0] ? context->cache_folder : NULL;
}

static bool path_of(char path[PATH_MAX], const wt_context *context, const wt_key *key,
                    const char *suffix) {
    char name[NAME_DIGITS + 1];
    for (size_t i = 0; i < HASH_BYTES; i++)
        snprintf(name + 2 * i, 3, "%02x", key->hash[i]);
    return wt_cache_folder(context) && wt_path_format(path, "%s/%s/%s%s", context->cache_folder,
                                                      key->target->name, name, suffix);
}

// Returns a sound file of at least `least` bytes, which the caller frees, or NULL.
static void *read_file(const char *path, size_t least, size_t *size) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return NULL;
    envelope *file = (envelope *)wt_read_all(descriptor, size);
    close(descriptor);
    if (file && *size >= least && memcmp(file->magic, magic, sizeof magic) == 0 &&
        file->version == FORMAT_VERSION && strncmp(file->name, basename(path), NAME_DIGITS) == 0) {
        unsigned char checksum[HASH_BYTES];
        sum_file(checksum, file, *size);
        if (memcmp(checksum, file->checksum, HASH_BYTES) == 0)
            return file;
    }
    free(file);
    return NULL;
}

static void make_folders_above(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

// Readers see all of a file or none of it, and no lock is held that a dead process could leave.
// Returns 0 or an errno.
static int publish(const char *path, const void *bytes, size_t size) {
    // Process ids repeat across containers, and mkstemp's files are private to one user.
    unsigned long long unique = 0;
    char part[PATH_MAX];
    if (getrandom(&unique, sizeof unique, 0) < 0)
        return errno;
    if (!wt_path_format(part, "%s%s%016llx", path, part_suffix, unique))
        return ENAMETOOLONG;
    make_folders_above(part);
    int descriptor = open(part, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return errno;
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
    memcpy(file->name, basename(path), NAME_DIGITS);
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

bool wt_cache_read(const wt_context *context, const wt_key *key, wt_binary *binary) {
    char path[PATH_MAX];
    size_t code_bytes = 0;
    entry *file = path_of(path, context, key, entry_suffix) ? read_entry(path, &code_bytes) : NULL;
    if (!file)
        return false;
    memcpy(&binary->record, &file->record, sizeof binary->record);
    memcpy(binary->compiler, file->compiler, sizeof binary->compiler);
    binary->code = memmove(file, file + 1, code_bytes);
    binary->code_bytes = code_bytes;
    binary->cache_hit = true;
    return true;
}

void wt_cache_write(wt_context *context, const wt_key *key, const char *kernel, const char *variant,
                    const wt_binary *binary) {
    char path[PATH_MAX];
    size_t size = sizeof(entry) + binary->code_bytes;
    entry *file = path_of(path, context, key, entry_suffix) ? calloc(size, 1) : NULL;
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
    note *file =
        path_of(path, context, key, note_suffix) ? read_file(path, sizeof *file, &size) : NULL;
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
    if (path_of(path, context, key, note_suffix))
        write_file(path, &file.envelope, sizeof file);
}

// The cache may share its folder with a user's files, so only names of our own form count.
static int is_ours(const struct dirent *file) {
    if (strspn(file->d_name, "0123456789abcdef") != NAME_DIGITS)
        return false;
    const char *suffix = file->d_name + NAME_DIGITS, *part = strstr(suffix, part_suffix);
    size_t length = part ? (size_t)(part - suffix) : strlen(suffix);
    return (length == strlen(entry_suffix) && strncmp(suffix, entry_suffix, length) == 0) ||
           (length == strlen(note_suffix) && strncmp(suffix, note_suffix, length) == 0);
}

static bool is_entry(const char *path) {
    return strcmp(basename(path) + NAME_DIGITS, entry_suffix) == 0;
}

// Returns 0 or an errno.
typedef int (*file_action)(void *data, const char *path, const wt_target *target);

static wt_status each_file(const wt_context *context, file_action act, const char *verb, void *data,
                           wt_error *error) {
    wt_status status = WT_OK;
    for (int t = 0; t < WT_TARGET_COUNT && wt_cache_folder(context); t++) {
        char folder[PATH_MAX], path[PATH_MAX];
        wt_path_format(folder, "%s/%s", context->cache_folder, wt_targets[t].name);
        struct dirent **files = NULL;
        int count = scandir(folder, &files, is_ours, alphasort);
        if (count < 0 && errno != ENOENT)
            status =
                WT_FAIL(error, WT_SYSTEM_FAILED, "cannot read %s: %s", folder, strerror(errno));
        for (int i = 0; i < count; i++) {
            int failure = wt_path_format(path, "%s/%s", folder, files[i]->d_name)
                              ? act(data, path, &wt_targets[t])
                              : ENAMETOOLONG;
            if (failure && failure != ENOENT) // another process may remove files too
                status = WT_FAIL(error, WT_SYSTEM_FAILED, "cannot %s %s: %s", verb, path,
                                 strerror(failure));
            free(files[i]);
        }
        free(files);
    }
    return status;
}

typedef struct {
    void (*visit)(void *data, const wt_cache_item *item);
    void *data;
} visitor;

static int list_file(void *data, const char *path, const wt_target *target) {
    struct stat info;
    if (!is_entry(path))
        return 0;
    if (stat(path, &info) != 0)
        return errno;
    size_t code_bytes = 0;
    entry *file = read_entry(path, &code_bytes);
    wt_cache_item item = {
        .path = path,
        .target = target->name,
        .bytes = info.st_size,
        .modified = info.st_mtime,
        .damaged = !file,
        .kernel = file ? file->kernel : "",
        .variant = file ? file->variant : "",
        .compiler = file ? file->compiler : "",
    };
    const visitor *caller = data;
    caller->visit(caller->data, &item);
    free(file);
    return 0;
}

wt_status wt_cache_list(const wt_context *context,
                        void (*visit)(void *data, const wt_cache_item *item), void *data,
                        wt_error *error) {
    return each_file(context, list_file, "read", &(visitor){visit, data}, error);
}

static int remove_file(void *removed, const char *path, const wt_target *target) {
    (void)target;
    if (unlink(path) != 0)
        return errno;
    *(size_t *)removed += is_entry(path);
    return 0;
}

wt_status wt_cache_clear(const wt_context *context, size_t *removed, wt_error *error) {
    *removed = 0;
    return each_file(context, remove_file, "remove", removed, error);
}
