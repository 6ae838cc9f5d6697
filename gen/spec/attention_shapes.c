// Checks that attention's tensors, sizes and outputs fit together, and fills in the spec's
// wt_attention.
#include <inttypes.h>

#include "gen/arithmetic.h"
#include "gen/spec/parser.h"

enum {
    BATCH = WT_BIT(WT_BATCH),
    H = WT_BIT(WT_H),
    SQ = WT_BIT(WT_SQ),
    SK = WT_BIT(WT_SK),
    D = WT_BIT(WT_D),
    DV = WT_BIT(WT_DV),
    PAGED = WT_BIT(WT_PAGE) | WT_BIT(WT_SLOT),
};

enum { MIN_HEAD_SIZE = 16, MAX_HEAD_SIZE = 256, HEAD_SIZE_STEP = 8 };

// NULL if it is not given.
static const wt_parameter *tensor_of(const wt_parser *parser, wt_part part) {
    int node = parser->attention.parts[part];
    return node < 0 ? NULL : wt_draft_parameter(parser, node);
}

static bool is_given(const wt_parser *parser, wt_part part) {
    return parser->attention.parts[part] >= 0;
}

// 0 if the tensor lacks the index.
static int group_along(const wt_parameter *tensor, wt_index index) {
    for (int d = 0; d < tensor->rank; d++)
        if (tensor->dims[d] == index)
            return tensor->groups[d];
    return 0;
}

static wt_index value_index(const wt_parser *parser) {
    return group_along(tensor_of(parser, WT_PART_V), WT_DV) ? WT_DV : WT_D;
}

unsigned wt_attention_indices(const wt_parser *parser, wt_node_kind kind) {
    unsigned outer = is_given(parser, WT_PART_Q_START) ? H : BATCH | H;
    return (parser->spec.indices & outer) | SQ |
           (kind == WT_NODE_ATTENTION ? WT_BIT(value_index(parser)) : 0);
}

// What a part's tensor must look like.
typedef struct {
    const char *role, *example;
    unsigned needed, optional, grouped;
    unsigned last; // the choices for its last index, or 0 for any
} shape;

static bool check_shape(wt_parser *parser, wt_part part, shape rule) {
    const wt_parameter *tensor = tensor_of(parser, part);
    unsigned indices = wt_parameter_indices(tensor);
    const struct {
        unsigned indices;
        const char *fault;
    } faults[] = {
        {rule.needed & ~indices, "needs the index"},
        {indices & ~rule.needed & ~rule.optional, "cannot have the index"},
        {wt_grouped_indices(tensor) & ~rule.grouped, "cannot group the index"},
        {rule.last && tensor->rank ? WT_BIT(tensor->dims[tensor->rank - 1]) & ~rule.last : 0,
         "is read in contiguous runs, so its last index cannot be"},
    };
    for (int i = 0; i < WT_COUNT_OF(faults); i++)
        if (faults[i].indices)
            return wt_refuse(parser->diagnostic, parser->attention.part_at[part],
                             "'%s', as attention's %s, %s %s; declare it like %s", tensor->name,
                             rule.role, faults[i].fault, wt_first_index(faults[i].indices),
                             rule.example);
    return true;
}

static bool refuse_type(wt_parser *parser, wt_part part, const char *role, const char *choices) {
    const wt_parameter *tensor = tensor_of(parser, part);
    return wt_refuse(parser->diagnostic, parser->attention.part_at[part],
                     "'%s' is %s, but attention's %s must be %s", tensor->name,
                     wt_types[tensor->type].name, role, choices);
}

static bool check_queries(wt_parser *parser) {
    shape rule = {"q", "[batch,sq,h,d]", SQ | D | (parser->spec.indices & H), BATCH, 0, SQ | D};
    if (is_given(parser, WT_PART_Q_START)) {
        rule.role = "q with q_start";
        rule.example = "[sq,h,d]";
        rule.optional = 0;
    }
    wt_type type = tensor_of(parser, WT_PART_Q)->type;
    return check_shape(parser, WT_PART_Q, rule) &&
           (type == WT_F16 || type == WT_BF16 ||
            refuse_type(parser, WT_PART_Q, "q", "f16 or bf16"));
}

static bool check_keys_or_values(wt_parser *parser, wt_part part) {
    const char *name = part == WT_PART_K ? "k" : "v";
    unsigned inner = part == WT_PART_K ? D : WT_BIT(value_index(parser));
    char role[32];
    shape rule = {role, "[batch,sk,h,d]", SK | inner, BATCH | H, H, inner | SK | WT_BIT(WT_SLOT)};
    const char *option = "";
    if (is_given(parser, WT_PART_PAGES)) {
        option = " with pages";
        rule.example = "[page,slot,h,d]";
        rule.needed = PAGED | inner;
        rule.optional = H;
    } else if (is_given(parser, WT_PART_K_START)) {
        option = " with k_start";
        rule.example = "[sk,h,d]";
        rule.optional = H;
    } else if (wt_parameter_indices(tensor_of(parser, part)) & PAGED) {
        option = " without pages=";
    }
    snprintf(role, sizeof role, "%s%s", name, option);
    wt_type type = tensor_of(parser, part)->type, queries = tensor_of(parser, WT_PART_Q)->type;
    bool is_fp8 = wt_types[type].is_float && wt_types[type].bits == 8 && type != WT_E8M0;
    char choices[96];
    snprintf(choices, sizeof choices, "%s like q, or one of e4m3, e5m2, e4m3fnuz and e5m2fnuz",
             wt_types[queries].name);
    return check_shape(parser, part, rule) &&
           (type == queries || is_fp8 || refuse_type(parser, part, name, choices));
}

