#include "tools/cli/describe.h"

#include "gen/blocked.h"

json_t *cli_json_plan(const wt_plan *plan) {
    wt_fact facts[WT_MAX_FACTS];
    int count = wt_plan_facts(plan, facts);
    json_t *object = json_object();
    for (int i = 0; i < count; i++)
        json_object_set_new(object, facts[i].name,
                            facts[i].is_number ? json_loads(facts[i].value, JSON_DECODE_ANY, NULL)
                                               : json_string(facts[i].value));
    return object;
}

json_t *cli_json_variant(const wt_spec *spec, const wt_plan *plan, const char *arch, int cus) {
    return json_pack("{ss ss si so}", "kernel", spec->name, "arch", arch, "cus", cus, "plan",
                     cli_json_plan(plan));
}

// A formula is a number, the name of a size, "cus", or [operation, left, right].
static json_t *describe_term(const wt_record *record, int number) {
    static const char *const operations[] = {
        [WT_TERM_ADD] = "add",
        [WT_TERM_SUBTRACT] = "subtract",
        [WT_TERM_MULTIPLY] = "multiply",
        [WT_TERM_DIVIDE_UP] = "divide_up",
        [WT_TERM_REMAINDER] = "remainder",
        [WT_TERM_MIN] = "min",
        [WT_TERM_MAX] = "max",
    };
    const wt_term *term = &record->terms[number];
    switch (term->kind) {
    case WT_TERM_CONSTANT:
        return json_integer(term->left);
    case WT_TERM_SIZE:
        return json_string(record->signature.sizes[term->left].name);
    case WT_TERM_CUS:
        return json_string("cus");
    default:
        return json_pack("[soo]", operations[term->kind], describe_term(record, term->left),
                         describe_term(record, term->right));
    }
}

static json_t *describe_launch(const wt_record *record, int number) {
    const wt_record_launch *launch = &record->launches[number];
    return json_pack("{ss si si si s[ooo]}", "entry", launch->entry, "block", launch->block,
                     "lds_bytes", launch->lds_bytes, "dynamic_lds_bytes", launch->dynamic_lds_bytes,
                     "grid", describe_term(record, launch->grid[0]),
                     describe_term(record, launch->grid[1]),
                     describe_term(record, launch->grid[2]));
}

static json_t *describe_stride(const wt_signature *signature, const wt_argument *argument) {
    const wt_record_tensor *tensor = signature->tensors;
    while (argument->slot < tensor->first_stride ||
           argument->slot >= tensor->first_stride + tensor->rank - 1)
        tensor++;
    int size = tensor->sizes[argument->slot - tensor->first_stride];
    return json_pack("{si ss ss ss ss}", "offset", argument->offset, "kind", "stride", "type",
                     "i64", "tensor", tensor->name, "index", signature->sizes[size].name);
}

static json_t *describe_argument(const wt_record *record, int number) {
    static const char *const scalar_types[] = {
        [WT_SCALAR_F32] = "f32", [WT_SCALAR_F64] = "f64", [WT_SCALAR_I32] = "i32"};
    const wt_signature *signature = &record->signature;
    const wt_argument *argument = &record->arguments[number];
    int offset = argument->offset, slot = argument->slot;
    switch (argument->kind) {
    case WT_ARGUMENT_TERM:
        return json_pack("{si ss ss so}", "offset", offset, "kind", "formula", "type", "i64",
                         "value", describe_term(record, slot));
    case WT_ARGUMENT_POINTER:
        return json_pack("{si ss ss ss}", "offset", offset, "kind", "tensor", "type", "pointer",
                         "tensor", signature->tensors[slot].name);
    case WT_ARGUMENT_STRIDE:
        return describe_stride(signature, argument);
    case WT_ARGUMENT_SCALAR:
        return json_pack("{si ss ss ss}", "offset", offset, "kind", "scalar", "type",
                         scalar_types[signature->scalars[slot].kind], "scalar",
                         signature->scalars[slot].name);
    default:
        return json_pack("{si ss ss}", "offset", offset, "kind", "workspace", "type", "pointer");
    }
}

