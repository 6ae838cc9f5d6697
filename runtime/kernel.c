#include "runtime/kernel.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "gen/text.h"
#include "runtime/error.h"

wt_status wt_kernel_refuse(const wt_kernel *kernel, const wt_diagnostic *diagnostic,
                           wt_error *error) {
    if (diagnostic->out_of_memory)
        return wt_fail_memory(error);
    wt_error_set(error, WT_BAD_REQUEST, "%s", diagnostic->message);
    if (error && diagnostic->at.line > 0)
        wt_diagnostic_render(error->message, sizeof error->message, diagnostic, kernel->file,
                             kernel->text, kernel->text_bytes);
    return WT_BAD_REQUEST;
}

wt_status wt_read_hints(const char *text, wt_hint *hint, wt_error *error) {
    *hint = (wt_hint){0};
    wt_diagnostic diagnostic;
    if (!text || !*text || wt_hint_parse(text, hint, &diagnostic))
        return WT_OK;
    return WT_FAIL(error, WT_BAD_REQUEST, "in the sizes '%.200s': %s", text, diagnostic.message);
}

static bool name_slots(wt_kernel *kernel) {
    const wt_signature *signature = &kernel->signature;
    for (int slot = 0; slot < signature->size_count; slot++)
        for (int index = 0; index < WT_INDEX_COUNT; index++)
            if (strcmp(signature->sizes[slot].name, wt_index_names[index]) == 0)
                kernel->size_indices[slot] = (wt_index)index;

    kernel->stride_names =
        calloc((size_t)signature->stride_count + 1, sizeof *kernel->stride_names);
    if (!kernel->stride_names)
        return false;
    for (int i = 0; i < signature->tensor_count; i++) {
        const wt_record_tensor *tensor = &signature->tensors[i];
        for (int d = 0; d < tensor->rank - 1; d++)
            snprintf(kernel->stride_names[tensor->first_stride + d], sizeof *kernel->stride_names,
                     "%.143s.%.7s", tensor->name, signature->sizes[tensor->sizes[d]].name);
    }
    return true;
}

static bool print_spec(wt_kernel *kernel) {
    size_t length = 0;
    FILE *out = open_memstream(&kernel->canonical_text, &length);
    if (!out)
        return false;
    wt_spec_print(out, "", &kernel->spec);
    kernel->canonical_text = wt_close_text(out, &kernel->canonical_text);
    return kernel->canonical_text;
}

static wt_status parse(wt_kernel *kernel, const char *text, size_t length, const char *file,
                       const char *name, wt_error *error) {
    kernel->file = strdup(file);
    kernel->text = calloc(length + 1, 1);
    if (!kernel->file || !kernel->text)
        return wt_fail_memory(error);
    memcpy(kernel->text, text, length);
    kernel->text_bytes = length;

    wt_diagnostic diagnostic;
    wt_spec spec;
    if (!wt_spec_parse(kernel->text, length, name, &spec, &diagnostic))
        return wt_kernel_refuse(kernel, &diagnostic, error);
    kernel->spec = spec;
    wt_signature_make(&kernel->spec, &kernel->signature);
    return name_slots(kernel) && print_spec(kernel) ? WT_OK : wt_fail_memory(error);
}

wt_kernel *wt_kernel_parse(wt_context *context, const char *text, size_t length, const char *file,
                           const char *name, wt_error *error) {
    wt_kernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel) {
        wt_fail_memory(error);
        return NULL;
    }
    kernel->context = context;
    pthread_mutex_init(&kernel->prepare_lock, NULL);
    if (parse(kernel, text, length, file, name, error) == WT_OK)
        return kernel;
    wt_kernel_destroy(kernel);
    return NULL;
}

