// Prints how attention reaches q, k, v and the tensors of its options.
#include <inttypes.h>

#include "gen/attention/attention.h"
#include "gen/emit/values.h"
#include "gen/spec/numbers.h"

#define QUERY "const Arguments &args, Query query"

static wt_scope query_scope(void) {
    return (wt_scope){.at = {[WT_BATCH] = "query.batch",
                             [WT_H] = "query.head",
                             [WT_SQ] = "query.position",
                             [WT_SK] = "key"},
                      .indent = "    "};
}

static const wt_parameter *parameter_at(const wt_emitter *e, int number) {
    return &e->spec->parameters[number];
}

// An index's stride in elements: 1 for the last, and 0 for one that the tensor lacks.
static void emit_stride(wt_emitter *e, const wt_parameter *tensor, wt_index index) {
    if (tensor->dims[tensor->rank - 1] == index || !(wt_parameter_indices(tensor) >> index & 1))
        WT_PRINT(e, "%d", tensor->dims[tensor->rank - 1] == index);
    else
        WT_PRINT(e, "args.stride_%s_%s", wt_index_names[index], tensor->name);
}

// Sequences

static void emit_extent(wt_emitter *e, int lengths, int starts, const char *size) {
    const char *at[WT_INDEX_COUNT] = {[WT_BATCH] = "batch"};
    WT_PRINT(e, "%s(",
             starts >= 0    ? "packed_extent"
             : lengths >= 0 ? "padded_extent"
                            : "whole_extent");
    if (starts >= 0 || lengths >= 0) {
        wt_emit_address(e, starts >= 0 ? starts : lengths, at);
        WT_PRINT(e, ", ");
    }
    WT_PRINT(e, "%s)", size);
}

static void emit_sequences(wt_emitter *e) {
    const wt_attention *attention = &e->spec->attention;
    bool paged = attention->pages >= 0;
    WT_PRINT(e, "\nconstexpr bool CAUSAL = %s, BOTTOM_RIGHT = %s, PAGED = %s;\n",
             WT_BOOL(attention->causal != WT_NOT_CAUSAL),
             WT_BOOL(attention->causal == WT_BOTTOM_RIGHT), WT_BOOL(paged));
    WT_PRINT(e, "constexpr int WINDOW = %" PRId64 ", PAGE_KEYS = %" PRId64 "; // 0 for none\n",
             attention->window < INT32_MAX ? attention->window : INT32_MAX,
             paged ? e->spec->fixed.size[WT_SLOT].low : 0);
    WT_PRINT(
        e,
        "\nWT_INLINE Sequence sequence_at(const Arguments &args, i64 batch) {\n    return {batch, ");
    emit_extent(e, attention->q_len, attention->q_start, "args.sq");
    WT_PRINT(e, ",\n            ");
    emit_extent(e, attention->k_len, attention->k_start,
                paged ? "args.page > 0 ? args.sk : 0" : "args.sk");
    WT_PRINT(
        e,
        "};\n}\n\nWT_INLINE i32 page_at(const Arguments &args, i64 batch, i64 key) {\n    return ");
    if (paged) {
        WT_PRINT(e, "*(");
        wt_emit_address(e, attention->pages,
                        (const char *[WT_INDEX_COUNT]){[WT_BATCH] = "batch", [WT_SK] = "key"});
    }
    WT_PRINT(e, "%s;\n}\n", paged ? ")" : "0");
}

// k and v

static void emit_key_offset(wt_emitter *e, const wt_parameter *tensor) {
    WT_PRINT(e, WT_MEMBER
             "i64 key_offset(const Arguments &args, i32 page, i64 key) {\n        return ");
    if (e->plan->attention.paged) {
        WT_PRINT(e, "within(page, 0, args.page - 1) * ");
        emit_stride(e, tensor, WT_PAGE);
        WT_PRINT(e, " + (u32)key %% PAGE_KEYS * (i64)");
        emit_stride(e, tensor, WT_SLOT);
    } else {
        WT_PRINT(e, "key * ");
        emit_stride(e, tensor, WT_SK);
    }
    WT_PRINT(e, ";\n    }\n");
}

static void emit_staged(wt_emitter *e, int which) {
    wt_emit_operand(e, &e->plan->operands[which]);
    WT_PRINT(e, WT_MEMBER "Cell cell(Place at) { return %s; }\n",
             which == WT_KEYS
                 ? "{at.line & (TILE_KEYS - 1), (int)((u32)at.line / TILE_KEYS) * DEPTH + at.k}"
                 : "{at.k, at.line}");
}

