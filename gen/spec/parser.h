// What the parts of the parser share. Statements fill in a draft of one kernel, and
// the passes at the end of this file turn it into a spec.
#ifndef WT_GEN_SPEC_PARSER_H
#define WT_GEN_SPEC_PARSER_H

#include "gen/spec.h"
#include "gen/spec/lexer.h"
#include "gen/spec/numbers.h"
#include "gen/spec/words.h"

enum {
    // A draft repeats what a spec shares, so this leaves room for the printed form of any spec.
    WT_MAX_DRAFT_NODES = (1 + WT_MAX_ARITY) * WT_MAX_NODES,
    WT_MAX_NAMES = WT_MAX_PARAMETERS + WT_MAX_NODES,
    WT_MAX_TUNING_STATEMENTS = 256, // of hints, and of schedules
};

#define WT_BIT(position) (1U << (position))

typedef struct {
    wt_node node; // as written: it has no type yet, and its operands are draft nodes
    wt_literal literal;
    wt_reduction reduction; // of a call that reduces; its output takes this over
} wt_draft_node;

typedef struct {
    wt_token name; // first, so that a token can be the key of a search
    int node;      // of the draft, or -1 for an output
} wt_binding;

// The call of attention. The options that have no node go straight to the spec.
typedef struct {
    wt_location at;                     // its line is 0 until there is a call
    int parts[WT_PART_COUNT];           // draft nodes, or -1
    wt_location part_at[WT_PART_COUNT]; // of q, k, v and the options that are given
} wt_draft_attention;

typedef struct {
    wt_lexer lexer;
    wt_diagnostic *diagnostic;

    // The kernel being read. Its arrays are those below.
    wt_spec spec;
    wt_location kernel_at;
    const wt_parameter *first_operand;    // the tensor that all dots share, once there is one
    wt_location sized_at[WT_INDEX_COUNT]; // where a size or hint first names each index
    wt_draft_attention attention;
    int draft_count, binding_count;
    void *binding_tree;
    wt_draft_node draft[WT_MAX_DRAFT_NODES];
    wt_binding bindings[WT_MAX_NAMES];
    wt_parameter parameters[WT_MAX_PARAMETERS];
    wt_node nodes[WT_MAX_NODES];
    wt_hint hints[WT_MAX_TUNING_STATEMENTS];
    wt_schedule schedules[WT_MAX_TUNING_STATEMENTS];
} wt_parser;

// The input that a draft node names, or NULL.
static inline const wt_parameter *wt_draft_parameter(const wt_parser *parser, int node) {
    const wt_node *leaf = &parser->draft[node].node;
    return leaf->kind == WT_NODE_PARAMETER ? &parser->parameters[leaf->parameter] : NULL;
}

static inline const char *wt_first_index(unsigned indices) {
    return wt_index_names[__builtin_ctz(indices)];
}

// names.c
int wt_compare_names(const void *left, const void *right); // of two wt_token
bool wt_take_name(wt_parser *parser, const char *expected, wt_token *name);
bool wt_bind(wt_parser *parser, wt_token name, int node);
bool wt_look_up(wt_parser *parser, wt_token name, int *node);
void wt_forget_names(wt_parser *parser);

// For tdestroy, where the keys belong to someone else.
static inline void wt_keep_key(void *key) {
    (void)key;
}

// Each reads what follows its keyword. See declarations.c, sizes.c and schedule.c.
bool wt_parse_in(wt_parser *parser);
bool wt_parse_let(wt_parser *parser);
bool wt_parse_out(wt_parser *parser);
bool wt_parse_size(wt_parser *parser);
bool wt_parse_hint(wt_parser *parser);
bool wt_parse_schedule(wt_parser *parser);

// expression.c
bool wt_parse_expression(wt_parser *parser, int *node);
bool wt_parse_argument(wt_parser *parser, int depth, int *node); // of a call at this depth
bool wt_add_draft_node(wt_parser *parser, wt_node node, int *added);
bool wt_check_is_value(wt_parser *parser, int node); // and not a comparison

// forms.c
typedef struct {
    int tensor, zero; // draft nodes, as are the factors; `zero` may be -1
    int factor_count;
    int factors[WT_MAX_FACTORS + 1]; // a product that is refused for lacking x has one more
    bool zero_after_scale;
    wt_location at;
} wt_form;

bool wt_form_read(wt_parser *parser, int node, wt_location at, wt_form *form);
bool wt_form_check(wt_parser *parser, const wt_form *form, wt_index other); // operand's index
// The first drafts what stays inside the dot. The second multiplies a dot by the other factors.
bool wt_form_write(wt_parser *parser, const wt_form *form, int *node);
bool wt_forms_hoist(wt_parser *parser, const wt_form forms[2], int *node);
wt_dot_operand wt_form_parts(const wt_spec *spec, int node); // of what wt_form_write drafted

// dots.c: the first drafts a call of dot, and the second fills in the dots of a built spec.
bool wt_add_dot(wt_parser *parser, const int operands[], const wt_location operands_at[],
                wt_location at, int *node);
bool wt_list_dots(wt_parser *parser);

// attention.c: the first reads what follows "attention(".
bool wt_parse_attention(wt_parser *parser, int depth, wt_location at, int *node);
bool wt_add_logsumexp(wt_parser *parser, int argument, wt_location argument_at, wt_location at,
                      int *node);

// attention_shapes.c, in the order of use. wt_list_attention takes the built node of each part.
bool wt_check_attention(wt_parser *parser);
unsigned wt_attention_indices(const wt_parser *parser, wt_node_kind kind); // or logsumexp's
void wt_list_attention(wt_parser *parser, const int nodes[WT_PART_COUNT]);
bool wt_check_attention_output(wt_parser *parser, const wt_parameter *output);

// layouts.c
bool wt_parse_layout(wt_parser *parser, wt_parameter *input);
bool wt_check_layouts(wt_parser *parser);

// shapes.c
bool wt_check_shapes(wt_parser *parser);

// nodes.c: gives the spec each distinct node that an output needs, with its type.
bool wt_build_nodes(wt_parser *parser);

// use.c: the first finds what needs each node, and the second applies the rule for scalars that
// are 0.
void wt_find_readers(wt_spec *spec);
bool wt_find_uses(wt_spec *spec, wt_diagnostic *diagnostic);

#endif