wt_kernel *wt_kernel_create(wt_context *context, const char *spec, const char *name,
                            wt_error *error) {
    if (!context || !spec) {
        wt_error_set(error, WT_BAD_REQUEST, "wt_kernel_create needs a context and a spec");
        return NULL;
    }
    // One byte too many is enough for the parser to refuse it.
    return wt_kernel_parse(context, spec, strnlen(spec, WT_MAX_SPEC_BYTES + 1), "spec", name,
                           error);
}

void wt_kernel_destroy(wt_kernel *kernel) {
    if (!kernel)
        return;
    wt_kernel_unload(kernel);
    pthread_mutex_destroy(&kernel->prepare_lock);
    wt_spec_free(&kernel->spec);
    free(kernel->stride_names);
    free(kernel->canonical_text);
    free(kernel->text);
    free(kernel->file);
    free(kernel);
}

const char *wt_kernel_text(const wt_kernel *kernel) {
    return kernel ? kernel->canonical_text : NULL;
}

const wt_spec *wt_kernel_spec(const wt_kernel *kernel) {
    return &kernel->spec;
}

const wt_signature *wt_kernel_signature(const wt_kernel *kernel) {
    return &kernel->signature;
}

wt_gpu *wt_kernel_gpu(const wt_kernel *kernel, int device) {
    wt_gpu *gpu = kernel->gpus;
    while (gpu && gpu->index != device)
        gpu = gpu->next;
    return gpu;
}

// The slots of one kind, whose names lie a fixed number of bytes apart.
typedef struct {
    const char *noun;
    int count;
    const char *first_name;
    size_t spacing;
} slot_table;

static slot_table slots_of(const wt_kernel *kernel, wt_slot_kind kind) {
    if (!kernel || (unsigned)kind > WT_SLOT_SCALAR)
        return (slot_table){0};
    const wt_signature *all = &kernel->signature;
    const slot_table tables[] = {
        [WT_SLOT_SIZE] = {"size", all->size_count, all->sizes->name, sizeof *all->sizes},
        [WT_SLOT_TENSOR] = {"tensor", all->tensor_count, all->tensors->name, sizeof *all->tensors},
        [WT_SLOT_STRIDE] = {"stride", all->stride_count, *kernel->stride_names,
                            sizeof *kernel->stride_names},
        [WT_SLOT_SCALAR] = {"scalar", all->scalar_count, all->scalars->name, sizeof *all->scalars},
    };
    return tables[kind];
}

static const char *name_in(const slot_table *table, int slot) {
    return table->first_name + (size_t)slot * table->spacing;
}

int wt_slot_count(const wt_kernel *kernel, wt_slot_kind kind) {
    return slots_of(kernel, kind).count;
}

const char *wt_slot_name(const wt_kernel *kernel, wt_slot_kind kind, int slot) {
    slot_table table = slots_of(kernel, kind);
    return slot >= 0 && slot < table.count ? name_in(&table, slot) : NULL;
}

// As in a spec, an index ignores letter case and a user's own name does not.
static bool is_named(const char *known, const char *name, wt_slot_kind kind) {
    size_t own = kind == WT_SLOT_SIZE ? 0 : strcspn(known, ".");
    return strncmp(known, name, own) == 0 && strcasecmp(known + own, name + own) == 0;
}

int wt_slot_find(const wt_kernel *kernel, wt_slot_kind kind, const char *name, wt_error *error) {
    slot_table table = slots_of(kernel, kind);
    if (!table.noun || !name) {
        wt_error_set(error, WT_BAD_REQUEST,
                     "wt_slot_find needs a kernel, a wt_slot_kind and a name");
        return -1;
    }
    char names[1024] = "none";
    size_t used = 0;
    for (int slot = 0; slot < table.count; slot++) {
        if (is_named(name_in(&table, slot), name, kind))
            return slot;
        if (used < sizeof names)
            used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", slot ? ", " : "",
                                     name_in(&table, slot));
    }
    wt_error_set(error, WT_BAD_REQUEST, "%s has no %s '%.200s'; it has %s", kernel->spec.name,
                 table.noun, name, names);
    return -1;
}