static json_t *describe_size(const wt_record *record, int slot) {
    const wt_record_size *size = &record->signature.sizes[slot];
    return json_pack("{ss sI so sI}", "name", size->name, "min", (json_int_t)size->low, "max",
                     size->high == INT64_MAX ? json_null() : json_integer(size->high),
                     "multiple_of", (json_int_t)size->multiple);
}

static json_t *describe_guards(const wt_signature *signature, const wt_record_tensor *tensor) {
    json_t *guards = json_array();
    for (int i = 0; i < tensor->guard_count && !tensor->is_output; i++) {
        json_t *scalars = json_array();
        for (int slot = 0; slot < signature->scalar_count; slot++)
            if (tensor->guards[i] >> slot & 1)
                json_array_append_new(scalars, json_string(signature->scalars[slot].name));
        json_array_append_new(guards, scalars);
    }
    return guards;
}

static json_t *describe_needed_sizes(const wt_signature *signature,
                                     const wt_record_tensor *tensor) {
    json_t *sizes = json_array();
    for (int slot = 0; slot < signature->size_count; slot++)
        if (tensor->needed_sizes >> slot & 1)
            json_array_append_new(sizes, json_string(signature->sizes[slot].name));
    return sizes;
}

static json_t *describe_replaced(const wt_signature *signature, const wt_record_tensor *tensor) {
    json_t *inputs = json_array();
    for (int slot = 0; slot < signature->tensor_count; slot++)
        if (tensor->replaces >> slot & 1)
            json_array_append_new(inputs, json_string(signature->tensors[slot].name));
    return inputs;
}

static json_t *describe_tensor(const wt_record *record, int slot) {
    const wt_signature *signature = &record->signature;
    const wt_record_tensor *tensor = &signature->tensors[slot];
    json_t *indices = json_array(), *groups = json_array();
    for (int d = 0; d < tensor->rank; d++) {
        json_array_append_new(indices, json_string(signature->sizes[tensor->sizes[d]].name));
        json_array_append_new(groups, json_integer(tensor->groups[d]));
    }
    // clang-format off
    return json_pack("{ss ss si so so si ss? sb si so so so}",
        "name", tensor->name,
        "type", tensor->type,
        "bits", tensor->element_bits,
        "indices", indices,
        "groups", groups,
        "extra", tensor->extra,
        "layout", tensor->is_blocked ? WT_BLOCKED_NAME : NULL,
        "output", tensor->is_output,
        "alignment", (tensor->element_bits + 7) / 8,
        "read_if_nonzero", describe_guards(signature, tensor),
        "unread_if_zero", describe_needed_sizes(signature, tensor),
        "may_replace", describe_replaced(signature, tensor));
    // clang-format on
}

static json_t *describe_map(const wt_record *record, int number) {
    const wt_record_map *map = &record->maps[number];
    const wt_record_tensor *tensor = &record->signature.tensors[map->tensor];
    json_t *box = json_array();
    for (int d = 0; d < tensor->rank; d++)
        json_array_append_new(box, json_integer(map->box[d]));
    return json_pack("{ss so si}", "tensor", tensor->name, "box", box, "swizzle_bytes",
                     map->swizzle_bytes);
}

static json_t *list(const wt_record *record, int count,
                    json_t *(*describe)(const wt_record *, int)) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(array, describe(record, i));
    return array;
}

json_t *cli_json_record(const wt_record *record) {
    // clang-format off
    return json_pack("{si so si so so s{so si} so so s{so sI}}",
        "version", record->version,
        "launches", list(record, record->launch_count, describe_launch),
        "argument_bytes", record->argument_bytes,
        "arguments", list(record, record->argument_count, describe_argument),
        "tensor_maps", list(record, record->map_count, describe_map),
        "workspace",
            "bytes", describe_term(record, record->workspace_bytes),
            "alignment", record->workspace_alignment,
        "sizes", list(record, record->signature.size_count, describe_size),
        "tensors", list(record, record->signature.tensor_count, describe_tensor),
        "limit",
            "value", describe_term(record, record->limited_term),
            "max", (json_int_t)record->limit);
    // clang-format on
}
