#include "tests/tools/cli/program.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int enter_scratch_folder(void **state) {
    (void)state;
    const char *folder = test_scratch_path("work");
    if (mkdir(folder, 0700) != 0 || chdir(folder) != 0)
        return -1;
    setenv("PATH", test_format("%s:%s", test_build_path("tools"), getenv("PATH")), 1);
    setenv("WAVETILE_CACHE_DIR", test_scratch_path("cache"), 0);
    const char *spec = test_read_file(test_source_path("docs/examples/dense.wt"), NULL);
    test_write_file("dense.wt", spec, strlen(spec));
    return 0;
}

static test_result expect(int status, const char *message, const char *format, va_list arguments) {
    char command[4096];
    vsnprintf(command, sizeof command, format, arguments);
    test_result result = test_shell("%s", command);
    if (result.status != status || !strstr(result.err, message) || (status == 2 && *result.out))
        fail_msg("%s\nshould give status %d and \"%s\", but gave %d:\n%.300s\n%s", command, status,
                 message, result.status, result.out, result.err);
    // A sanitizer also exits with 1.
    if (strstr(result.err, "Sanitizer") || strstr(result.err, "runtime error"))
        fail_msg("%s\n%s", command, result.err);
    return result;
}

test_result succeeds(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    test_result result = expect(0, "", format, arguments);
    va_end(arguments);
    return result;
}

test_result fails(const char *message, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    test_result result = expect(1, message, format, arguments);
    va_end(arguments);
    return result;
}

test_result is_refused(const char *message, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    test_result result = expect(2, message, format, arguments);
    va_end(arguments);
    return result;
}

const json_t *json_of(test_result result) {
    static json_t *latest;
    json_decref(latest);
    json_error_t error;
    latest = json_loads(result.out, 0, &error);
    if (!latest)
        fail_msg("this is not JSON (%s):\n%s", error.text, result.out);
    return latest;
}

const json_t *value_at(const json_t *root, const char *path) {
    for (const char *key = path; root && *key; key += *key == '.') {
        size_t length = strcspn(key, ".");
        root = json_is_array(root) ? json_array_get(root, strtoul(key, NULL, 10))
                                   : json_object_getn(root, key, length);
        key += length;
    }
    if (!root)
        fail_msg("the JSON has no %s", path);
    return root;
}

const char *text_at(const json_t *root, const char *path) {
    if (!json_is_string(value_at(root, path)))
        fail_msg("%s is not a string", path);
    return json_string_value(value_at(root, path));
}

bool flag_at(const json_t *root, const char *path) {
    if (!json_is_boolean(value_at(root, path)))
        fail_msg("%s is not true or false", path);
    return json_is_true(value_at(root, path));
}

long long integer_at(const json_t *root, const char *path) {
    if (!json_is_integer(value_at(root, path)))
        fail_msg("%s is not an integer", path);
    return json_integer_value(value_at(root, path));
}

double number_at(const json_t *root, const char *path) {
    if (!json_is_number(value_at(root, path)))
        fail_msg("%s is not a number", path);
    return json_number_value(value_at(root, path));
}
