#include "tools/pack/checkpoint.h"

#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define REFUSE(...) wt_refuse(diagnostic, WT_NOWHERE, __VA_ARGS__)

#define NUMBER "[0-9][0-9][0-9][0-9][0-9]"
static const char SHARD_ENDING[] = "00001-of-00004.safetensors";
enum { NUMBER_LENGTH = 5 };

// Where the number of a shard such as model-00001-of-00004.safetensors begins, or NULL.
static const char *shard_number(const char *path) {
    return fnmatch("*-" NUMBER "-of-" NUMBER ".safetensors", path, 0) == 0
               ? path + strlen(path) - strlen(SHARD_ENDING)
               : NULL;
}

// Finds the paths that are `length` characters of `text` as they stand, and then `pattern`.
static bool find_paths(const char *text, size_t length, const char *pattern, glob_t *paths,
                       wt_diagnostic *diagnostic) {
    char whole[2 * PATH_MAX + 64], *end = whole;
    for (size_t i = 0; i < length && i < PATH_MAX; i++) {
        if (strchr("*?[\\", text[i]))
            *end++ = '\\';
        *end++ = text[i];
    }
    snprintf(end, 64, "%s", pattern);
    globfree(paths);
    *paths = (glob_t){0};
    return glob(whole, 0, NULL, paths) != GLOB_NOSPACE || wt_out_of_memory(diagnostic);
}

// A layer's bias or g_idx may lie in the next shard, so every shard must be there.
static bool find_shards(const char *path, glob_t *paths, wt_diagnostic *diagnostic) {
    const char *number = shard_number(path);
    if (!number)
        return find_paths(path, strlen(path), "", paths, diagnostic);
    char pattern[64];
    snprintf(pattern, sizeof pattern, NUMBER "%s", number + NUMBER_LENGTH);
    size_t count = strtoul(number + NUMBER_LENGTH + strlen("-of-"), NULL, 10);
    if (!find_paths(path, (size_t)(number - path), pattern, paths, diagnostic))
        return false;
    return paths->gl_pathc >= count ||
           REFUSE("%.500s: only %zu of its %zu shards are there; copy the others beside it", path,
                  paths->gl_pathc, count);
}

static bool find_files(const char *path, pack_checkpoint *checkpoint, wt_diagnostic *diagnostic) {
    glob_t *paths = &checkpoint->paths;
    struct stat info;
    if (stat(path, &info) != 0)
        return REFUSE("cannot read %.500s: %s", path, strerror(errno));
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    snprintf(checkpoint->folder, PATH_MAX, "%s", S_ISDIR(info.st_mode) ? path : dirname(copy));
    if (!S_ISDIR(info.st_mode))
        return find_shards(path, paths, diagnostic);

    if (!find_paths(path, strlen(path), "/*.safetensors", paths, diagnostic))
        return false;
    size_t count = paths->gl_pathc;
    if (count == 0)
        return REFUSE("%.500s has no .safetensors file", path);
    snprintf(copy, sizeof copy, "%s", paths->gl_pathv[0]);
    return find_shards(copy, paths, diagnostic) &&
           (paths->gl_pathc == count ||
            REFUSE("%.500s has .safetensors files that are not shards of one checkpoint; name "
                   "the file",
                   path));
}

static int by_name(const void *left, const void *right) {
    return strverscmp((*(const tensorfile_entry *const *)left)->name,
                      (*(const tensorfile_entry *const *)right)->name);
}

static bool sort_tensors(pack_checkpoint *checkpoint, wt_diagnostic *diagnostic) {
    const tensorfile_entry **tensors = calloc(checkpoint->count + 1, sizeof(tensorfile_entry *));
    if (!(checkpoint->tensors = tensors))
        return wt_out_of_memory(diagnostic);
    for (size_t file = 0, at = 0; file < checkpoint->paths.gl_pathc; file++)
        for (size_t i = 0; i < checkpoint->files[file].count; i++)
            tensors[at++] = &checkpoint->files[file].entries[i];
    qsort(tensors, checkpoint->count, sizeof(tensorfile_entry *), by_name);
    for (size_t i = 1; i < checkpoint->count; i++)
        if (by_name(&tensors[i - 1], &tensors[i]) == 0)
            return REFUSE("two shards hold '%.200s'", tensors[i]->name);
    return true;
}

bool pack_checkpoint_open(const char *path, pack_checkpoint *checkpoint,
                          wt_diagnostic *diagnostic) {
    *checkpoint = (pack_checkpoint){0};
    if (!find_files(path, checkpoint, diagnostic))
        return false;
    checkpoint->files = calloc(checkpoint->paths.gl_pathc + 1, sizeof *checkpoint->files);
    if (!checkpoint->files)
        return wt_out_of_memory(diagnostic);
    for (size_t i = 0; i < checkpoint->paths.gl_pathc; i++) {
        wt_diagnostic cause;
        if (!tensorfile_open(checkpoint->paths.gl_pathv[i], &checkpoint->files[i], &cause))
            return cause.out_of_memory
                       ? wt_out_of_memory(diagnostic)
                       : REFUSE("%.350s: %.400s", checkpoint->paths.gl_pathv[i], cause.message);
        checkpoint->count += checkpoint->files[i].count;
    }
    return sort_tensors(checkpoint, diagnostic);
}

void pack_checkpoint_close(pack_checkpoint *checkpoint) {
    for (size_t i = 0; checkpoint->files && i < checkpoint->paths.gl_pathc; i++)
        tensorfile_close(&checkpoint->files[i]);
    free(checkpoint->files);
    free(checkpoint->tensors);
    globfree(&checkpoint->paths);
}

const tensorfile_entry *pack_find(const pack_checkpoint *checkpoint, const char *layer,
                                  const char *part) {
    char name[1024];
    if (snprintf(name, sizeof name, "%s.%s", layer, part) >= (int)sizeof name)
        return NULL;
    const tensorfile_entry *key = &(tensorfile_entry){.name = name};
    const tensorfile_entry **found =
        bsearch(&key, checkpoint->tensors, checkpoint->count, sizeof(tensorfile_entry *), by_name);
    return found ? *found : NULL;
}
