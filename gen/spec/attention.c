// Reads the calls attention and logsumexp. What needs the whole kernel is in attention_shapes.c.
#include <math.h>

#include "gen/spec/lists.h"

// Attention runs in f32, so its numbers are floats however they are written.
static bool make_float(wt_parser *parser, int *node) {
    wt_draft_node number = parser->draft[*node];
    if (number.node.kind != WT_NODE_NUMBER || !number.literal.is_integer)
        return true;
    if (!wt_add_draft_node(parser, number.node, node))
        return false;
    double value = (int32_t)number.literal.as_f64;
    parser->draft[*node].literal = (wt_literal){.as_f64 = value, .as_f32 = (float)value};
    return true;
}

typedef struct {
    const char *name;
    wt_location at;
    int tensor, scale; // draft nodes, or -1
    int room;          // for multiplications, since a few lets can make a product of any length
} operand;

static bool refuse_form(wt_parser *parser, const operand *form, const char *reason) {
    return wt_refuse(parser->diagnostic, form->at,
                     "attention's %s is an input tensor, which may be multiplied by numbers and by "
                     "float inputs with no index but batch and h; %s",
                     form->name, reason);
}

static bool read_factor(wt_parser *parser, operand *form, int node) {
    const wt_parameter *tensor = wt_draft_parameter(parser, node);
    if (!tensor && parser->draft[node].node.kind != WT_NODE_NUMBER)
        return refuse_form(parser, form, "compute any other value beforehand");
    if (tensor && (wt_parameter_indices(tensor) & ~(WT_BIT(WT_BATCH) | WT_BIT(WT_H)))) {
        if (form->tensor >= 0)
            return refuse_form(parser, form, "apply a finer scale beforehand");
        form->tensor = node;
        return true;
    }
    if (tensor && !wt_types[tensor->type].is_float)
        return refuse_form(parser, form, "declare the scale as f32");
    if (!make_float(parser, &node))
        return false;
    if (form->scale < 0) {
        form->scale = node;
        return true;
    }
    wt_node product = {.kind = WT_NODE_MULTIPLY,
                       .operand_count = 2,
                       .operands = {form->scale, node},
                       .at = form->at};
    return wt_add_draft_node(parser, product, &form->scale);
}

static bool read_product(wt_parser *parser, operand *form, int node) {
    const wt_node *value = &parser->draft[node].node;
    if (value->kind != WT_NODE_MULTIPLY)
        return read_factor(parser, form, node);
    if (--form->room < 0)
        return wt_refuse(parser->diagnostic, form->at,
                         "a scale may have at most %d factors; multiply some beforehand",
                         WT_MAX_FACTORS);
    return read_product(parser, form, value->operands[0]) &&
           read_product(parser, form, value->operands[1]);
}

static bool at_option(const wt_lexer *lexer) {
    wt_lexer ahead = *lexer;
    wt_take(&ahead);
    return wt_token_is(ahead.token, "=");
}

// `which` counts q, k and v from 0.
static bool parse_operand(wt_parser *parser, int depth, int which) {
    static const char *const names[] = {"q", "k", "v"};
    wt_lexer *lexer = &parser->lexer;
    if ((which > 0 && !wt_accept(lexer, ",")) || wt_token_is(lexer->token, ")") || at_option(lexer))
        return wt_unexpected(lexer, parser->diagnostic,
                             "three tensors and then any options, as in attention(q, k, v, "
                             "causal=bottom_right)");
    operand form = {names[which], lexer->token.at, -1, -1, WT_MAX_FACTORS};
    int node;
    if (!wt_parse_argument(parser, depth, &node) || !read_product(parser, &form, node))
        return false;
    if (form.tensor < 0)
        return refuse_form(parser, &form, "here no tensor has the index d or dv");
    parser->attention.parts[WT_PART_Q + which] = form.tensor;
    parser->attention.parts[WT_PART_Q_SCALE + which] = form.scale;
    parser->attention.part_at[WT_PART_Q + which] = form.at;
    return true;
}

static bool parse_window(wt_parser *parser) {
    wt_lexer *lexer = &parser->lexer;
    int64_t *window = &parser->spec.attention.window;
    const char *text = lexer->token.text, *end = text + lexer->token.length;
    if (!wt_digits_read(&text, end, INT32_MAX, window) || text != end || *window == 0)
        return wt_unexpected(
            lexer, parser->diagnostic,
            "the most keys that a query sees, as a whole number from 1 to 2^31 - 1");
    wt_take(lexer);
    return true;
}

static bool parse_causal(wt_parser *parser) {
    for (wt_causal causal = WT_TOP_LEFT; causal <= WT_BOTTOM_RIGHT; causal++) {
        parser->spec.attention.causal = causal;
        if (wt_accept(&parser->lexer, wt_causal_names[causal]))
            return true;
    }
    return wt_unexpected(&parser->lexer, parser->diagnostic,
                         "top_left, where the first query sees only the first key, or "
                         "bottom_right, where the last query sees every key");
}

