// Checks that the operands of a dot fit together, and that a kernel's dots do.
#include <string.h>

#include "gen/spec/parser.h"

static bool is_matrix_of(const wt_parameter *tensor, wt_index own) {
    return (wt_parameter_indices(tensor) & ~WT_BIT(WT_BATCH)) == (WT_BIT(own) | WT_BIT(WT_K));
}

static bool check_operand(wt_parser *parser, const wt_form *form, wt_index own) {
    const wt_parameter *tensor = wt_draft_parameter(parser, form->tensor);
    if (!is_matrix_of(tensor, own))
        return wt_refuse(parser->diagnostic, form->at,
                         "'%s', the %s operand of dot, needs the indices %s and k in either order, "
                         "and no other but batch",
                         tensor->name, own == WT_M ? "first" : "second", wt_index_names[own]);
    if (wt_grouped_indices(tensor))
        return wt_refuse(parser->diagnostic, form->at,
                         "'%s' is an operand of dot, so its index %s cannot be grouped; packed "
                         "types count elements too, as in u4[n,k]",
                         tensor->name, wt_index_names[__builtin_ctz(wt_grouped_indices(tensor))]);
    return wt_form_check(parser, form, own == WT_M ? WT_N : WT_M);
}

static const char *why_not_a_pair(wt_type x, wt_type y) {
    if (x == WT_E8M0 || y == WT_E8M0)
        return "e8m0 is only for scales, as in dot(a*sa, b*sb)";
    if (x == WT_I32 || y == WT_I32)
        return "i32 has no matrix instruction";
    return "no matrix instruction takes that pair, and no operand is ever narrowed";
}

static bool check_types(wt_parser *parser, const wt_parameter *x, const wt_parameter *y,
                        wt_location at) {
    if (wt_types_pair(x->type, y->type))
        return true;
    const wt_parameter *kept = wt_types[x->type].in_dot ? x : y, *changed = kept == x ? y : x;
    wt_choices choices = {0};
    for (int type = 0; type < WT_TYPE_COUNT; type++)
        if (wt_types_pair(wt_types[kept->type].in_dot ? kept->type : (wt_type)type, type))
            wt_choices_add(&choices, wt_word(wt_types[type].name));
    return wt_refuse(parser->diagnostic, at, "dot cannot multiply %s and %s: %s; give '%s'%s %s%s",
                     wt_types[x->type].name, wt_types[y->type].name,
                     why_not_a_pair(x->type, y->type), changed->name,
                     wt_types[kept->type].in_dot ? "" : " and the other operand",
                     strchr(choices.list, ',') ? "one of the types " : "the type ", choices.list);
}

static bool refuse_unshared(wt_parser *parser, wt_location at) {
    return wt_refuse(parser->diagnostic, at,
                     "two dots must share their first operand, with its scales along k and its "
                     "zero point, as in dot(a, gate)*dot(a, up); exchange m and n if they share "
                     "the second, or give each product its own kernel");
}

bool wt_add_dot(wt_parser *parser, const int operands[], const wt_location operands_at[],
                wt_location at, int *node) {
    wt_form forms[2];
    if (!wt_form_read(parser, operands[0], operands_at[0], &forms[0]) ||
        !wt_form_read(parser, operands[1], operands_at[1], &forms[1]))
        return false;
    const wt_parameter *x = wt_draft_parameter(parser, forms[0].tensor),
                       *y = wt_draft_parameter(parser, forms[1].tensor);
    if (is_matrix_of(x, WT_N) && is_matrix_of(y, WT_M))
        return wt_refuse(parser->diagnostic, operands_at[0],
                         "the first operand of dot carries m and the second n; write dot(%s, %s)",
                         y->name, x->name);
    if (!check_operand(parser, &forms[0], WT_M) || !check_operand(parser, &forms[1], WT_N) ||
        !check_types(parser, x, y, at))
        return false;
    if (parser->first_operand && parser->first_operand != x)
        return refuse_unshared(parser, at);
    parser->first_operand = x;
    wt_node dot = {.kind = WT_NODE_DOT, .operand_count = 2, .at = at};
    return wt_form_write(parser, &forms[0], &dot.operands[0]) &&
           wt_form_write(parser, &forms[1], &dot.operands[1]) &&
           wt_add_draft_node(parser, dot, node) && wt_forms_hoist(parser, forms, node);
}

static bool check_second_dot(wt_parser *parser) {
    const wt_spec *spec = &parser->spec;
    const wt_node *first = &spec->nodes[spec->dots[0].node],
                  *second = &spec->nodes[spec->dots[1].node];
    if (first->operands[0] != second->operands[0])
        return refuse_unshared(parser, second->at);
    const wt_parameter *x = &spec->parameters[spec->dots[0].operands[1].tensor],
                       *y = &spec->parameters[spec->dots[1].operands[1].tensor];
    if (x->type != y->type)
        return wt_refuse(parser->diagnostic, second->at,
                         "'%s' is %s but '%s' is %s; give the second operands of two dots one "
                         "type, or give each product its own kernel",
                         x->name, wt_types[x->type].name, y->name, wt_types[y->type].name);
    return first->type == second->type ||
           wt_refuse(parser->diagnostic, second->at,
                     "this dot is summed in %s but the other in %s; give a float scale along k, or "
                     "a float zero point, to both or to neither",
                     wt_types[second->type].name, wt_types[first->type].name);
}

bool wt_list_dots(wt_parser *parser) {
    wt_spec *spec = &parser->spec;
    for (int i = 0; i < spec->node_count; i++) {
        const wt_node *node = &spec->nodes[i];
        if (node->kind != WT_NODE_DOT)
            continue;
        if (spec->dot_count == WT_MAX_DOTS)
            return wt_refuse(parser->diagnostic, node->at,
                             "a kernel may have at most %d different dots; give this one a kernel "
                             "of its own",
                             WT_MAX_DOTS);
        spec->dots[spec->dot_count++] = (wt_dot){
            i, {wt_form_parts(spec, node->operands[0]), wt_form_parts(spec, node->operands[1])}};
    }
    if (spec->dot_count > 0)
        return spec->dot_count == 1 || check_second_dot(parser);
    if (spec->attention.node >= 0)
        return true;
    const wt_parameter *output = spec->parameters;
    while (output->role != WT_OUTPUT)
        output++;
    return wt_refuse(
        parser->diagnostic, output->at,
        "'%s' uses no dot; a kernel is built around a product, such as dot(a, b), or around attention(q, k, v)",
        output->name);
}