// The bias and the sinks.
static bool check_scores(wt_parser *parser, wt_part part, shape rule) {
    if (!is_given(parser, part))
        return true;
    wt_type type = tensor_of(parser, part)->type;
    return check_shape(parser, part, rule) &&
           (type == WT_F32 || type == WT_F16 || type == WT_BF16 ||
            refuse_type(parser, part, rule.role, "f32, f16 or bf16"));
}

static bool check_positions(wt_parser *parser, wt_part part, int extra) {
    const wt_parameter *tensor = tensor_of(parser, part);
    return !tensor ||
           (tensor->type == WT_I32 && !(wt_parameter_indices(tensor) & ~BATCH) &&
            !wt_grouped_indices(tensor) && tensor->extra == extra) ||
           wt_refuse(parser->diagnostic, parser->attention.part_at[part],
                     "%s holds %s; declare '%s' as i32[batch%s]", wt_option_words.name(part),
                     extra ? "where each sequence starts, and where the last one ends"
                           : "the length of each sequence",
                     tensor->name, extra ? "+1" : "");
}

static bool check_pages(wt_parser *parser) {
    const wt_parameter *table = tensor_of(parser, WT_PART_PAGES);
    if (!table)
        return true;
    if (!check_shape(parser, WT_PART_PAGES, (shape){"pages", "[batch,sk/16]", SK, BATCH, SK, SK}))
        return false;
    if (table->type != WT_I32)
        return refuse_type(parser, WT_PART_PAGES, "pages", "i32");
    wt_range slot = parser->spec.fixed.size[WT_SLOT];
    int group = group_along(table, WT_SK);
    if (!slot.given)
        return wt_refuse(parser->diagnostic, parser->attention.part_at[WT_PART_PAGES],
                         "the size of a page must be fixed; add the line 'size slot=%d'", group);
    return slot.low == group ||
           wt_refuse(parser->diagnostic, parser->attention.part_at[WT_PART_PAGES],
                     "'%s' has a page for every %d of sk, but slot is %" PRId64
                     "; give both one size, as in [batch,sk/%d] with slot=%d",
                     table->name, group, slot.low, group, group);
}

static bool check_head_size(wt_parser *parser, wt_index index) {
    wt_range size = parser->spec.fixed.size[index];
    const char *name = wt_index_names[index];
    if (!size.given)
        return wt_refuse(parser->diagnostic, parser->attention.at,
                         "attention needs a fixed head size; add a line such as 'size %s=128'",
                         name);
    return (size.low >= MIN_HEAD_SIZE && size.low <= MAX_HEAD_SIZE &&
            size.low % HEAD_SIZE_STEP == 0) ||
           wt_refuse(parser->diagnostic, parser->sized_at[index],
                     "%s is %" PRId64 ", but a head size is a multiple of %d from %d to %d", name,
                     size.low, HEAD_SIZE_STEP, MIN_HEAD_SIZE, MAX_HEAD_SIZE);
}

static bool check_heads(wt_parser *parser) {
    const wt_spec *spec = &parser->spec;
    const wt_parameter *k = tensor_of(parser, WT_PART_K), *v = tensor_of(parser, WT_PART_V);
    if (group_along(k, WT_H) != group_along(v, WT_H))
        return wt_refuse(parser->diagnostic, parser->attention.part_at[WT_PART_V],
                         "'%s' and '%s' have different numbers of heads; write h alike in both, "
                         "as in h/4",
                         k->name, v->name);
    wt_range heads = spec->fixed.size[WT_H];
    for (int i = 0; i < spec->parameter_count && heads.given; i++) {
        int group = group_along(&spec->parameters[i], WT_H);
        if (group && heads.low % group)
            return wt_refuse(parser->diagnostic, spec->parameters[i].at,
                             "'%s' has one head for every %d, which does not divide h=%" PRId64
                             "; h counts the heads of q, and h/G gives G of them to each of these",
                             spec->parameters[i].name, group, heads.low);
    }
    return true;
}

static bool check_no_stray_index(wt_parser *parser) {
    unsigned known = BATCH | H | SQ | SK | D | WT_BIT(value_index(parser)) |
                     (is_given(parser, WT_PART_PAGES) ? PAGED : 0);
    for (int i = 0; i < parser->spec.parameter_count; i++) {
        const wt_parameter *tensor = &parser->parameters[i];
        unsigned stray = wt_parameter_indices(tensor) & ~known;
        if (stray)
            return wt_refuse(parser->diagnostic, tensor->at,
                             "'%s' has the index %s, which none of attention's q, k and v has; "
                             "use theirs",
                             tensor->name, wt_first_index(stray));
    }
    return true;
}

