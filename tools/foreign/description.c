#include "tools/foreign/description.h"

#include <elf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tools/foreign/arguments.h"
#include "tools/foreign/files.h"

typedef struct {
    const char *path;
    foreign_description *description;
    bool has_target;
} reader;

// A relative path starts from the description's folder. An absent one stays NULL.
static bool read_path(const reader *state, const field *at, char **path) {
    const char *given = NULL;
    if (!at->value)
        return true;
    if (!field_string(at, &given))
        return false;
    const char *slash = strrchr(state->path, '/');
    int folder_length = slash && *given != '/' ? (int)(slash + 1 - state->path) : 0;
    if (asprintf(path, "%.*s%s", folder_length, state->path, given) >= 0)
        return true;
    *path = NULL;
    return field_fail(at, "out of memory");
}

static bool read_required_path(const reader *state, const field *at, char **path) {
    const char *given = NULL;
    return field_string(at, &given) && read_path(state, at, path);
}

static bool read_element_type(const field *at, const foreign_type **type) {
    const char *name = json_string_value(at->value);
    char known[64] = "";
    for (*type = foreign_types; (*type)->name; ++*type) {
        if (name && strcmp((*type)->name, name) == 0)
            return true;
        size_t length = strlen(known);
        snprintf(known + length, sizeof known - length, " %s", (*type)->name);
    }
    return field_fail(at, "expected one of:%s", known);
}

static bool read_expectation(const reader *state, const field *at, foreign_buffer *buffer) {
    if (!at->value)
        return true;
    field file = field_member(at, "file"), type = field_member(at, "type");
    field absolute = field_member(at, "absolute"), relative = field_member(at, "relative");
    foreign_tolerance *tolerance = &buffer->tolerance;
    if (!field_object(at, "file, type, absolute, relative") ||
        !read_required_path(state, &file, &buffer->expected_file) ||
        !read_element_type(&type, &tolerance->type) ||
        !field_optional_magnitude(&absolute, &tolerance->absolute) ||
        !field_optional_magnitude(&relative, &tolerance->relative))
        return false;
    return buffer->bytes % tolerance->type->bytes == 0 ||
           field_fail(&type, "%" PRIu64 " bytes are not a whole number of these", buffer->bytes);
}

static bool read_buffer(const reader *state, const field *at, foreign_buffer *buffer) {
    field bytes = field_member(at, "bytes"), file = field_member(at, "file");
    field fill = field_member(at, "fill"), save = field_member(at, "save");
    field expect = field_member(at, "expect");
    int64_t size = 0, byte = 0;
    if (!field_object(at, "bytes, file, fill, save, expect") ||
        !field_integer(&bytes, 1, INT64_C(1) << 40, &size) ||
        !field_optional_integer(&fill, 0, UINT8_MAX, &byte))
        return false;
    if (file.value && fill.value)
        return field_fail(at, "give \"file\" or \"fill\", not both");
    buffer->bytes = (uint64_t)size;
    buffer->fill = (uint8_t)byte;
    return read_path(state, &file, &buffer->file) && read_path(state, &save, &buffer->save) &&
           read_expectation(state, &expect, buffer);
}

static bool read_buffers(const reader *state, const field *at) {
    if (at->value && !json_is_object(at->value))
        return field_fail(at, "expected an object such as {\"a\": {\"bytes\": 1024}}");
    foreign_description *description = state->description;
    description->buffers = calloc(json_object_size(at->value) + 1, sizeof(foreign_buffer));
    if (!description->buffers)
        return field_fail(at, "out of memory");
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(at->value, name, value) {
        foreign_buffer *buffer = &description->buffers[description->buffer_count++];
        field member = field_member(at, name);
        buffer->name = strdup(name);
        if (!buffer->name)
            return field_fail(at, "out of memory");
        if (!read_buffer(state, &member, buffer))
            return false;
    }
    return true;
}

static bool is_same_file(const char *first, const char *second) {
    struct stat a, b;
    if (!first || !second)
        return false;
    return strcmp(first, second) == 0 || (stat(first, &a) == 0 && stat(second, &b) == 0 &&
                                          a.st_dev == b.st_dev && a.st_ino == b.st_ino);
}

// Refuses to save any buffer but `owner` over this file.
static bool protect(const reader *state, const char *path, const foreign_buffer *owner,
                    co_error *error) {
    for (size_t i = 0; i < state->description->buffer_count; i++) {
        const foreign_buffer *buffer = &state->description->buffers[i];
        if (buffer != owner && is_same_file(buffer->save, path))
            return co_fail(error, "buffers.%s.save: %s has another use here; choose a new file",
                           buffer->name, path);
    }
    return true;
}

