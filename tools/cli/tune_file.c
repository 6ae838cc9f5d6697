#include "tools/cli/tune_file.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/tuning.h"
#include "tools/cli/files.h"
#include "tools/cli/report.h"

typedef struct {
    char *text;
    size_t length;
    wt_tuning tuning;
} contents;

static void free_contents(contents *file) {
    wt_tuning_free(&file->tuning);
    free(file->text);
}

// A file that is missing or has no bytes reads as a new one. Free it even after a failure.
static int read_contents(const char *path, contents *file) {
    *file = (contents){0};
    struct stat info;
    bool exists = stat(path, &info) == 0;
    if (strcmp(path, "-") == 0 || (exists && !S_ISREG(info.st_mode)))
        return CLI_REFUSE("a tuning file is read again as it grows, so '%s' cannot be one; name a "
                          "plain file",
                          path);
    int status = CLI_OK;
    if (exists && info.st_size > 0)
        status = cli_read_file(path, WT_MAX_TUNING_BYTES, &file->text, &file->length);
    else if (asprintf(&file->text, WT_TUNING_HEADING " %d\n\nend\n", WT_TUNING_VERSION) > 0)
        file->length = strlen(file->text);
    else
        status = CLI_FAIL("out of memory");
    wt_error error;
    if (status == CLI_OK && wt_tuning_read(path, file->text, file->length, &file->tuning, &error))
        status = cli_fail(&error);
    return status;
}

int tune_file_check(const cli_arguments *arguments, const char *path) {
    int status = cli_check_output(path, arguments->file);
    if (status)
        return status;
    contents file;
    status = read_contents(path, &file);
    free_contents(&file);
    return status;
}

int tune_file_has(const char *path, const wt_spec *spec, const wt_tuning_problem *problem,
                  bool *has) {
    contents file;
    int status = read_contents(path, &file);
    const wt_tuning_entry *entry = wt_tuning_find(&file.tuning, problem);
    wt_plan plan;
    wt_diagnostic misfit;
    *has = entry && wt_tuning_plan(entry, spec, &plan, &misfit);
    free_contents(&file);
    return status;
}

// Writing. Every byte outside the problem's own line stays as it was.

typedef struct {
    contents file;
    const wt_spec *spec;
    const wt_tuning_problem *problem;
    const wt_plan *plan;
    const char *note;
} edit;

static void print_entry(FILE *out, const edit *change) {
    fprintf(out, "  cus=%d ", change->problem->cus);
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        if (change->spec->indices >> index & 1)
            fprintf(out, "%s=%" PRId64 " ", wt_index_names[index], change->problem->sizes[index]);
    wt_schedule schedule = wt_plan_schedule(change->plan);
    wt_schedule_print(out, &schedule);
    fprintf(out, "  # [%s]", change->note);
}

// Where a person's own words start in an entry's comment: after the note, if it has one.
static const char *after_note(const char *text, const wt_tuning_entry *entry) {
    const char *words = text + entry->comment + (entry->comment < entry->end);
    const char *note = words + strspn(words, " \t"), *close = note + strcspn(note, "]\r\n");
    bool has_note = *note == '[' && *close == ']' && isdigit((unsigned char)note[1]) &&
                    memmem(note, (size_t)(close - note), " us ", strlen(" us "));
    return has_note ? close + 1 : words;
}

static const wt_tuning_section *find_section(const wt_tuning *tuning,
                                             const wt_tuning_problem *problem) {
    for (int i = 0; i < tuning->section_count; i++)
        if (strcmp(tuning->sections[i].keys[problem->target->id], problem->spec) == 0)
            return &tuning->sections[i];
    return NULL;
}

static bool write_edited(FILE *out, const void *data) {
    const edit *change = data;
    const char *text = change->file.text, *newline = strstr(text, "\r\n") ? "\r\n" : "\n";
    const wt_tuning *tuning = &change->file.tuning;
    const wt_tuning_entry *old = wt_tuning_find(tuning, change->problem);
    const wt_tuning_section *section = find_section(tuning, change->problem);
    size_t place = old ? old->start : section ? section->end : tuning->last_line;
    fwrite(text, 1, place, out);
    if (!section)
        fprintf(out, "spec %s  # %s%s", change->problem->spec, change->spec->name, newline);
    print_entry(out, change);
    if (!old)
        fprintf(out, "%s%s", newline, section ? "" : newline);
    fputs(old ? after_note(text, old) : text + place, out);
    return !ferror(out);
}

// The file itself is replaced, so runs that share it take turns by a lock on its folder.
static int lock_folder(const char *path) {
    char copy[PATH_MAX];
    if (!realpath(path, copy))
        snprintf(copy, sizeof copy, "%s", path);
    int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0)
        flock(folder, LOCK_EX);
    return folder;
}

int tune_file_record(const char *path, const wt_spec *spec, const wt_tuning_problem *problem,
                     const wt_plan *plan, const char *note) {
    edit change = {.spec = spec, .problem = problem, .plan = plan, .note = note};
    int folder = lock_folder(path);
    int status = read_contents(path, &change.file);
    if (status == CLI_OK)
        status = cli_write_file(path, write_edited, &change);
    free_contents(&change.file);
    if (folder >= 0)
        close(folder);
    return status;
}