bool wt_check_attention(wt_parser *parser) {
    static const shape bias = {"bias", "[batch,h,sq,sk]", .optional = BATCH | H | SQ | SK,
                               .grouped = H};
    static const shape sinks = {"sinks", "[h]", .optional = H};
    return check_queries(parser) && check_keys_or_values(parser, WT_PART_K) &&
           check_keys_or_values(parser, WT_PART_V) && check_heads(parser) &&
           check_scores(parser, WT_PART_BIAS, bias) && check_scores(parser, WT_PART_SINKS, sinks) &&
           check_positions(parser, WT_PART_Q_LEN, 0) && check_positions(parser, WT_PART_K_LEN, 0) &&
           check_positions(parser, WT_PART_Q_START, 1) &&
           check_positions(parser, WT_PART_K_START, 1) && check_pages(parser) &&
           check_no_stray_index(parser) && check_head_size(parser, WT_D) &&
           check_head_size(parser, value_index(parser));
}

void wt_list_attention(wt_parser *parser, const int nodes[WT_PART_COUNT]) {
    wt_spec *spec = &parser->spec;
    int parameters[WT_PART_COUNT];
    for (int part = 0; part < WT_PART_COUNT; part++) {
        parameters[part] = nodes[part] < 0 ? -1 : spec->nodes[nodes[part]].parameter;
        if (nodes[part] >= 0 && part != WT_PART_RESULT)
            spec->nodes[nodes[part]].inside_dot = true;
    }
    wt_attention *attention = &spec->attention;
    attention->node = nodes[WT_PART_RESULT];
    attention->q = parameters[WT_PART_Q];
    attention->k = parameters[WT_PART_K];
    attention->v = parameters[WT_PART_V];
    attention->q_scale = nodes[WT_PART_Q_SCALE];
    attention->k_scale = nodes[WT_PART_K_SCALE];
    attention->v_scale = nodes[WT_PART_V_SCALE];
    attention->scale = nodes[WT_PART_SCALE];
    attention->bias = nodes[WT_PART_BIAS];
    attention->sinks = nodes[WT_PART_SINKS];
    attention->q_len = parameters[WT_PART_Q_LEN];
    attention->k_len = parameters[WT_PART_K_LEN];
    attention->q_start = parameters[WT_PART_Q_START];
    attention->k_start = parameters[WT_PART_K_START];
    attention->pages = parameters[WT_PART_PAGES];
    attention->value_index = value_index(parser);
    attention->group = group_along(tensor_of(parser, WT_PART_K), WT_H);
    int64_t heads = spec->fixed.size[WT_H].low; // 0 unless it is fixed
    if (attention->group == 0)
        attention->group = heads > 0 && heads <= WT_MAX_GROUP ? (int)heads : 1;
}

static bool check_epilogue_inputs(wt_parser *parser, const wt_parameter *output) {
    const wt_spec *spec = &parser->spec;
    unsigned result = wt_attention_indices(parser, WT_NODE_ATTENTION);
    for (const wt_node *node = spec->nodes; node < spec->nodes + spec->node_count; node++) {
        if (node->kind != WT_NODE_PARAMETER || !(node->outputs >> (output - spec->parameters) & 1))
            continue;
        const wt_parameter *input = &spec->parameters[node->parameter];
        if (input->extra || (node->indices & ~result))
            return wt_refuse(parser->diagnostic, output->at,
                             "'%s' has the index %s, which attention's result lacks, so '%s' can "
                             "read it only through attention's arguments",
                             input->name,
                             input->extra ? "batch+1" : wt_first_index(node->indices & ~result),
                             output->name);
    }
    return true;
}

bool wt_check_attention_output(wt_parser *parser, const wt_parameter *output) {
    const wt_node *value = &parser->nodes[output->node];
    if (output->reduction)
        return wt_refuse(parser->diagnostic, output->at,
                         "the output '%s' is a reduction, but attention's outputs are elementwise; "
                         "reduce in a later kernel",
                         output->name);
    if (!value->from_dot)
        return wt_refuse(parser->diagnostic, output->at,
                         "the output '%s' uses neither attention nor logsumexp; compute it "
                         "outside this kernel",
                         output->name);
    if (!check_epilogue_inputs(parser, output))
        return false;
    unsigned indices = wt_parameter_indices(output);
    unsigned stray = indices & ~wt_attention_indices(parser, WT_NODE_ATTENTION);
    if (stray)
        return wt_refuse(parser->diagnostic, output->at,
                         "the output '%s' has the index %s, which attention's result lacks%s; drop "
                         "it",
                         output->name, wt_first_index(stray),
                         stray & BATCH ? " where q_start packs the sequences along sq" : "");
    return !(value->indices & ~indices) ||
           wt_refuse(parser->diagnostic, output->at,
                     "the output '%s' lacks the index %s, which its value has; add it",
                     output->name, wt_first_index(value->indices & ~indices));
}
