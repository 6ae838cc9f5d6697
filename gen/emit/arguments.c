// Prints the argument struct, and the ways to reach what is in it.
#include "gen/arguments.h"

#include <inttypes.h>

#include "gen/emit/emit.h"

// The prefixes keep a user's names apart from ours, and from keywords.
void wt_emit_name(wt_emitter *e, int parameter) {
    const wt_parameter *named = &e->spec->parameters[parameter];
    WT_PRINT(e, "%s_%s", named->role == WT_OUTPUT ? "out" : "in", named->name);
}

void wt_emit_address(wt_emitter *e, int parameter, const char *const at[WT_INDEX_COUNT]) {
    const wt_parameter *tensor = &e->spec->parameters[parameter];
    WT_PRINT(e, "args.");
    wt_emit_name(e, parameter);
    for (int d = 0; d < tensor->rank; d++) {
        wt_index index = tensor->dims[d];
        if (at[index])
            WT_PRINT(e, " + %s", at[index]);
        if (at[index] && d < tensor->rank - 1)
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
    const wt_parameter *parameter = &e->spec->parameters[field->parameter];
    const char *type = wt_types[parameter->type].name;
    switch (field->place.kind) {
    case WT_ARGUMENT_TERM:
        WT_PRINT(e, "i64 %s", field->name);
        return;
    case WT_ARGUMENT_STRIDE:
        WT_PRINT(e, "i64 stride_%s_%s", wt_index_names[field->index], parameter->name);
        return;
    case WT_ARGUMENT_WORKSPACE:
        WT_PRINT(e, "Sum *workspace");
        return;
    case WT_ARGUMENT_POINTER:
        WT_PRINT(e, "%s%s *", parameter->role == WT_INPUT ? "const " : "", type);
        break;
    default:
        WT_PRINT(e, "%s ", type);
    }
    wt_emit_name(e, field->parameter);
}

static void emit_struct(wt_emitter *e) {
    wt_record record;
    wt_fields fields;
    wt_gemm_launches(e->spec, e->plan, &record, &fields);
    WT_PRINT(e, "\n// Strides count elements.\nstruct Arguments {\n");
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

void wt_emit_arguments(wt_emitter *e) {
    const wt_gemm *gemm = &e->plan->gemm;
    wt_emit_section(e, "arguments");
    emit_struct(e);
    WT_PRINT(e, "\nWT_INLINE i64 output_rows(const Arguments &args) { return args.%s; }\n",
             wt_index_names[gemm->index[WT_ROWS]]);
    WT_PRINT(e, "WT_INLINE i64 output_columns(const Arguments &args) { return args.%s; }\n",
             wt_index_names[gemm->index[WT_COLUMNS]]);
    WT_PRINT(e, "WT_INLINE i64 dot_depth(const Arguments &args) { return ");
    if (!wt_emit_use(e, &e->spec->nodes[e->spec->dots[0].node].use, "", " ? args.k : 0; }\n"))
        WT_PRINT(e, "args.k; }\n");

    const char *at[WT_INDEX_COUNT] = {[WT_BATCH] = "batch"};
    at[gemm->index[WT_ROWS]] = "row";
    at[gemm->index[WT_COLUMNS]] = "column";
    WT_PRINT(e, "\nWT_INLINE Output *output_at(const Arguments &args, i64 batch, i64 row, "
                "i64 column) {\n    return ");
    wt_emit_address(e, gemm->output_parameter, at);
    WT_PRINT(e, ";\n}\n");
}
