// layout=NAME, after the indices of an input.
#include "gen/arithmetic.h"
#include "gen/blocked.h"
#include "gen/spec/parser.h"

static const char *layout_name(int row) {
    (void)row;
    return WT_BLOCKED_NAME;
}

static const wt_vocabulary layout_words = {.noun = "layout",
                                           .expected = "a layout, such as " WT_BLOCKED_NAME,
                                           .count = 1,
                                           .name = layout_name};

bool wt_parse_layout(wt_parser *parser, wt_parameter *input) {
    wt_lexer *lexer = &parser->lexer;
    wt_location at = lexer->token.at;
    int row;
    if (!wt_accept(lexer, "layout"))
        return true;
    if (!wt_accept(lexer, "="))
        return wt_unexpected(lexer, parser->diagnostic, "'=' and the name of a layout");
    if (!wt_take_word(lexer, &layout_words, &row, parser->diagnostic))
        return false;
    if (input->rank < 2 || input->dims[input->rank - 1] != WT_K ||
        input->dims[input->rank - 2] == WT_BATCH || wt_grouped_indices(input))
        return wt_refuse(parser->diagnostic, at,
                         WT_BLOCKED_NAME " is for an operand of dot whose last indices are n,k or "
                                         "m,k; give '%s' those, or drop the layout",
                         input->name);
    if (!wt_is_power_of_two(wt_types[input->type].bits))
        return wt_refuse(parser->diagnostic, at,
                         "elements of %s would straddle the blocks of " WT_BLOCKED_NAME
                         "; drop the layout",
                         wt_types[input->type].name);
    input->is_blocked = true;
    return true;
}

// Scales, zero points and reductions read a tensor by its strides.
static bool is_read_as_plain(const wt_spec *spec, int node) {
    int parameter = spec->nodes[node].parameter, as_operand = 0, as_constant = 0;
    for (const wt_dot *dot = spec->dots; dot < spec->dots + spec->dot_count; dot++)
        for (const wt_dot_operand *each = dot->operands; each < dot->operands + 2; each++) {
            as_operand += each->tensor == parameter;
            as_constant += each->scale == node || each->zero == node;
        }
    return spec->nodes[node].outputs || as_constant || !as_operand;
}

static bool check_fixed_sizes(wt_parser *parser, const wt_parameter *input) {
    for (int index = 0; index < WT_INDEX_COUNT; index++) {
        wt_range fixed = parser->spec.fixed.size[index];
        int multiple = wt_blocked_multiple(input, index);
        if (fixed.given && fixed.low % multiple != 0)
            return wt_refuse(parser->diagnostic, parser->sized_at[index],
                             "the layout of '%s' needs %s to be a multiple of %d; pad the tensor, "
                             "or drop the layout",
                             input->name, wt_index_names[index], multiple);
    }
    return true;
}

bool wt_check_layouts(wt_parser *parser) {
    const wt_spec *spec = &parser->spec;
    for (int i = 0; i < spec->node_count; i++) {
        if (spec->nodes[i].kind != WT_NODE_PARAMETER)
            continue;
        const wt_parameter *input = &spec->parameters[spec->nodes[i].parameter];
        if (input->is_blocked && is_read_as_plain(spec, i))
            return wt_refuse(parser->diagnostic, input->at,
                             "'%s' has a layout, so it can only be an operand of dot, and not a "
                             "scale, a zero point or reduced; drop the layout",
                             input->name);
    }
    for (int i = 0; i < spec->parameter_count; i++)
        if (!check_fixed_sizes(parser, &spec->parameters[i]))
            return false;
    return true;
}
