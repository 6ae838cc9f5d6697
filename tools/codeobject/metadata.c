#include "tools/codeobject/metadata.h"

#include <msgpack.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_KERNARG_BYTES = 1 << 20 };

static const msgpack_object *member(const msgpack_object *map, const char *key,
                                    msgpack_object_type type) {
    for (uint32_t i = 0; map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++) {
        const msgpack_object_kv *pair = &map->via.map.ptr[i];
        if (pair->key.type == MSGPACK_OBJECT_STR && pair->key.via.str.size == strlen(key) &&
            memcmp(pair->key.via.str.ptr, key, strlen(key)) == 0 && pair->val.type == type)
            return &pair->val;
    }
    return NULL;
}

static uint32_t number(const msgpack_object *map, const char *key) {
    const msgpack_object *value = member(map, key, MSGPACK_OBJECT_POSITIVE_INTEGER);
    if (!value)
        return 0;
    return value->via.u64 > UINT32_MAX ? UINT32_MAX : (uint32_t)value->via.u64;
}

static char *text(const msgpack_object *map, const char *key) {
    const msgpack_object *value = member(map, key, MSGPACK_OBJECT_STR);
    return value ? strndup(value->via.str.ptr, value->via.str.size) : strdup("");
}

static bool read_arguments(co_kernel *kernel, const msgpack_object_array *list, co_error *error) {
    kernel->arguments = calloc(list->size + 1, sizeof *kernel->arguments);
    if (!kernel->arguments)
        return co_fail(error, "out of memory");
    for (uint32_t i = 0; i < list->size; i++) {
        co_argument *argument = &kernel->arguments[kernel->argument_count++];
        *argument = (co_argument){.name = text(&list->ptr[i], ".name"),
                                  .kind = text(&list->ptr[i], ".value_kind"),
                                  .offset = number(&list->ptr[i], ".offset"),
                                  .size = number(&list->ptr[i], ".size")};
        uint64_t end = (uint64_t)argument->offset + argument->size;
        if (!argument->name || !argument->kind || end > MAX_KERNARG_BYTES)
            return co_fail(error, "argument %u of kernel %s is damaged", i, kernel->name);
        if (end > kernel->kernarg_bytes) // hand-written metadata can understate it
            kernel->kernarg_bytes = (uint32_t)end;
    }
    return true;
}

static bool read_kernel(co_kernel *kernel, const msgpack_object *map, co_processor processor,
                        co_error *error) {
    *kernel = (co_kernel){
        .name = text(map, ".symbol"),
        .kernarg_bytes = number(map, ".kernarg_segment_size"),
        .max_workgroup_size = number(map, ".max_flat_workgroup_size"),
        .vgprs = number(map, ".vgpr_count"),
        .agprs = number(map, ".agpr_count"),
        .sgprs = number(map, ".sgpr_count"),
        .vgpr_spills = number(map, ".vgpr_spill_count"),
        .sgpr_spills = number(map, ".sgpr_spill_count"),
    };
    char *suffix = kernel->name ? strrchr(kernel->name, '.') : NULL;
    if (!suffix || strcmp(suffix, ".kd") != 0 || kernel->kernarg_bytes > MAX_KERNARG_BYTES)
        return co_fail(error, "a kernel's entry in the code object's metadata is damaged");
    *suffix = '\0';
    if (processor != CO_GFX908 && kernel->vgprs >= kernel->agprs) // one file: the count is of both
        kernel->vgprs -= kernel->agprs;
    const msgpack_object *arguments = member(map, ".args", MSGPACK_OBJECT_ARRAY);
    return !arguments || read_arguments(kernel, &arguments->via.array, error);
}

static bool read_kernels(co_object *object, const msgpack_object_array *list, co_error *error) {
    co_kernel *kernels =
        reallocarray(object->kernels, object->kernel_count + list->size + 1, sizeof *kernels);
    if (!kernels)
        return co_fail(error, "out of memory");
    object->kernels = kernels;
    for (uint32_t i = 0; i < list->size; i++)
        if (!read_kernel(&kernels[object->kernel_count++], &list->ptr[i], object->target.processor,
                         error))
            return false;
    return true;
}

bool co_read_metadata(co_object *object, const char *note, size_t size, co_error *error) {
    msgpack_unpacked root;
    msgpack_unpacked_init(&root);
    const msgpack_object *list = NULL;
    if (msgpack_unpack_next(&root, note, size, NULL) == MSGPACK_UNPACK_SUCCESS)
        list = member(&root.data, "amdhsa.kernels", MSGPACK_OBJECT_ARRAY);
    bool ok = list ? read_kernels(object, &list->via.array, error)
                   : co_fail(error, "the code object's metadata is damaged");
    msgpack_unpacked_destroy(&root);
    return ok;
}