static bool take_softcap(wt_parser *parser, int node, wt_location at) {
    const wt_draft_node *cap = &parser->draft[node];
    parser->spec.attention.softcap = cap->literal.as_f32;
    return (cap->node.kind == WT_NODE_NUMBER && isnormal(cap->literal.as_f32) &&
            cap->literal.as_f32 > 0) ||
           wt_refuse(parser->diagnostic, at,
                     "softcap is a positive number in the range of f32, as in softcap=30; leave "
                     "it out for none");
}

static bool check_scale(wt_parser *parser, int node, wt_location at) {
    const wt_parameter *scalar = wt_draft_parameter(parser, node);
    return parser->draft[node].node.kind == WT_NODE_NUMBER ||
           (scalar && scalar->rank == 0 && scalar->type == WT_F32) ||
           wt_refuse(parser->diagnostic, at,
                     "scale is one number, or an input declared as f32 or f32[]; write any other "
                     "factor on q, as in attention(q*s, k, v)");
}

static bool parse_option(wt_parser *parser, int depth) {
    wt_draft_attention *call = &parser->attention;
    if (!at_option(&parser->lexer))
        return wt_unexpected(&parser->lexer, parser->diagnostic, wt_option_words.expected);
    int option;
    if (!wt_list_key(&parser->lexer, &wt_option_words, call->part_at, &option, parser->diagnostic))
        return false;
    if (option == WT_PART_CAUSAL)
        return parse_causal(parser);
    if (option == WT_PART_WINDOW)
        return parse_window(parser);
    wt_location at = parser->lexer.token.at;
    int node;
    if (!wt_parse_argument(parser, depth, &node) || !make_float(parser, &node))
        return false;
    if (option == WT_PART_SOFTCAP)
        return take_softcap(parser, node, at);
    call->parts[option] = node;
    if (option == WT_PART_SCALE)
        return check_scale(parser, node, at);
    const wt_parameter *tensor = wt_draft_parameter(parser, node);
    return (tensor && tensor->role == WT_INPUT) ||
           wt_refuse(parser->diagnostic, at,
                     "%s takes the name of an input tensor; compute any other value beforehand",
                     wt_option_words.name(option));
}

static bool check_options_agree(wt_parser *parser) {
    static const struct {
        wt_part one, other;
        const char *reason;
    } conflicts[] = {
        {WT_PART_Q_LEN, WT_PART_Q_START, "the starts give the lengths already; drop q_len"},
        {WT_PART_K_LEN, WT_PART_K_START, "the starts give the lengths already; drop k_len"},
        {WT_PART_K_START, WT_PART_PAGES,
         "keys are either packed or paged; with pages, give their lengths in k_len"},
    };
    const wt_location *at = parser->attention.part_at;
    for (size_t i = 0; i < sizeof conflicts / sizeof *conflicts; i++)
        if (at[conflicts[i].one].line && at[conflicts[i].other].line)
            return wt_refuse(parser->diagnostic, at[conflicts[i].one], "%s conflicts with %s: %s",
                             wt_option_words.name(conflicts[i].one),
                             wt_option_words.name(conflicts[i].other), conflicts[i].reason);
    return !at[WT_PART_WINDOW].line || at[WT_PART_CAUSAL].line ||
           wt_refuse(parser->diagnostic, at[WT_PART_WINDOW],
                     "window counts back from a query's last key, so it needs causal=top_left or "
                     "causal=bottom_right");
}

bool wt_parse_attention(wt_parser *parser, int depth, wt_location at, int *node) {
    wt_draft_attention *call = &parser->attention;
    if (call->at.line)
        return wt_refuse(parser->diagnostic, at,
                         "a kernel has one attention, and this one has it on line %d; name that "
                         "with let to use it again, or start another kernel",
                         call->at.line);
    call->at = at;
    for (int part = 0; part < WT_PART_COUNT; part++)
        call->parts[part] = -1;
    for (int which = 0; which < 3; which++)
        if (!parse_operand(parser, depth, which))
            return false;
    while (wt_accept(&parser->lexer, ","))
        if (!parse_option(parser, depth))
            return false;
    if (!wt_accept(&parser->lexer, ")"))
        return wt_unexpected(&parser->lexer, parser->diagnostic, "',' and an option, or ')'");
    if (!check_options_agree(parser) ||
        !wt_add_draft_node(parser, (wt_node){.kind = WT_NODE_ATTENTION, .at = at}, node))
        return false;
    call->parts[WT_PART_RESULT] = *node;
    return true;
}

bool wt_add_logsumexp(wt_parser *parser, int argument, wt_location argument_at, wt_location at,
                      int *node) {
    if (parser->draft[argument].node.kind != WT_NODE_ATTENTION)
        return wt_refuse(parser->diagnostic, argument_at,
                         "logsumexp takes attention's own result; write let p = attention(q, k, "
                         "v), and then logsumexp(p)");
    return wt_add_draft_node(parser, (wt_node){.kind = WT_NODE_LOGSUMEXP, .at = at}, node);
}
