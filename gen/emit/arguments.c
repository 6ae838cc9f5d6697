// Prints the argument struct, and the ways to reach what is in it.
#include "gen/arguments.h"

#include <inttypes.h>

#include "gen/emit/emit.h"

// The prefixes keep a user's names apart from ours, and from keywords.
void wt_emit_name(wt_emitter *e, int parameter) {
    const wt_parameter *named = &e->spec->parameters[parameter];
    WT_PRINT(e, "%s_%s", named->role == WT_OUTPUT ? "out" : "in", named->name);
}

void wt_emit_position(wt_emitter *e, const wt_parameter *tensor, int d, const char *at) {
    if (tensor->groups[d] > 1)
        WT_PRINT(e, "(u64)%s / %d", at, tensor->groups[d]);
    else
        WT_PRINT(e, "%s", at);
}

void wt_emit_address(wt_emitter *e, int parameter, const char *const at[WT_INDEX_COUNT]) {
    const wt_parameter *tensor = &e->spec->parameters[parameter];
    WT_PRINT(e, "args.");
    wt_emit_name(e, parameter);
    for (int d = 0; d < tensor->rank - (wt_types[tensor->type].bits < 8); d++) {
        wt_index index = tensor->dims[d];
        if (!at[index])
            continue;
        WT_PRINT(e, " + ");
        wt_emit_position(e, tensor, d, at[index]);
        if (d < tensor->rank - 1)
            WT_PRINT(e, " * args.stride_%s_%s", wt_index_names[index], tensor->name);
    }
}

bool wt_emit_use(wt_emitter *e, const wt_use *use, const char *before, const char *after) {
    if (use->count == 1 && use->nonzero[0] == 0)
        return false;
    WT_PRINT(e, "%s%s", before, use->count == 0 ? "false" : "");
    for (int i = 0; i < use->count; i++) {
        bool bracketed = use->count > 1 && __builtin_popcountll(use->nonzero[i]) > 1;
        WT_PRINT(e, "%s%s", i > 0 ? " || " : "", bracketed ? "(" : "");
        for (uint64_t rest = use->nonzero[i]; rest; rest &= rest - 1) {
            WT_PRINT(e, "%sargs.", rest == use->nonzero[i] ? "" : " && ");
            wt_emit_name(e, __builtin_ctzll(rest));
            WT_PRINT(e, " != 0");
        }
        WT_PRINT(e, "%s", bracketed ? ")" : "");
    }
    WT_PRINT(e, "%s", after);
    return true;
}

static void emit_field(wt_emitter *e, const wt_field *field) {
    if (field->parameter < 0) {
        WT_PRINT(e, "i64 %s", field->name);
        return;
    }
    const wt_parameter *parameter = &e->spec->parameters[field->parameter];
    const char *type = wt_storage_name(parameter->type);
    switch (field->place.kind) {
    case WT_ARGUMENT_TERM:
        WT_PRINT(e, "i64 %s_of_%s", field->name, parameter->name);
        return;
    case WT_ARGUMENT_STRIDE:
        WT_PRINT(e, "i64 stride_%s_%s", wt_index_names[field->index], parameter->name);
        return;
    case WT_ARGUMENT_WORKSPACE:
        WT_PRINT(e, "char *workspace");
        return;
    case WT_ARGUMENT_POINTER:
        WT_PRINT(e, "%s%s *", parameter->role == WT_INPUT ? "const " : "", type);
        break;
    default:
        WT_PRINT(e, "%s ", type);
    }
    wt_emit_name(e, field->parameter);
}

void wt_emit_struct(wt_emitter *e) {
    wt_record record;
    wt_fields fields;
    wt_launches_make(e->spec, e->plan, &record, &fields);
    wt_emit_section(e, "arguments");
    WT_PRINT(e,
             "\n// Strides count elements, or bytes where those are packed.\nstruct Arguments {\n");
    for (int index = WT_M; index < WT_INDEX_COUNT; index++)
        if (e->spec->fixed.size[index].given)
            WT_PRINT(e, "    static constexpr i64 %s = %" PRId64 ";\n", wt_index_names[index],
                     e->spec->fixed.size[index].low);
    for (int i = 0; i < fields.count; i++) {
        WT_PRINT(e, "    ");
        emit_field(e, &fields.fields[i]);
        WT_PRINT(e, ";\n");
    }
    WT_PRINT(e, "};\n");
}

// With one dot, a scalar that makes it needless skips the main loop. Each operand has a test of its
// own too, which serves two dots.
static void emit_depth(wt_emitter *e) {
    const wt_use *use = &e->spec->nodes[e->spec->dots[0].node].use;
    WT_PRINT(e, "WT_INLINE i64 dot_depth(const Arguments &args) { return ");
    if (e->spec->dot_count > 1 || !wt_emit_use(e, use, "", " ? args.k : 0; }\n"))
        WT_PRINT(e, "args.k; }\n");
}

void wt_emit_arguments(wt_emitter *e) {
    const wt_gemm *gemm = &e->plan->gemm;
    wt_emit_struct(e);
    WT_PRINT(e, "\nWT_INLINE i64 output_rows(const Arguments &args) { return args.%s; }\n",
             wt_index_names[gemm->index[WT_ROWS]]);
    WT_PRINT(e, "WT_INLINE i64 output_columns(const Arguments &args) { return args.%s; }\n",
             wt_index_names[gemm->index[WT_COLUMNS]]);
    emit_depth(e);
}
