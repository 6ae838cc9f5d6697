#include "runtime/process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "runtime/files.h"
#include "runtime/locate.h"

enum { STREAM_COUNT = 3 };

// Files in memory, unlike pipes, need no polling, raise no SIGPIPE and leave nothing behind.
static int open_stream(void) {
    int file = memfd_create("wavetile", MFD_CLOEXEC);
    if (file < 0 || file >= STREAM_COUNT)
        return file;
    // The host closed one of its standard streams, whose number the child needs.
    int moved = fcntl(file, F_DUPFD_CLOEXEC, STREAM_COUNT);
    close(file);
    return moved;
}

static bool has_room(const char *folder) {
    enum { SCRATCH_BYTES = 32 << 20 };
    struct statvfs disk;
    return access(folder, W_OK) == 0 && statvfs(folder, &disk) == 0 &&
           disk.f_bavail * disk.f_frsize >= SCRATCH_BYTES;
}

// Compilers write scratch files. Where the disk is full or read-only, this gives an environment
// that puts them in memory, which the caller frees. Otherwise it gives NULL.
static char **scratch_in_memory(void) {
    const char *folder = wt_environment("TMPDIR");
    if (!environ || has_room(folder ? folder : "/tmp") || !has_room("/dev/shm"))
        return NULL;
    size_t count = 0;
    while (environ[count])
        count++;
    char **changed = calloc(count + 2, sizeof *changed), **end = changed;
    if (!changed)
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (strncmp(environ[i], "TMPDIR=", strlen("TMPDIR=")) != 0)
            *end++ = environ[i];
    *end = "TMPDIR=/dev/shm";
    return changed;
}

// Returns 0 or an errno.
static int start(const char *const *command, const int streams[STREAM_COUNT], pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int failure = 0;
    for (int i = 0; i < STREAM_COUNT && !failure; i++)
        failure = posix_spawn_file_actions_adddup2(&actions, streams[i], i);

    // clang waits for its linker, which fails if it inherits an ignored SIGCHLD.
    sigset_t blocked, restored;
    sigemptyset(&blocked);
    sigemptyset(&restored);
    sigaddset(&restored, SIGCHLD);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    char **changed = scratch_in_memory();
    if (!failure)
        failure = posix_spawn(child, command[0], &actions, &attributes, (char *const *)command,
                              changed ? changed : environ);
    free(changed);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

// Returns false if the child had to be killed. A host that ignores SIGCHLD or reaps every child
// takes the status, but the wait still lasts until the child has ended.
static bool wait_for(pid_t child, uint64_t seconds, int *status) {
    // The compiler's own children inherit this, so none spins for ever, even if the host dies.
    rlim_t cpu_seconds = seconds < UINT32_MAX ? 2 * seconds : RLIM_INFINITY;
    prlimit(child, RLIMIT_CPU, &(struct rlimit){cpu_seconds, cpu_seconds}, NULL);

    // Counting pauses, unlike a clock, leaves out the time for which a job was suspended.
    enum { PAUSES_PER_SECOND = 200 };
    for (uint64_t pauses = 0; pauses / PAUSES_PER_SECOND < seconds; pauses++) {
        if (waitpid(child, status, WNOHANG) != 0)
            return true;
        struct timespec rest = {.tv_nsec = 1000000000 / PAUSES_PER_SECOND};
        TEMP_FAILURE_RETRY(nanosleep(&rest, &rest));
    }
    if (waitpid(child, status, WNOHANG) != 0)
        return true;
    kill(child, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child, status, 0));
    return false;
}

static wt_output finish(pid_t child, uint64_t seconds, const int streams[STREAM_COUNT]) {
    int status = 0; // if the host takes it, what the child wrote decides alone
    bool in_time = wait_for(child, seconds, &status);

    wt_output output = {.outcome = WT_REJECTED, .log = wt_read_all(streams[STDERR_FILENO], NULL)};
    output.code = wt_read_all(streams[STDOUT_FILENO], &output.code_bytes);
    if (!in_time)
        wt_output_fail(&output, WT_REJECTED,
                       "the compiler was stopped after %" PRIu64
                       " s; WAVETILE_COMPILE_SECONDS allows it more",
                       seconds);
    else if (WIFSIGNALED(status))
        wt_output_fail(&output, WT_REJECTED, "the compiler crashed (%s)",
                       strsignal(WTERMSIG(status)));
    else if (status == 0 && output.code_bytes > 0)
        output.outcome = WT_COMPILED;
    else if (output.log && strstr(output.log, WT_LACKS_TARGET_TEXT))
        output.outcome = WT_LACKS_TARGET;
    else if (WEXITSTATUS(status) == WT_UNUSABLE)
        output.outcome = WT_UNUSABLE;
    else if (!output.log || !*output.log)
        wt_output_fail(&output, WT_REJECTED, "the compiler wrote no log and exited with status %d",
                       WEXITSTATUS(status));
    return output;
}

wt_output wt_run_compiler(const char *const *command, const char *source, uint64_t seconds) {
    int streams[STREAM_COUNT], opened = 0;
    while (opened < STREAM_COUNT && (streams[opened] = open_stream()) >= 0)
        opened++;
    bool ready = opened == STREAM_COUNT &&
                 wt_write_all(streams[STDIN_FILENO], source, strlen(source)) &&
                 lseek(streams[STDIN_FILENO], 0, SEEK_SET) == 0;
    pid_t child = 0;
    int failure = ready ? start(command, streams, &child) : errno;

    wt_output output = {0};
    if (ready && !failure)
        output = finish(child, seconds, streams);
    else
        wt_output_fail(&output, WT_UNUSABLE, "cannot run %s: %s", command[0], strerror(failure));
    while (opened > 0)
        close(streams[--opened]);
    return output;
}
