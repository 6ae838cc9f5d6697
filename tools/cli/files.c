#include "tools/cli/files.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/cli/report.h"

static bool is_standard(const char *path) {
    return strcmp(path, "-") == 0;
}

int cli_read_file(const char *path, size_t limit, char **text, size_t *length) {
    *text = malloc(limit + 2);
    if (!*text)
        return CLI_FAIL("out of memory");
    FILE *in = is_standard(path) ? stdin : fopen(path, "rbe");
    if (!in)
        return CLI_REFUSE("cannot read %s: %s", path, strerror(errno));
    *length = fread(*text, 1, limit + 1, in);
    (*text)[*length] = '\0';
    int status = ferror(in) ? CLI_REFUSE("cannot read %s: %s", path, strerror(errno)) : CLI_OK;
    if (in != stdin)
        fclose(in);
    return status;
}

// Where the bytes for a path go.
typedef struct {
    char path[PATH_MAX], folder[PATH_MAX]; // with links followed, so that a link stays one
    bool exists;
    struct stat info;
} destination;

static bool is_stream(const destination *to) {
    return to->exists && !S_ISREG(to->info.st_mode);
}

// Sets errno if it fails.
static bool find_destination(const char *path, destination *to) {
    to->exists = stat(path, &to->info) == 0;
    if (!to->exists && (errno != ENOENT || !*path))
        return false;
    if (to->exists ? S_ISDIR(to->info.st_mode) : path[strlen(path) - 1] == '/') {
        errno = EISDIR;
        return false;
    }
    if (to->exists && access(path, W_OK) != 0)
        return false;
    if (is_stream(to) || !realpath(path, to->path))
        snprintf(to->path, sizeof to->path, "%s", path);
    char copy[PATH_MAX];
    memcpy(copy, to->path, sizeof copy);
    snprintf(to->folder, sizeof to->folder, "%s", dirname(copy));
    return is_stream(to) || access(to->folder, W_OK | X_OK) == 0;
}

int cli_check_output(const char *path, const char *input) {
    if (is_standard(path))
        return CLI_OK;
    destination to;
    if (!find_destination(path, &to))
        return CLI_REFUSE("cannot write '%s': %s", path, strerror(errno));
    struct stat source;
    if (input && to.exists && !is_stream(&to) && stat(input, &source) == 0 &&
        source.st_dev == to.info.st_dev && source.st_ino == to.info.st_ino)
        return CLI_REFUSE("writing %s would overwrite the input %s; name another file", path,
                          input);
    return CLI_OK;
}

int cli_check_binary_output(const cli_arguments *arguments, const char *path) {
    if (is_standard(path) && arguments->json)
        return CLI_REFUSE("--json needs standard output for itself; name a file in place of -");
    if (is_standard(path) && isatty(STDOUT_FILENO))
        return CLI_REFUSE("the output is not text; name a file in place of -, or redirect it");
    return cli_check_output(path, arguments->file);
}

static bool write_and_close(FILE *out, cli_writer write, const void *data) {
    if (!out)
        return false;
    bool written = write(out, data);
    int reason = errno;
    if (fclose(out) != 0)
        return false;
    errno = reason;
    return written;
}

static mode_t permissions(const destination *to) {
    mode_t mask = umask(0);
    umask(mask);
    return to->exists ? to->info.st_mode & 0777 : 0666 & ~mask;
}

static bool replace(const destination *to, cli_writer write, const void *data) {
    char draft[PATH_MAX + 32];
    snprintf(draft, sizeof draft, "%s/.wavetile-XXXXXX", to->folder);
    // A signal waits until the draft has been renamed or removed.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int file = mkstemp(draft);
    bool done = file >= 0 && write_and_close(fdopen(file, "wb"), write, data) &&
                chmod(draft, permissions(to)) == 0 && rename(draft, to->path) == 0;
    int reason = errno;
    if (!done && file >= 0)
        unlink(draft);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = reason;
    return done;
}

int cli_write_file(const char *path, cli_writer write, const void *data) {
    cli_progress_clear();
    if (is_standard(path)) {
        write(stdout, data); // main reports a failure of standard output
        return CLI_OK;
    }
    destination to;
    if (find_destination(path, &to) &&
        (is_stream(&to) ? write_and_close(fopen(path, "wbe"), write, data)
                        : replace(&to, write, data)))
        return CLI_OK;
    return CLI_FAIL("cannot write '%s': %s", path, strerror(errno));
}

typedef struct {
    const void *bytes;
    size_t size;
} span;

static bool write_span(FILE *out, const void *data) {
    const span *contents = data;
    return fwrite(contents->bytes, 1, contents->size, out) == contents->size;
}

int cli_write_bytes(const char *path, const void *bytes, size_t size) {
    return cli_write_file(path, write_span, &(span){bytes, size});
}