static bool protect_buffer_files(const reader *state, co_error *error) {
    for (size_t i = 0; i < state->description->buffer_count; i++) {
        const foreign_buffer *buffer = &state->description->buffers[i];
        if (!protect(state, buffer->file, NULL, error) ||
            !protect(state, buffer->expected_file, NULL, error) ||
            !protect(state, buffer->save, buffer, error))
            return false;
    }
    return true;
}

// A feature that the target leaves open is settled by the first code object that needs a setting.
static bool adopt_target(reader *state, const field *at, const char *path, co_target code) {
    co_target *target = &state->description->target, wanted = state->has_target ? *target : code;
    if (wanted.sramecc == CO_FEATURE_ANY)
        wanted.sramecc = code.sramecc;
    if (wanted.xnack == CO_FEATURE_ANY)
        wanted.xnack = code.xnack;
    if (!co_target_runs_on(code, wanted))
        return field_fail(at, "%s is for %s, but the description is for %s", path,
                          co_target_format(code).text, co_target_format(*target).text);
    *target = wanted;
    state->has_target = true;
    return true;
}

static bool read_code_object(reader *state, const field *at, co_object **object) {
    char *path = NULL;
    if (!read_required_path(state, at, &path))
        return false;
    co_error cause;
    size_t size = 0;
    void *bytes = foreign_read_file(path, &size, &cause);
    *object = bytes ? co_read(bytes, size, &cause) : NULL;
    if (!*object)
        field_fail(at, "%s%s%s", bytes ? path : "", bytes ? ": " : "", cause.text);
    bool ok = *object && adopt_target(state, at, path, (*object)->target) &&
              protect(state, path, NULL, at->error);
    free(bytes);
    free(path);
    return ok;
}

static bool read_entry(const field *at, foreign_launch *launch) {
    const co_object *object = launch->object;
    const char *name = json_string_value(at->value);
    if (name)
        launch->kernel = co_find_kernel(object, name);
    if (launch->kernel)
        return true;
    if (!at->value && object->kernel_count == 1) {
        launch->kernel = object->kernels;
        return true;
    }
    char known[400] = "";
    for (size_t i = 0, length = 0; i < object->kernel_count && length < sizeof known; i++)
        length +=
            (size_t)snprintf(known + length, sizeof known - length, " %s", object->kernels[i].name);
    field_fail(at, "name one of the code object's %zu kernels:%s", object->kernel_count, known);
    return false;
}

static bool read_extents(const field *at, const int64_t limits[3], uint32_t extents[3]) {
    size_t count = json_array_size(at->value);
    if (count < 1 || count > 3)
        return field_fail(at, "expected [x], [x, y] or [x, y, z]");
    for (size_t axis = 0; axis < 3; axis++) {
        field element = field_element(at, axis);
        int64_t extent = 1;
        if (!field_optional_integer(&element, 1, limits[axis], &extent))
            return false;
        extents[axis] = (uint32_t)extent;
    }
    return true;
}

static bool read_dimensions(const field *at, foreign_launch *launch) {
    field grid = field_member(at, "grid"), block = field_member(at, "block");
    field lds = field_member(at, "dynamic_lds_bytes");
    int64_t lds_bytes = 0;
    if (!read_extents(&block, (int64_t[]){1024, 1024, 1024}, launch->block))
        return false;
    uint32_t threads = launch->block[0] * launch->block[1] * launch->block[2];
    if (threads > launch->kernel->max_workgroup_size)
        return field_fail(&block, "%u threads, but %s allows at most %u", threads,
                          launch->kernel->name, launch->kernel->max_workgroup_size);
    int64_t most_x = launch->block[0] == 1 ? INT32_MAX : UINT32_MAX / launch->block[0];
    if (!read_extents(&grid, (int64_t[]){most_x, UINT16_MAX, UINT16_MAX}, launch->grid) ||
        !field_optional_integer(&lds, 0, INT32_MAX, &lds_bytes))
        return false;
    launch->dynamic_lds_bytes = (uint32_t)lds_bytes;
    return true;
}

