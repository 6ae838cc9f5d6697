// The statements in, let and out.
#include <string.h>

#include "gen/arithmetic.h"
#include "gen/spec/parser.h"

// Reads what follows the slash of "k/128".
static bool parse_group(wt_parser *parser, const wt_parameter *tensor, wt_index index, int *group) {
    wt_token token = parser->lexer.token;
    const char *text = token.text, *end = text + token.length;
    int64_t size;
    if (!wt_digits_read(&text, end, WT_MAX_GROUP, &size) || text != end || size == 0)
        return wt_unexpected(&parser->lexer, parser->diagnostic,
                             "the size of a group, as a whole number from 1 to 2^30");
    int unit = tensor->type == WT_E8M0 ? 32 : 16;
    if (index == WT_K && size > 1 && size % unit != 0)
        return wt_refuse(parser->diagnostic, token.at,
                         "a group along k is a multiple of %d%s, since a matrix instruction sums "
                         "that many at once; write one such as k/%d",
                         unit, tensor->type == WT_E8M0 ? " for e8m0" : "",
                         wt_round_up((int)size, unit));
    wt_take(&parser->lexer);
    *group = (int)size;
    return true;
}

// Reads what follows the plus of "batch+1".
static bool parse_extra(wt_parser *parser, wt_parameter *tensor, wt_location at) {
    wt_lexer *lexer = &parser->lexer;
    tensor->extra = 1;
    return (tensor->type == WT_I32 && tensor->rank == 1 && tensor->dims[0] == WT_BATCH &&
            wt_accept(lexer, "1") && wt_token_is(lexer->token, "]")) ||
           wt_refuse(parser->diagnostic, at,
                     "only i32[batch+1], for attention's q_start and k_start, adds to an index; "
                     "write any other alone");
}

static bool check_family(wt_parser *parser, wt_index index, wt_location at) {
    unsigned own = WT_BIT(index) & WT_DOT_INDICES ? WT_DOT_INDICES : WT_ATTENTION_INDICES;
    unsigned others = parser->spec.indices & ~own & ~WT_BIT(WT_BATCH);
    return index == WT_BATCH || !others ||
           wt_refuse(parser->diagnostic, at,
                     "a kernel cannot have both %s and %s; use m, n and k with dot, or h, sq, sk, "
                     "d, dv, page and slot with attention",
                     wt_first_index(others), wt_index_names[index]);
}

static bool parse_dimension(wt_parser *parser, wt_parameter *tensor) {
    wt_lexer *lexer = &parser->lexer;
    wt_location at = lexer->token.at;
    int index;
    if (!wt_take_word(lexer, &wt_index_words, &index, parser->diagnostic))
        return false;
    const char *name = wt_index_names[index];
    if (wt_parameter_indices(tensor) & WT_BIT(index))
        return wt_refuse(parser->diagnostic, at, "'%s' has the index %s twice; list each once",
                         tensor->name, name);
    if (tensor->rank == WT_MAX_RANK)
        return wt_refuse(parser->diagnostic, at, "a tensor has at most %d indices; drop one",
                         WT_MAX_RANK);
    if (!check_family(parser, index, at))
        return false;
    parser->spec.indices |= WT_BIT(index);
    int *group = &tensor->groups[tensor->rank];
    *group = 1;
    tensor->dims[tensor->rank++] = index;
    if (wt_accept(lexer, "+"))
        return parse_extra(parser, tensor, at);
    return !wt_accept(lexer, "/") || parse_group(parser, tensor, index, group);
}

static bool parse_dimensions(wt_parser *parser, wt_parameter *tensor) {
    wt_lexer *lexer = &parser->lexer;
    if (wt_accept(lexer, "]"))
        return true;
    do {
        if (!parse_dimension(parser, tensor))
            return false;
    } while (wt_accept(lexer, ","));
    return wt_accept(lexer, "]") || wt_unexpected(lexer, parser->diagnostic, "',' or ']'");
}

// Reads "NAME TYPE" or "NAME TYPE[DIMS]" as the next parameter, a scalar or an input.
static wt_parameter *parse_parameter(wt_parser *parser, wt_token *name) {
    int type;
    if (!wt_take_name(parser, "a name, as in 'a bf16[m,k]'", name) ||
        !wt_take_word(&parser->lexer, &wt_type_words, &type, parser->diagnostic))
        return NULL;
    if (parser->spec.parameter_count == WT_MAX_PARAMETERS) {
        wt_refuse(parser->diagnostic, name->at, "a kernel may have at most %d inputs and outputs",
                  WT_MAX_PARAMETERS);
        return NULL;
    }
    wt_parameter *parameter = &parser->parameters[parser->spec.parameter_count++];
    *parameter = (wt_parameter){.role = WT_SCALAR, .type = type, .combined = -1, .at = name->at};
    memcpy(parameter->name, name->text, name->length);
    if (!wt_accept(&parser->lexer, "["))
        return parameter;
    parameter->role = WT_INPUT;
    return parse_dimensions(parser, parameter) ? parameter : NULL;
}

