#include "tools/import/log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tools/import/kernel.h"

static const char PROGRAM[] = "hipblaslt-bench";

static void leave_out(import_log *log, import_problem problem) {
    if (problem.verdict == IMPORT_AMBIGUOUS_FP8) {
        log->ambiguous = problem;
        return;
    }
    if (problem.verdict == IMPORT_CUT_SHORT) {
        wt_refuse(&problem.cause, WT_NOWHERE, "the command is cut short");
        log->cut_short++;
    } else {
        log->inexpressible++;
    }
    for (int i = 0; i < log->problem_count; i++) {
        if (strcmp(log->problems[i].cause.message, problem.cause.message) == 0) {
            log->problems[i].calls++;
            return;
        }
    }
    if (log->problem_count < IMPORT_MAX_PROBLEMS)
        log->problems[log->problem_count++] = problem;
}

static import_kernel *kernel_for(import_log *log, const import_operation *operation,
                                 wt_diagnostic *diagnostic) {
    char name[WT_MAX_NAME + 1];
    import_name_kernel(operation, name);
    for (int i = 0; i < log->kernel_count; i++)
        if (strcmp(log->kernels[i]->name, name) == 0)
            return log->kernels[i];
    if (log->kernel_count == IMPORT_MAX_KERNELS) {
        wt_refuse(diagnostic, WT_NOWHERE, "there is room for %d distinct operations; split the log",
                  IMPORT_MAX_KERNELS);
        return NULL;
    }
    if (!import_check_kernel(operation, diagnostic))
        return NULL;
    import_kernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel) {
        wt_out_of_memory(diagnostic);
        return NULL;
    }
    memcpy(kernel->name, name, sizeof name);
    return log->kernels[log->kernel_count++] = kernel;
}

static bool is_dense(const import_call *call) {
    int64_t batch, leading;
    for (import_matrix matrix = IMPORT_A; matrix < IMPORT_MATRICES; matrix++)
        if (import_is_strided(call, matrix, &batch, &leading))
            return false;
    return true;
}

static void add_call(import_kernel *kernel, const import_call *call, int64_t line) {
    if (kernel->calls++ == 0 || (is_dense(&kernel->example) && !is_dense(call))) {
        kernel->example = *call;
        kernel->line = line;
    }
    kernel->narrows |= call->narrows;
    import_hints_add(&kernel->hints, call->sizes);
}

// Fails only without memory.
static bool read_command(import_log *log, char *text, int64_t line, import_fp8 fp8) {
    import_problem problem = {.line = line, .calls = 1};
    import_flags flags;
    import_call call;
    problem.verdict = import_split(text, &flags, &problem.cause);
    if (problem.verdict == IMPORT_CALL)
        problem.verdict = import_read_call(&flags, fp8, &call, &problem.cause);
    if (problem.verdict == IMPORT_CALL) {
        import_kernel *kernel = kernel_for(log, &call.operation, &problem.cause);
        if (kernel)
            add_call(kernel, &call, line);
        else
            problem.verdict = IMPORT_INEXPRESSIBLE;
    }
    if (problem.verdict != IMPORT_CALL && problem.verdict != IMPORT_NO_CALL)
        leave_out(log, problem);
    return !problem.cause.out_of_memory;
}

// Processes that share a log may leave several commands on one line.
static bool read_commands(import_log *log, char *text, int64_t line, import_fp8 fp8) {
    for (char *next = strcasestr(text, PROGRAM); next && !log->ambiguous.line;) {
        char *command = next + strlen(PROGRAM);
        next = strcasestr(command, PROGRAM);
        if (next)
            *next = '\0';
        if (strncasecmp(command, ".exe", 4) == 0)
            command += 4;
        bool is_whole_name = *command != '-';
        if (is_whole_name && !read_command(log, command, line, fp8))
            return false;
    }
    return true;
}

// Copies a line of the log, and those that a backslash joins to it, and counts them. It drops zero
// bytes, which also turns the UTF-16 of a PowerShell redirection into ASCII.
static bool read_line(FILE *in, FILE *out, int64_t *lines) {
    int held = 0, c = 0; // a backslash waits until it is known whether it ends the line
    while ((c = getc_unlocked(in)) != EOF) {
        *lines += c == '\n';
        if (c == '\0' || (held && c == '\r'))
            continue;
        if (c == '\n' && !held)
            break;
        if (held && c != '\n')
            putc_unlocked(held, out);
        held = c == '\\' ? c : 0;
        if (!held && c != '\n')
            putc_unlocked(c, out);
    }
    putc_unlocked('\0', out);
    return c != EOF;
}

bool import_read(FILE *in, import_fp8 fp8, import_log *log) {
    memset(log, 0, sizeof *log);
    char *text = NULL;
    size_t length = 0;
    FILE *buffer = open_memstream(&text, &length);
    if (!buffer)
        return false;
    bool more = true, ok = true;
    for (int64_t lines = 0; ok && more && !log->ambiguous.line;) {
        int64_t first = lines + 1;
        ok = fseek(buffer, 0, SEEK_SET) == 0;
        more = read_line(in, buffer, &lines);
        ok = ok && !ferror(in) && fflush(buffer) == 0 && !ferror(buffer) &&
             read_commands(log, text, first, fp8);
    }
    int reason = ferror(in) ? errno : ENOMEM;
    fclose(buffer);
    free(text);
    errno = reason;
    return ok;
}

void import_free(import_log *log) {
    for (int i = 0; i < log->kernel_count; i++)
        free(log->kernels[i]);
}
