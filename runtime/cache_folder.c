// Walking a cache's folder: to list it, clear it, and keep it within its limit.
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/cache.h"
#include "runtime/context.h"
#include "runtime/error.h"
#include "runtime/locate.h"

static bool is_named(const char *suffix, size_t length, const char *wanted) {
    return length == strlen(wanted) && strncmp(suffix, wanted, length) == 0;
}

// The cache may share its folder with a user's files, so only names of our own form count.
static int is_ours(const struct dirent *file) {
    if (strspn(file->d_name, "0123456789abcdef") != WT_NAME_DIGITS)
        return false;
    const char *suffix = file->d_name + WT_NAME_DIGITS, *part = strstr(suffix, WT_PART_SUFFIX);
    size_t length = part ? (size_t)(part - suffix) : strlen(suffix);
    return is_named(suffix, length, WT_ENTRY_SUFFIX) || is_named(suffix, length, WT_NOTE_SUFFIX);
}

static bool has_suffix(const char *path, const char *suffix) {
    return strcmp(basename(path) + WT_NAME_DIGITS, suffix) == 0;
}

// Returns 0 or an errno.
typedef int (*file_action)(void *data, const char *path, const wt_target *target);

// `cache` may be empty.
static wt_status each_file(const char *cache, file_action act, const char *verb, void *data,
                           wt_error *error) {
    wt_status status = WT_OK;
    for (int t = 0; t < WT_TARGET_COUNT && *cache; t++) {
        char folder[PATH_MAX], path[PATH_MAX];
        wt_path_format(folder, "%s/%s", cache, wt_targets[t].name);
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

// Listing

typedef struct {
    void (*visit)(void *data, const wt_cache_item *item);
    void *data;
    char prefix[WT_NAME_DIGITS + 1]; // of the names that are wanted
} visitor;

static int list_file(void *data, const char *path, const wt_target *target) {
    const visitor *caller = data;
    struct stat info;
    if (!has_suffix(path, WT_ENTRY_SUFFIX) ||
        strncmp(basename(path), caller->prefix, strlen(caller->prefix)) != 0)
        return 0;
    if (stat(path, &info) != 0)
        return errno;
    wt_cache_item item = {
        .path = path, .target = target->name, .bytes = info.st_size, .modified = info.st_mtime};
    wt_cache_visit(&item, caller->visit, caller->data);
    return 0;
}

wt_status wt_cache_list(const wt_context *context,
                        void (*visit)(void *data, const wt_cache_item *item), void *data,
                        wt_error *error) {
    return each_file(context->cache_folder, list_file, "read", &(visitor){visit, data, ""}, error);
}

void wt_cache_list_family(const wt_context *context, const wt_key *key,
                          void (*visit)(void *data, const wt_cache_item *item), void *data) {
    visitor caller = {visit, data, ""};
    wt_key_name(key, caller.prefix);
    caller.prefix[(size_t)2 * WT_FAMILY_BYTES] = '\0';
    for (const char *const *layer = context->layers; *layer; layer++)
        each_file(*layer, list_file, "read", &caller, NULL);
    each_file(context->cache_folder, list_file, "read", &caller, NULL);
}

// Removing

static int remove_file(void *removed, const char *path, const wt_target *target) {
    (void)target;
    if (unlink(path) != 0)
        return errno;
    *(size_t *)removed += has_suffix(path, WT_ENTRY_SUFFIX);
    return 0;
}

wt_status wt_cache_clear(const wt_context *context, size_t *removed, wt_error *error) {
    *removed = 0;
    return each_file(context->cache_folder, remove_file, "remove", removed, error);
}

typedef struct {
    char *path;
    uint64_t bytes;
    struct timespec used;
} stock_item;

typedef struct {
    stock_item *items;
    size_t count, room;
    uint64_t bytes;
} stock;

// What a killed writer left counts, and so goes in time. A note stays: it is small, and without it
// a sound entry would be compiled again.
static int take_stock(void *data, const char *path, const wt_target *target) {
    (void)target;
    stock *all = data;
    struct stat info;
    if (has_suffix(path, WT_NOTE_SUFFIX) || stat(path, &info) != 0)
        return 0;
    if (all->count == all->room) {
        stock_item *items = reallocarray(all->items, 2 * all->room + 1, sizeof *items);
        if (!items)
            return ENOMEM;
        all->items = items;
        all->room = 2 * all->room + 1;
    }
    char *copy = strdup(path);
    if (!copy)
        return ENOMEM;
    all->items[all->count++] = (stock_item){copy, (uint64_t)info.st_size, info.st_mtim};
    all->bytes += (uint64_t)info.st_size;
    return 0;
}

static int oldest_first(const void *left, const void *right) {
    struct timespec x = ((const stock_item *)left)->used, y = ((const stock_item *)right)->used;
    if (x.tv_sec != y.tv_sec)
        return x.tv_sec < y.tv_sec ? -1 : 1;
    return (x.tv_nsec > y.tv_nsec) - (x.tv_nsec < y.tv_nsec);
}

// Processes that trim at once choose the same files, and a reader keeps a file that it has open.
void wt_cache_trim(wt_context *context) {
    stock all = {0};
    each_file(context->cache_folder, take_stock, "read", &all, NULL);
    if (all.bytes > context->cache_limit)
        qsort(all.items, all.count, sizeof *all.items, oldest_first);
    size_t removed = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (all.bytes > context->cache_limit) {
            int failure = remove_file(&removed, all.items[i].path, NULL);
            all.bytes -= !failure || failure == ENOENT ? all.items[i].bytes : 0;
        }
        free(all.items[i].path);
    }
    free(all.items);
    if (removed > 0)
        wt_log(context, WT_LOG_INFO, "evicted %zu %s from %s, to keep it within %" PRIu64 " bytes",
               removed, removed == 1 ? "entry" : "entries", context->cache_folder,
               context->cache_limit);
}
