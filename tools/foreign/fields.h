// Reads the fields of a description, with errors that say where in the file the fault lies.
#ifndef WT_TOOLS_FOREIGN_FIELDS_H
#define WT_TOOLS_FOREIGN_FIELDS_H

#include <jansson.h>

#include "tools/foreign/description.h"

// A JSON value and the way to it, such as "steps[1].grid". The value is NULL if it is absent.
typedef struct {
    json_t *value;
    char place[160];
    co_error *error;
} field;

field field_member(const field *object, const char *key);
field field_element(const field *array, size_t index);

// Sets the error to "PLACE: MESSAGE" and returns false.
bool field_fail(const field *at, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Each of these fails if the value is absent or of another kind. `keys` lists the keys that the
// object may have, as in "grid, block".
bool field_object(const field *at, const char *keys);
bool field_string(const field *at, const char **text);
bool field_integer(const field *at, int64_t least, int64_t most, int64_t *number);

// These leave the result as it is if the value is absent.
bool field_optional_integer(const field *at, int64_t least, int64_t most, int64_t *number);
bool field_optional_magnitude(const field *at, double *number);

// The index of the buffer that a string names.
bool field_buffer(const field *at, const foreign_description *description, size_t *index);

#endif
