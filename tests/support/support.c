#include "tests/support/support.h"

#include <ftw.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// Holding on to every string keeps the leak checker quiet about them.
static const char *keep(char *text) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static char **kept;
    static size_t count;
    pthread_mutex_lock(&lock);
    char **grown = reallocarray(kept, count + 1, sizeof *kept);
    if (!grown)
        abort();
    kept = grown;
    kept[count++] = text;
    pthread_mutex_unlock(&lock);
    return text;
}

static const char *format_list(const char *format, va_list arguments) {
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        abort();
    return keep(text);
}

const char *test_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

static const char *path_under(const char *variable, const char *relative) {
    const char *folder = getenv(variable);
    if (!folder)
        fail_msg("%s is not set; run this test through meson test", variable);
    return test_format("%s/%s", folder, relative);
}

const char *test_source_path(const char *relative) {
    return path_under("WAVETILE_TEST_SOURCE", relative);
}

const char *test_build_path(const char *relative) {
    return path_under("WAVETILE_TEST_BUILD", relative);
}

const char *test_sim_path(void) {
    const char *path = getenv("WAVETILE_SIM_LIBRARY");
    return path && *path ? path : test_build_path("tools/sim/libwavetile-sim.so");
}

const char *test_need(const char *variable) {
    const char *value = getenv(variable);
    if (!value || !*value)
        test_skip(test_format("needs $%s", variable));
    return value;
}

static char scratch[] = "/tmp/wavetile-test-XXXXXX";
static pid_t scratch_owner;

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

static void remove_scratch(void) {
    if (getpid() == scratch_owner) // a forked child leaves it to its parent
        nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *test_scratch_path(const char *relative) {
    if (!scratch_owner) {
        assert_non_null(mkdtemp(scratch));
        scratch_owner = getpid();
        assert_int_equal(atexit(remove_scratch), 0);
    }
    return test_format("%s/%s", scratch, relative);
}

const char *test_read_file(const char *path, size_t *size) {
    struct stat info;
    if (stat(path, &info) != 0)
        fail_msg("%s does not exist", path);
    size_t length = (size_t)info.st_size;
    char *bytes = calloc(length + 1, 1);
    FILE *file = fopen(path, "rb");
    if (!bytes || !file)
        abort();
    assert_int_equal(fread(bytes, 1, length, file), length);
    assert_int_equal(fclose(file), 0);
    if (size)
        *size = length;
    return keep(bytes);
}

void test_write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    if (!file)
        abort();
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

const char *test_manual_block(const char *page, const char *language) {
    const char *fence = test_format("```%s\n", language);
    const char *start = strstr(test_read_file(test_source_path(page), NULL), fence);
    assert_non_null(start);
    start += strlen(fence);
    return test_format("%.*s", (int)(strstr(start, "```") - start), start);
}

void test_skip(const char *reason) {
    print_message("skipped: %s\n", reason);
    skip();
}

const char *test_data_path(const char *name) {
    const char *folder = getenv("WAVETILE_TEST_DATA");
    if (!folder || !*folder)
        test_skip(test_format("needs %s; set the Meson option reference_data", name));
    return test_format("%s/%s", folder, name);
}

bool test_long(void) {
    const char *value = getenv("WAVETILE_TEST_LONG");
    return value && strcmp(value, "1") == 0;
}

test_result test_shell(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *command = format_list(format, arguments);
    va_end(arguments);
    const char *out = test_scratch_path("shell.out"), *err = test_scratch_path("shell.err");
    int status = system(test_format("(%s\n) </dev/null >%s 2>%s", command, out, err));
    return (test_result){
        .status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
        .out = test_read_file(out, NULL),
        .err = test_read_file(err, NULL),
    };
}

void test_assert_contains(const char *text, const char *part, const char *file, int line) {
    if (!text || !strstr(text, part))
        fail_msg("%s:%d: expected \"%s\" in:\n%s", file, line, part, text ? text : "(null)");
}
