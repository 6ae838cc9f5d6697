// The statements in, let and out.
#include <string.h>

#include "gen/spec/parser.h"

static bool parse_dimension(wt_parser *parser, wt_parameter *tensor) {
    wt_lexer *lexer = &parser->lexer;
    wt_location at = lexer->token.at;
    int index;
    if (!wt_take_word(lexer, &wt_index_words, &index, parser->diagnostic))
        return false;
    const char *name = wt_index_names[index];
    if (wt_token_is(lexer->token, "/"))
        return wt_refuse(parser->diagnostic, at,
                         "a grouped index such as %s/128 is not yet supported; give '%s' an "
                         "element for each %s",
                         name, tensor->name, name);
    if (index == WT_BATCH && wt_token_is(lexer->token, "+"))
        return wt_refuse(parser->diagnostic, at,
                         "batch+1 (for the packed sequences of attention) is not yet supported; "
                         "an index stands alone, as in [batch,m,k]");
    if (wt_parameter_indices(tensor) & WT_BIT(index))
        return wt_refuse(parser->diagnostic, at, "'%s' has the index %s twice; list each once",
                         tensor->name, name);
    _Static_assert(WT_INDEX_COUNT - WT_MAX_RANK <= 0, "distinct indices must fit in dims");
    tensor->groups[tensor->rank] = 1;
    tensor->dims[tensor->rank++] = index;
    return true;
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
    const wt_parameter *input = parse_parameter(parser, &name);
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
    if (wt_token_is(parser->lexer.token, "layout"))
        return wt_refuse(parser->diagnostic, parser->lexer.token.at,
                         "layout= (a prepacked weight) is not yet supported; without it, the order "
                         "of the indices is the layout");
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

bool wt_parse_out(wt_parser *parser) {
    wt_token name;
    wt_parameter *output = parse_parameter(parser, &name);
    if (!output)
        return false;
    if (output->role == WT_SCALAR)
        return wt_unexpected(&parser->lexer, parser->diagnostic,
                             "the output's indices in brackets, as in f32[m,n]");
    if (!wt_types[output->type].as_output)
        return wt_refuse(parser->diagnostic, name.at,
                         "an output cannot be %s; it is a float or an integer of 8 bits or more, "
                         "such as bf16, e4m3 or i8",
                         wt_types[output->type].name);
    output->role = WT_OUTPUT;
    if (!wt_bind(parser, name, -1) || !parse_value(parser, &output->node))
        return false;
    for (const wt_parameter *other = parser->parameters; other < output; other++)
        if (other->role == WT_OUTPUT)
            return wt_refuse(parser->diagnostic, name.at,
                             "several outputs are not yet supported; give '%s' and '%s' a kernel "
                             "each",
                             other->name, output->name);
    return true;
}
