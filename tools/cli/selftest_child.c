// A fault makes HIP abort its process, and a kernel may never end. So each step has its own.
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gen/text.h"
#include "runtime/files.h"
#include "tools/cli/selftest.h"

enum { POLLS_PER_SECOND = 200, SECONDS_TO_DIE = 5, QUOTED_BYTES = 1500 };

// Returns 0 or an errno.
static int start(const char *const *command, int output, int messages, pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
    signal(SIGCHLD, SIG_DFL); // if it were ignored, the status would be lost
    int failure =
        posix_spawn(child, "/proc/self/exe", &actions, NULL, (char *const *)command, environ);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

// It never blocks, since a process that is stuck in the driver outlives even SIGKILL.
static bool ends_within(pid_t child, int seconds, int *status) {
    for (int64_t poll = 0; poll < (int64_t)seconds * POLLS_PER_SECOND; poll++) {
        if (waitpid(child, status, WNOHANG) == child)
            return true;
        usleep(1000000 / POLLS_PER_SECOND);
    }
    return false;
}

static void await(pid_t child, int seconds, char *failure, size_t size) {
    int status = 0;
    if (!ends_within(child, seconds, &status)) {
        kill(child, SIGKILL);
        ends_within(child, SECONDS_TO_DIE, &status);
        snprintf(failure, size, "it was stopped after %d s; --timeout allows more", seconds);
    } else if (WIFSIGNALED(status)) {
        snprintf(failure, size, "it crashed (%s)", strsignal(WTERMSIG(status)));
    } else if (status != 0) {
        snprintf(failure, size, "it exited with status %d", WEXITSTATUS(status));
    }
}

static json_t *collect(int output, int messages, char *failure, size_t size) {
    char *text = wt_read_all(output, NULL);
    // Libraries may print there too.
    const char *opening = text ? strstr(text, "{\n") : NULL;
    json_t *result = opening ? json_loads(opening, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    free(text);
    if (!result && !*failure)
        snprintf(failure, size, "it printed no result");
    size_t length = 0;
    text = *failure ? wt_read_all(messages, &length) : NULL;
    while (text && length > 0 && text[length - 1] == '\n')
        text[--length] = '\0';
    if (text && length > QUOTED_BYTES)
        wt_append(failure, size, "\n", "%.*s\n...\n%s", QUOTED_BYTES / 2, text,
                  text + length - QUOTED_BYTES / 2);
    else if (text && length > 0)
        wt_append(failure, size, "\n", "%s", text);
    free(text);
    return result;
}

json_t *selftest_run_child(const char *const *command, int seconds, char *failure, size_t size) {
    *failure = '\0';
    int output = memfd_create("output", MFD_CLOEXEC);
    int messages = memfd_create("messages", MFD_CLOEXEC);
    pid_t child = 0;
    int reason = output < 0 || messages < 0 ? errno : start(command, output, messages, &child);
    json_t *result = NULL;
    if (reason) {
        snprintf(failure, size, "it could not be started: %s", strerror(reason));
    } else {
        await(child, seconds, failure, size);
        result = collect(output, messages, failure, size);
    }
    if (output >= 0)
        close(output);
    if (messages >= 0)
        close(messages);
    return result;
}
