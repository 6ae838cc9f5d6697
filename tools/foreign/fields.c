#include "tools/foreign/fields.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

__attribute__((format(printf, 3, 4))) static field child(const field *parent, json_t *value,
                                                         const char *format, ...) {
    field result = *parent;
    size_t length = strlen(result.place);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.place + length, sizeof result.place - length, format, arguments);
    va_end(arguments);
    result.value = value;
    return result;
}

field field_member(const field *object, const char *key) {
    return child(object, json_object_get(object->value, key), "%s%s", *object->place ? "." : "",
                 key);
}

field field_element(const field *array, size_t index) {
    return child(array, json_array_get(array->value, index), "[%zu]", index);
}

bool field_fail(const field *at, const char *format, ...) {
    co_error message;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);
    return co_fail(at->error, "%s%s%s", at->place, *at->place ? ": " : "", message.text);
}

static const char *complaint(const field *at) {
    return at->value ? "expected" : "missing; it must be";
}

static bool is_listed(const char *key, const char *list) {
    while (*list) {
        size_t length = strcspn(list, ",");
        if (length == strlen(key) && memcmp(list, key, length) == 0)
            return true;
        list += length + strspn(list + length, ", ");
    }
    return false;
}

bool field_object(const field *at, const char *keys) {
    if (!json_is_object(at->value))
        return field_fail(at, "%s an object with keys from: %s", complaint(at), keys);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(at->value, key, value) {
        if (!is_listed(key, keys))
            return field_fail(at, "unknown key \"%s\"; the keys here are: %s", key, keys);
    }
    return true;
}

bool field_string(const field *at, const char **text) {
    *text = json_string_value(at->value);
    return (*text && **text) || field_fail(at, "%s a string that is not empty", complaint(at));
}

bool field_integer(const field *at, int64_t least, int64_t most, int64_t *number) {
    *number = json_integer_value(at->value);
    return (json_is_integer(at->value) && *number >= least && *number <= most) ||
           field_fail(at, "%s an integer from %" PRId64 " to %" PRId64, complaint(at), least, most);
}

bool field_optional_integer(const field *at, int64_t least, int64_t most, int64_t *number) {
    return !at->value || field_integer(at, least, most, number);
}

bool field_optional_magnitude(const field *at, double *number) {
    if (!at->value)
        return true;
    *number = json_number_value(at->value);
    return (json_is_number(at->value) && *number >= 0) ||
           field_fail(at, "expected a number that is 0 or more");
}

bool field_buffer(const field *at, const foreign_description *description, size_t *index) {
    const char *name = NULL;
    if (!field_string(at, &name))
        return false;
    for (*index = 0; *index < description->buffer_count; ++*index)
        if (strcmp(description->buffers[*index].name, name) == 0)
            return true;
    return field_fail(at, "\"%s\" is not declared under \"buffers\"", name);
}