static bool read_step(reader *state, const field *at, foreign_step *step) {
    field clear = field_member(at, "clear");
    if (clear.value) {
        step->kind = FOREIGN_CLEAR;
        return field_object(at, "clear") &&
               field_buffer(&clear, state->description, &step->cleared_buffer);
    }
    field code_object = field_member(at, "code_object"), entry = field_member(at, "entry");
    field arguments = field_member(at, "arguments");
    foreign_launch *launch = &step->launch;
    step->kind = FOREIGN_LAUNCH;
    return field_object(at, "code_object, entry, grid, block, dynamic_lds_bytes, arguments") &&
           read_code_object(state, &code_object, &launch->object) && read_entry(&entry, launch) &&
           read_dimensions(at, launch) &&
           foreign_read_arguments(&arguments, state->description, launch);
}

static bool read_steps(reader *state, const field *at) {
    foreign_description *description = state->description;
    size_t count = json_array_size(at->value), launches = 0;
    description->steps = calloc(count + 1, sizeof(foreign_step));
    if (!description->steps)
        return field_fail(at, "out of memory");
    for (size_t i = 0; i < count; i++) {
        field element = field_element(at, i);
        foreign_step *step = &description->steps[description->step_count++];
        if (!read_step(state, &element, step))
            return false;
        launches += step->kind == FOREIGN_LAUNCH;
    }
    return launches > 0 || field_fail(at, "expected a list that holds at least one launch");
}

static bool read_version(const field *root) {
    field version = field_member(root, "version");
    if (!json_is_integer(version.value) || json_integer_value(version.value) < 1)
        return field_fail(root, "this is not a launch description, which has \"version\": %d",
                          FOREIGN_FORMAT_VERSION);
    return json_integer_value(version.value) <= FOREIGN_FORMAT_VERSION ||
           field_fail(&version, "this release reads up to version %d; use a newer wavetile",
                      FOREIGN_FORMAT_VERSION);
}

static bool read_device(reader *state, const field *root) {
    field target = field_member(root, "target"), units = field_member(root, "compute_units");
    int64_t count = 0;
    if (!field_optional_integer(&units, 1, 1024, &count))
        return false;
    state->description->compute_units = (uint32_t)count;
    state->has_target = target.value != NULL;
    if (!state->has_target)
        return true;
    const char *id = NULL;
    co_error cause;
    return field_string(&target, &id) &&
           (co_target_parse(id, &state->description->target, &cause) ||
            field_fail(&target, "%s", cause.text));
}

static bool read_root(reader *state, const field *root) {
    field flops = field_member(root, "flops"), buffers = field_member(root, "buffers");
    field steps = field_member(root, "steps");
    return read_version(root) &&
           field_object(root, "version, comment, target, compute_units, flops, buffers, steps") &&
           read_device(state, root) &&
           field_optional_magnitude(&flops, &state->description->flops) &&
           read_buffers(state, &buffers) && protect(state, state->path, NULL, root->error) &&
           protect_buffer_files(state, root->error) && read_steps(state, &steps);
}

static json_t *parse(const char *path, co_error *error) {
    size_t size = 0;
    char *text = foreign_read_file(path, &size, error);
    if (!text)
        return NULL;
    size_t mark = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_error_t cause;
    json_t *root = json_loadb(text + mark, size - mark, JSON_REJECT_DUPLICATES, &cause);
    if (!root && size >= SELFMAG && memcmp(text, ELFMAG, SELFMAG) == 0)
        co_fail(error, "%s is an ELF file; give a JSON file that describes how to launch it", path);
    else if (!root)
        co_fail(error, "%s:%d:%d: not valid JSON: %s", path, cause.line, cause.column, cause.text);
    free(text);
    return root;
}

foreign_description *foreign_read(const char *path, co_error *error) {
    co_error cause = {"out of memory"};
    field root = {.value = parse(path, error), .error = &cause};
    if (!root.value)
        return NULL;
    reader state = {.path = path, .description = calloc(1, sizeof(foreign_description))};
    bool ok = state.description && read_root(&state, &root);
    json_decref(root.value);
    if (ok)
        return state.description;
    co_fail(error, "%s: %s", path, cause.text);
    foreign_free(state.description);
    return NULL;
}

void foreign_free(foreign_description *description) {
    if (!description)
        return;
    for (size_t i = 0; i < description->buffer_count; i++) {
        foreign_buffer *buffer = &description->buffers[i];
        free(buffer->name);
        free(buffer->file);
        free(buffer->save);
        free(buffer->expected_file);
    }
    for (size_t i = 0; i < description->step_count; i++) {
        foreign_launch *launch = &description->steps[i].launch;
        co_free(launch->object);
        free(launch->arguments);
        free(launch->pointers);
    }
    free(description->buffers);
    free(description->steps);
    free(description);
}
