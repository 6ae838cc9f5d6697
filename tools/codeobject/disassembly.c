#include "tools/codeobject/disassembly.h"

#include <ctype.h>
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

// In-memory files that serve as the child's standard streams.
enum { STREAM_COUNT = 3 };

static int spawn_objdump(const char *program, const int *streams, pid_t *child) {
    char *arguments[] = {(char *)program, "-d", "--line-numbers", "-z", "/dev/stdin", NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < STREAM_COUNT; i++)
        posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    int status = posix_spawnp(child, program, &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return status;
}

static bool start_objdump(const int *streams, pid_t *child, co_error *error) {
    const char *chosen = getenv("WAVETILE_OBJDUMP");
    if (chosen && *chosen) {
        int status = spawn_objdump(chosen, streams, child);
        return status == 0 || co_fail(error, "cannot run %s, which WAVETILE_OBJDUMP names: %s",
                                      chosen, strerror(status));
    }
    const char *rocm = getenv("ROCM_PATH");
    char in_rocm[4096];
    snprintf(in_rocm, sizeof in_rocm, "%s/llvm/bin/llvm-objdump", rocm ? rocm : "/opt/rocm");
    return spawn_objdump("llvm-objdump-22", streams, child) == 0 ||
           spawn_objdump(in_rocm, streams, child) == 0 ||
           spawn_objdump("llvm-objdump", streams, child) == 0 ||
           co_fail(error, "found no llvm-objdump; install llvm-22, or set WAVETILE_OBJDUMP");
}

static char *read_stream(int stream) {
    off_t size = lseek(stream, 0, SEEK_END);
    char *text = size < 0 ? NULL : calloc((size_t)size + 1, 1);
    if (text && pread(stream, text, (size_t)size, 0) == size)
        return text;
    free(text);
    return NULL;
}

static bool wait_for_objdump(pid_t child, int messages, co_error *error) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status == 0)
        return true;
    if (WIFSIGNALED(status))
        return co_fail(error, "llvm-objdump crashed on the code object, which may be damaged (%s)",
                       strsignal(WTERMSIG(status)));
    char *text = read_stream(messages);
    co_fail(error, "llvm-objdump could not disassemble the code object: %.*s",
            text ? (int)strcspn(text, "\n") : 0, text ? text : "");
    free(text);
    return false;
}

static char *run_objdump(const co_object *object, co_error *error) {
    int streams[STREAM_COUNT];
    bool ready = true;
    for (int i = 0; i < STREAM_COUNT; i++) {
        streams[i] = memfd_create("objdump", MFD_CLOEXEC);
        ready = ready && streams[i] >= 0;
    }
    ready = ready &&
            pwrite(streams[0], object->file, object->file_size, 0) == (ssize_t)object->file_size;
    char *text = NULL;
    pid_t child = 0;
    co_fail(error, "cannot pass the code object to llvm-objdump: out of memory or files");
    if (ready && start_objdump(streams, &child, error) &&
        wait_for_objdump(child, streams[2], error))
        text = read_stream(streams[1]);
    for (int i = 0; i < STREAM_COUNT; i++)
        if (streams[i] >= 0)
            close(streams[i]);
    return text;
}

// "; path:12" gives the source of the instructions that follow; "; function():" does not.
static void parse_location(char *line, co_instruction *next) {
    char *note = strstr(line, " (discriminator ");
    if (note)
        *note = '\0';
    char *colon = strrchr(line, ':');
    if (!colon || !isdigit((unsigned char)colon[1]))
        return;
    *colon = '\0';
    next->file = line + strlen("; ");
    next->line = (uint32_t)strtoul(colon + 1, NULL, 10);
}

// "\tmnemonic operands   // ADDRESS: WORD WORD <label>"
static bool parse_instruction(char *line, co_instruction *next) {
    enum { WORD_DIGITS = 8 };
    char *comment = strstr(line, "// ");
    if (!comment)
        return false;
    char *words = NULL;
    next->address = strtoull(comment + strlen("// "), &words, 16);
    if (*words++ != ':')
        return false;
    int16_t branch_words = (int16_t)strtoul(words, NULL, 16);
    for (next->size = 0; *words == ' ' && strspn(words + 1, "0123456789ABCDEF") == WORD_DIGITS;
         words += WORD_DIGITS + 1)
        next->size += 4;
    while (comment > line && comment[-1] == ' ')
        comment--;
    *comment = '\0';
    next->mnemonic = strsep(&line, " ");
    next->operands = line ? line : "";
    next->is_branch = strcmp(next->mnemonic, "s_branch") == 0 ||
                      strncmp(next->mnemonic, "s_cbranch_", strlen("s_cbranch_")) == 0;
    next->branch_target = next->is_branch ? next->address + 4 + (uint64_t)(branch_words * 4) : 0;
    return true;
}

static bool parse_listing(co_disassembly *disassembly, co_error *error) {
    size_t lines = 1;
    for (const char *c = disassembly->text; (c = strchr(c, '\n')); c++)
        lines++;
    disassembly->instructions = calloc(lines, sizeof(co_instruction));
    if (!disassembly->instructions)
        return co_fail(error, "out of memory");
    co_instruction next = {0};
    for (char *rest = disassembly->text, *line; (line = strsep(&rest, "\n"));) {
        if (line[0] == ';' && line[1] == ' ')
            parse_location(line, &next);
        else if (line[0] == '\t' && parse_instruction(line + 1, &next))
            disassembly->instructions[disassembly->count++] = next;
    }
    return disassembly->count || co_fail(error, "llvm-objdump found no instructions");
}

co_disassembly *co_disassemble(const co_object *object, co_error *error) {
    co_disassembly *disassembly = calloc(1, sizeof *disassembly);
    if (!disassembly) {
        co_fail(error, "out of memory");
        return NULL;
    }
    disassembly->text = run_objdump(object, error);
    if (disassembly->text && parse_listing(disassembly, error))
        return disassembly;
    co_disassembly_free(disassembly);
    return NULL;
}

void co_disassembly_free(co_disassembly *disassembly) {
    if (!disassembly)
        return;
    free(disassembly->instructions);
    free(disassembly->text);
    free(disassembly);
}

size_t co_instruction_index(const co_disassembly *disassembly, uint64_t address) {
    size_t low = 0, high = disassembly->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (disassembly->instructions[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
