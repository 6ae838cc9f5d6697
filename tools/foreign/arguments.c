#include "tools/foreign/arguments.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TYPE_KEYS "buffer, i8, u8, i16, u16, i32, u32, i64, u64, f32, f64"

typedef struct {
    const char *key;
    uint32_t bytes;
    enum { INTEGER, REAL, POINTER } kind;
    int64_t least, most;
} argument_type;

static const argument_type types[] = {
    {.key = "buffer", .bytes = 8, .kind = POINTER},
    {.key = "i8", .bytes = 1, .least = INT8_MIN, .most = INT8_MAX},
    {.key = "u8", .bytes = 1, .most = UINT8_MAX},
    {.key = "i16", .bytes = 2, .least = INT16_MIN, .most = INT16_MAX},
    {.key = "u16", .bytes = 2, .most = UINT16_MAX},
    {.key = "i32", .bytes = 4, .least = INT32_MIN, .most = INT32_MAX},
    {.key = "u32", .bytes = 4, .most = UINT32_MAX},
    {.key = "i64", .bytes = 8, .least = INT64_MIN, .most = INT64_MAX},
    {.key = "u64", .bytes = 8, .most = INT64_MAX},
    {.key = "f32", .bytes = 4, .kind = REAL},
    {.key = "f64", .bytes = 8, .kind = REAL},
};

typedef struct {
    const foreign_description *description;
    foreign_launch *launch;
    bool by_offset;
    bool *is_taken; // for each argument byte
} layout;

// Hidden arguments come last.
static size_t count_explicit_arguments(const co_kernel *kernel) {
    size_t count = 0;
    while (count < kernel->argument_count && !co_is_hidden(&kernel->arguments[count]))
        count++;
    return count;
}

static const argument_type *read_type(const field *argument) {
    if (!field_object(argument, "name, offset, " TYPE_KEYS))
        return NULL;
    const argument_type *type = NULL;
    int count = 0;
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (json_object_get(argument->value, types[i].key)) {
            type = &types[i];
            count++;
        }
    if (count == 1)
        return type;
    field_fail(argument, "give the value under exactly one of these keys: " TYPE_KEYS);
    return NULL;
}

static bool find_offset(const layout *state, const field *argument, size_t index, uint32_t bytes,
                        int64_t *offset) {
    field given = field_member(argument, "offset");
    if ((given.value != NULL) != state->by_offset)
        return field_fail(argument, "give an offset for every argument or for none");
    if (state->by_offset)
        return field_integer(&given, 0, UINT32_MAX, offset);
    const co_argument *declared = &state->launch->kernel->arguments[index];
    *offset = declared->offset;
    return declared->size == bytes ||
           field_fail(argument,
                      "the kernel takes %u bytes here, not %u; to fill in a struct, give offsets",
                      declared->size, bytes);
}

static bool claim_bytes(const layout *state, const field *argument, size_t offset, uint32_t bytes) {
    if (offset + bytes > state->launch->argument_bytes)
        return field_fail(argument, "it ends at byte %zu, but the kernel takes %zu bytes",
                          offset + bytes, state->launch->argument_bytes);
    for (size_t i = offset; i < offset + bytes; i++) {
        if (state->is_taken[i])
            return field_fail(argument, "byte %zu belongs to an earlier argument", i);
        state->is_taken[i] = true;
    }
    return true;
}

static bool store_real(const field *value, uint32_t bytes, uint8_t *to) {
    double wide = json_number_value(value->value);
    if (!json_is_number(value->value) || (bytes == 4 && fabs(wide) > FLT_MAX))
        return field_fail(value, "expected a number that the type can hold");
    float narrow = bytes == 4 ? (float)wide : 0;
    memcpy(to, bytes == 4 ? (const void *)&narrow : &wide, bytes);
    return true;
}

static bool store_value(const layout *state, const field *value, const argument_type *type,
                        uint32_t offset) {
    foreign_launch *launch = state->launch;
    if (type->kind == REAL)
        return store_real(value, type->bytes, launch->arguments + offset);
    if (type->kind == POINTER) {
        if (json_is_null(value->value))
            return true;
        foreign_pointer *pointer = &launch->pointers[launch->pointer_count++];
        pointer->offset = offset;
        return field_buffer(value, state->description, &pointer->buffer);
    }
    int64_t number = 0;
    if (!field_integer(value, type->least, type->most, &number))
        return false;
    memcpy(launch->arguments + offset, &number, type->bytes);
    return true;
}

static bool read_argument(const layout *state, const field *list, size_t index) {
    field argument = field_element(list, index);
    const argument_type *type = read_type(&argument);
    int64_t offset = 0;
    if (!type || !find_offset(state, &argument, index, type->bytes, &offset) ||
        !claim_bytes(state, &argument, (size_t)offset, type->bytes))
        return false;
    field value = field_member(&argument, type->key);
    return store_value(state, &value, type, (uint32_t)offset);
}

bool foreign_read_arguments(const field *list, const foreign_description *description,
                            foreign_launch *launch) {
    if (list->value && !json_is_array(list->value))
        return field_fail(list, "expected a list such as [{\"buffer\": \"a\"}, {\"i32\": 4}]");
    const co_kernel *kernel = launch->kernel;
    size_t count = json_array_size(list->value), declared = count_explicit_arguments(kernel);
    layout state = {
        .description = description,
        .launch = launch,
        .by_offset = json_object_get(json_array_get(list->value, 0), "offset") != NULL,
    };
    if (!state.by_offset && count != declared)
        return field_fail(list, "%s takes %zu arguments, not %zu", kernel->name, declared, count);

    launch->argument_bytes = declared < kernel->argument_count ? kernel->arguments[declared].offset
                                                               : kernel->kernarg_bytes;
    launch->arguments = calloc((size_t)kernel->kernarg_bytes + 1, 1);
    launch->pointers = calloc(count + 1, sizeof *launch->pointers);
    state.is_taken = calloc(launch->argument_bytes + 1, sizeof *state.is_taken);
    bool ok = (launch->arguments && launch->pointers && state.is_taken) ||
              field_fail(list, "out of memory");
    for (size_t i = 0; ok && i < count; i++)
        ok = read_argument(&state, list, i);
    free(state.is_taken);
    return ok;
}