bool wt_parse_in(wt_parser *parser) {
    wt_token name;
    wt_parameter *input = parse_parameter(parser, &name);
    if (!input)
        return false;
    if (input->role == WT_SCALAR && !wt_at_statement_end(&parser->lexer))
        return wt_unexpected(&parser->lexer, parser->diagnostic,
                             "indices in brackets, as in f16[m,k], or the end of the statement");
    const wt_type_info *type = &wt_types[input->type];
    if (input->role == WT_SCALAR && !type->by_value)
        return wt_refuse(parser->diagnostic, name.at,
                         "a scalar passed by value is f32, f64 or i32, not %s; write %s[] for one "
                         "in device memory, or list a tensor's indices, as in %s[m,k]",
                         type->name, type->name, type->name);
    if (!wt_parse_layout(parser, input))
        return false;
    wt_node leaf = {
        .kind = WT_NODE_PARAMETER, .parameter = parser->spec.parameter_count - 1, .at = name.at};
    int node;
    return wt_add_draft_node(parser, leaf, &node) && wt_bind(parser, name, node);
}

static bool parse_value(wt_parser *parser, int *node) {
    if (!wt_accept(&parser->lexer, "="))
        return wt_unexpected(&parser->lexer, parser->diagnostic, "'=' and an expression");
    return wt_parse_expression(parser, node);
}

bool wt_parse_let(wt_parser *parser) {
    wt_token name;
    int node = 0;
    return wt_take_name(parser, "a name, as in 'let t = dot(a, b)'", &name) &&
           parse_value(parser, &node) && wt_bind(parser, name, node);
}

static bool check_can_be_stored(wt_parser *parser, const wt_parameter *output) {
    if (wt_grouped_indices(output))
        return wt_refuse(parser->diagnostic, output->at,
                         "the output '%s' cannot have a grouped index; keep each index whole, or "
                         "remove it with a reduction",
                         output->name);
    if (wt_types[output->type].as_output)
        return true;
    wt_choices choices = {0};
    for (int type = 0; type < WT_TYPE_COUNT; type++)
        if (wt_types[type].as_output)
            wt_choices_add(&choices, wt_word(wt_types[type].name));
    return wt_refuse(parser->diagnostic, output->at, "an output cannot be %s; give '%s' one of %s",
                     wt_types[output->type].name, output->name, choices.list);
}

// The reduction that this operation can continue: a sum for +, and a maximum for max.
static wt_reduction continued_by(const wt_node *node) {
    if (node->kind == WT_NODE_CALL && node->function == WT_MAX)
        return WT_REDUCE_MAX;
    return node->kind == WT_NODE_ADD ? WT_REDUCE_SUM : WT_NO_REDUCTION;
}

// Moves a well-placed reduction from the output's expression to the output.
static void take_reduction(wt_parser *parser, wt_parameter *output) {
    const wt_node *root = &parser->draft[output->node].node;
    for (int side = 0; side < 2 && continued_by(root); side++) {
        if (parser->draft[root->operands[side]].reduction == continued_by(root) &&
            wt_draft_parameter(parser, root->operands[!side])) {
            output->node = root->operands[side];
            output->combined = root->operands[!side];
        }
    }
    output->reduction = parser->draft[output->node].reduction;
    if (output->reduction)
        output->node = parser->draft[output->node].node.operands[0];
}

bool wt_parse_out(wt_parser *parser) {
    wt_token name;
    wt_parameter *output = parse_parameter(parser, &name);
    if (!output)
        return false;
    if (output->role == WT_SCALAR)
        return wt_unexpected(&parser->lexer, parser->diagnostic,
                             "the output's indices in brackets, as in f32[m,n] or f32[]");
    output->role = WT_OUTPUT;
    if (!check_can_be_stored(parser, output) || !wt_bind(parser, name, -1) ||
        !parse_value(parser, &output->node) || !wt_check_is_value(parser, output->node))
        return false;
    take_reduction(parser, output);
    return true;
}
