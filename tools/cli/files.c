#include "tools/cli/files.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "runtime/locate.h"
#include "tools/cli/report.h"

static bool is_standard(const char *path) {
    return strcmp(path, "-") == 0;
}

int cli_read_file(const char *path, size_t limit, char **text, size_t *length) {
    *text = malloc(limit + 2);
    if (!*text)
        return CLI_FAIL("out of memory");
    static bool stdin_is_spent;
    bool from_stdin = is_standard(path);
    if (from_stdin && stdin_is_spent)
        return CLI_REFUSE("standard input can serve only once; name a file in place of one -");
    stdin_is_spent |= from_stdin;
    FILE *in = from_stdin ? stdin : fopen(path, "rbe");
    if (!in)
        return CLI_REFUSE("cannot read %s: %s", path, strerror(errno));
    *length = fread(*text, 1, limit + 1, in);
    (*text)[*length] = '\0';
    int status = ferror(in) ? CLI_REFUSE("cannot read %s: %s", path, strerror(errno)) : CLI_OK;
    if (!from_stdin)
        fclose(in);
    return status;
}

// Where the bytes for a path go.
typedef struct {
    char path[PATH_MAX], folder[PATH_MAX]; // with links followed, so that a link stays one
    bool exists;
    bool is_stream; // a pipe, a device or an open descriptor, which cannot be replaced
    struct stat info;
} destination;

// Unlike realpath, it also follows a link whose target is yet to be made.
static bool follow_links(const char *path, destination *to) {
    char target[PATH_MAX], copy[PATH_MAX];
    bool fits = wt_path_format(to->path, "%s", path);
    while (fits) {
        memcpy(copy, to->path, sizeof copy);
        wt_path_format(to->folder, "%s", dirname(copy));
        struct statfs system;
        if (statfs(to->folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
            to->is_stream = true; // as /dev/stdout is, even where it leads to a file
        int length = to->is_stream ? -1 : (int)readlink(to->path, target, sizeof target);
        if (length < 0)
            return true;
        fits = target[0] == '/' ? wt_path_format(to->path, "%.*s", length, target)
                                : wt_path_format(to->path, "%s/%.*s", to->folder, length, target);
    }
    errno = ENAMETOOLONG;
    return false;
}

// Sets errno if it fails.
static bool find_destination(const char *path, destination *to) {
    to->exists = stat(path, &to->info) == 0;
    to->is_stream = to->exists && !S_ISREG(to->info.st_mode);
    if (!to->exists && (errno != ENOENT || !*path))
        return false;
    if (to->exists ? S_ISDIR(to->info.st_mode) : path[strlen(path) - 1] == '/') {
        errno = EISDIR;
        return false;
    }
    if (!follow_links(path, to) || (to->exists && access(path, W_OK) != 0))
        return false;
    return to->is_stream || access(to->folder, W_OK | X_OK) == 0;
}

int cli_check_output(const char *path, const char *input) {
    if (is_standard(path))
        return CLI_OK;
    destination to;
    if (!find_destination(path, &to))
        return CLI_REFUSE("cannot write '%s': %s", path, strerror(errno));
    if (!input || !to.exists || to.is_stream)
        return CLI_OK;
    struct stat source;
    bool is_stdin = is_standard(input) || strcmp(input, CLI_STDIN_NAME) == 0;
    if ((is_stdin ? fstat(STDIN_FILENO, &source) : stat(input, &source)) == 0 &&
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
        (to.is_stream ? write_and_close(fopen(path, "abe"), write, data)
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