static void emit_cached(wt_emitter *e, int which) {
    const wt_attention_problem *problem = &e->plan->attention;
    const wt_operand *operand = &e->plan->operands[which];
    const wt_parameter *tensor = parameter_at(e, operand->parameter);
    WT_PRINT(e, "\n// %s, %s\nstruct %c : Format {\n    using Stored = %s;\n", tensor->name,
             which == WT_KEYS ? "which has a line for each key, in each panel of DEPTH columns."
                              : "which has a line for each column.",
             "KV"[which], wt_storage_name(tensor->type));
    WT_PRINT(
        e,
        "    static constexpr int COLUMNS = %d, DEPTH = %d;\n    static constexpr bool KEYS_LAST = %s;\n",
        problem->widths[which], operand->depth, WT_BOOL(problem->keys_last[which]));
    if (e->plan->tiling.pipeline == WT_WGMMA)
        wt_emit_ring_operand(e, which);
    else
        emit_staged(e, which);
    WT_PRINT(e,
             "\n" WT_MEMBER
             "const Stored *start(const Arguments &args, i64 batch, i64 head) {\n        return ");
    wt_emit_address(e, operand->parameter,
                    (const char *[WT_INDEX_COUNT]){[WT_BATCH] = "batch", [WT_H] = "head"});
    WT_PRINT(e, ";\n    }\n" WT_MEMBER "i64 column_stride(const Arguments &args) { return ");
    emit_stride(e, tensor, which == WT_KEYS ? WT_D : e->spec->attention.value_index);
    WT_PRINT(e, "; }\n");
    emit_key_offset(e, tensor);
    if (wt_is_fp8(tensor->type))
        WT_PRINT(
            e,
            problem->element == WT_F16 ? WT_MEMBER
                "u32 widen(u32 bytes, int half) { return bits_as<u32>(%s::to_f16(bytes, half)); }\n"
                                       : WT_MEMBER
                "u32 widen(u32 bytes, int half) { return cut_to_bf16(%s::to_f32(bytes, half)); }\n",
            wt_types[tensor->type].name);
    WT_PRINT(e, "};\n");
}

// What each query has

static wt_scope scope_of(const wt_emitter *e, const int *nodes, int count) {
    wt_scope scope = query_scope();
    for (int i = 0; i < count; i++)
        if (nodes[i] >= 0)
            wt_scope_add(&scope, e->spec, nodes[i]);
    return scope;
}

// A function that gives `first` times those of the nodes that there are.
static void emit_product(wt_emitter *e, const char *heading, const char *first, const int *nodes,
                         int count) {
    wt_scope scope = scope_of(e, nodes, count);
    bool loads = false;
    for (int i = 0; i < count; i++)
        loads |= nodes[i] >= 0;
    WT_PRINT(e, "\nWT_INLINE f32 %s {\n", heading);
    if (loads)
        wt_emit_inputs(e, &scope);
    wt_emit_operations(e, &scope);
    WT_PRINT(e, "    return %s", first);
    for (int i = 0, printed = first[0] != '\0'; i < count; i++) {
        if (nodes[i] < 0)
            continue;
        WT_PRINT(e, "%s", printed++ ? " * " : "");
        wt_emit_value(e, &scope, nodes[i], WT_F32);
    }
    WT_PRINT(e, ";\n}\n");
}

static void emit_scores(wt_emitter *e) {
    const wt_attention *attention = &e->spec->attention;
    emit_product(e, "score_scale(" QUERY ")",
                 attention->scale < 0 ? "(f32)(1 / __builtin_sqrt(K::COLUMNS))" : "",
                 (int[]){attention->scale, attention->q_scale, attention->k_scale}, 3);
    emit_product(e, "value_scale(" QUERY ")", attention->v_scale < 0 ? "1" : "",
                 &attention->v_scale, 1);
    emit_product(e, "sink(" QUERY ")", attention->sinks < 0 ? "-__builtin_inff()" : "",
                 &attention->sinks, 1);
    emit_product(e, "bias(" QUERY ", i64 key)", attention->bias < 0 ? "0" : "", &attention->bias,
                 1);
    WT_PRINT(e,
             "\nconstexpr bool BIASED = %s, ADJUSTED = %s;\n\nWT_INLINE f32 capped(f32 score) {\n",
             WT_BOOL(attention->bias >= 0), WT_BOOL(e->plan->attention.adjusted));
    if (attention->softcap != 0) {
        WT_PRINT(e, "    constexpr f32 cap = ");
        wt_literal_print(e->out, WT_F64, attention->softcap);
        WT_PRINT(e, ";\n    return cap * tanh(score * (1 / cap));\n}\n");
    } else {
        WT_PRINT(e, "    return score;\n}\n");
    }
}

static void emit_queries(wt_emitter *e) {
    int q = e->spec->attention.q;
    WT_PRINT(e, "\nWT_INLINE const Element *query_start(" QUERY ") {\n    return ");
    wt_emit_address(e, q, query_scope().at);
    WT_PRINT(e, ";\n}\n\nWT_INLINE i64 query_stride(const Arguments &args) { return ");
    emit_stride(e, parameter_at(e, q), WT_D);
    WT_PRINT(e, "; }\n");
}

void wt_emit_attention_tensors(wt_emitter *e) {
    const wt_attention *attention = &e->spec->attention;
    const int parts[] = {attention->scale,   attention->q_scale, attention->k_scale,
                         attention->v_scale, attention->sinks,   attention->bias};
    wt_scope all = scope_of(e, parts, WT_COUNT_OF(parts));
    wt_include(e, "attention", "sequence");
    wt_include_scope(e, &all);
    wt_emit_type(e, parameter_at(e, attention->k)->type);
    wt_emit_type(e, parameter_at(e, attention->v)->type);
    if (attention->softcap != 0)
        wt_include(e, "epilogue", "tanh");
    wt_emit_section(e, "tensors");
    emit_sequences(e);
    emit_cached(e, WT_KEYS);
    emit_cached(e, WT_VALUES);
    emit_queries(e);
    emit_scores(e);
}
